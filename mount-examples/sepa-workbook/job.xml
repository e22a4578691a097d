<job version="1">
  <param name="schema" default=""/>
  <param name="debtor"/>
  <param name="iban"/>
  <param name="bic"/>

  <input match="*.xlsx *.ods" skip-first="2" stop-at="^Total,">
    <column name="Pay on" type="date" fill="down" required="true"/>
    <column name="Supplier" required="true" max-length="70"
            sql="regexp_replace(replace(to_ascii(Supplier, 'de'), '&amp;', '+'),
                                '[^A-Za-z0-9/?:().,''+ -]', '.')"/>
    <column name="IBAN" required="true" sql="upper(replace(IBAN, ' ', ''))"/>
    <column name="Invoice" required="true" max-length="35"/>
    <column name="To pay" type="decimal" scale="2" required="true"/>

    <check sql="is_iban(IBAN)" column="IBAN">
      {IBAN} is not an IBAN; look for a mistyped, missing or swapped digit
    </check>
    <check sql='"To pay" BETWEEN 0.01 AND 999999999.99' column="To pay">
      {To pay} cannot be paid; a transfer is between 0.01 and 999,999,999.99 euros
    </check>
    <check sql="Invoice REGEXP '^[A-Za-z0-9.-]+$'" column="Invoice">
      {Invoice} cannot be a reference; use only A-Z, a-z, digits, . and -
    </check>
  </input>

  <output pattern="%f.xml" previous="keep" once="IBAN, Invoice" skip-empty="true"
          schema="{$schema}">
    <check sql="coalesce(is_iban(:iban), false)">
      the parameter iban, {$iban}, is not an IBAN; write it in capitals, with no spaces
    </check>
    <template xmlns:rt="urn:rowtree:template">
      <Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
        <CstmrCdtTrfInitn>
          <GrpHdr>
            <MsgId>{id()}</MsgId>
            <CreDtTm>{now()}</CreDtTm>
            <NbOfTxs>{count()}</NbOfTxs>
            <CtrlSum>{sum(To pay)}</CtrlSum>
            <InitgPty><Nm>{$debtor}</Nm></InitgPty>
          </GrpHdr>
          <PmtInf rt:each="Pay on">
            <PmtInfId>{id()}{position()}</PmtInfId>
            <PmtMtd>TRF</PmtMtd>
            <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
            <ReqdExctnDt><Dt>{Pay on}</Dt></ReqdExctnDt>
            <Dbtr><Nm>{$debtor}</Nm></Dbtr>
            <DbtrAcct><Id><IBAN>{$iban}</IBAN></Id></DbtrAcct>
            <DbtrAgt><FinInstnId><BICFI>{$bic}</BICFI></FinInstnId></DbtrAgt>
            <ChrgBr>SLEV</ChrgBr>
            <CdtTrfTxInf rt:each="">
              <PmtId><EndToEndId>{Invoice}</EndToEndId></PmtId>
              <Amt><InstdAmt Ccy="EUR">{To pay}</InstdAmt></Amt>
              <Cdtr><Nm>{Supplier}</Nm></Cdtr>
              <CdtrAcct><Id><IBAN>{IBAN}</IBAN></Id></CdtrAcct>
              <RmtInf><Ustrd>Invoice {Invoice}</Ustrd></RmtInf>
            </CdtTrfTxInf>
          </PmtInf>
        </CstmrCdtTrfInitn>
      </Document>
    </template>
  </output>
</job>
