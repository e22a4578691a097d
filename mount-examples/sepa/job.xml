<job version="1">
  <param name="schema" default=""/>
  <param name="debtor" default="Beispiel Werkstatt GmbH"/>
  <param name="iban" default="DE50100000000000000001"/>
  <param name="bic" default="TESTDEFFXXX"/>

  <input encoding="windows-1252" separator=";">
    <column name="Empfänger" required="true" max-length="70"/>
    <column name="IBAN" required="true"/>
    <column name="Betrag" type="decimal" decimal="," thousands="." scale="2" required="true"/>
    <column name="Datum" type="date" date-format="%d.%m.%Y" required="true"/>
    <column name="Referenz" default="NOTPROVIDED" max-length="35"/>
    <column name="Verwendungszweck" max-length="140"/>
    <column name="account" sql="upper(replace(IBAN, ' ', ''))"/>
  </input>

  <output pattern="%f.xml" previous="keep" skip-empty="true" empty="omit" schema="{$schema}">
    <template xmlns:rt="urn:rowtree:template">
      <Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
        <CstmrCdtTrfInitn>
          <GrpHdr>
            <MsgId>{id()}</MsgId>
            <CreDtTm>{now()}</CreDtTm>
            <NbOfTxs>{count()}</NbOfTxs>
            <CtrlSum>{sum(Betrag)}</CtrlSum>
            <InitgPty><Nm>{$debtor}</Nm></InitgPty>
          </GrpHdr>
          <PmtInf rt:each="Datum">
            <PmtInfId>{id()}{position()}</PmtInfId>
            <PmtMtd>TRF</PmtMtd>
            <NbOfTxs>{count()}</NbOfTxs>
            <CtrlSum>{sum(Betrag)}</CtrlSum>
            <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
            <ReqdExctnDt><Dt>{Datum}</Dt></ReqdExctnDt>
            <Dbtr><Nm>{$debtor}</Nm></Dbtr>
            <DbtrAcct><Id><IBAN>{$iban}</IBAN></Id></DbtrAcct>
            <DbtrAgt><FinInstnId><BICFI>{$bic}</BICFI></FinInstnId></DbtrAgt>
            <ChrgBr>SLEV</ChrgBr>
            <CdtTrfTxInf rt:each="">
              <PmtId><EndToEndId>{Referenz}</EndToEndId></PmtId>
              <Amt><InstdAmt Ccy="EUR">{Betrag}</InstdAmt></Amt>
              <Cdtr><Nm>{Empfänger}</Nm></Cdtr>
              <CdtrAcct><Id><IBAN>{account}</IBAN></Id></CdtrAcct>
              <RmtInf><Ustrd>{Verwendungszweck}</Ustrd></RmtInf>
            </CdtTrfTxInf>
          </PmtInf>
        </CstmrCdtTrfInitn>
      </Document>
    </template>
  </output>
</job>
