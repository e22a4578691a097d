<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08">
  <BkToCstmrStmt>
    <GrpHdr><MsgId>053-2026-0302</MsgId><CreDtTm>2026-03-03T05:00:00+01:00</CreDtTm></GrpHdr>
    <Stmt>
      <Id>2026-042</Id>
      <Acct><Id><IBAN>DE50100000000000000001</IBAN></Id></Acct>
      <Bal>
        <Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">1000.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-02</Dt></Dt>
      </Bal>
      <Bal>
        <Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">94.90</Amt><CdtDbtInd>DBIT</CdtDbtInd><Dt><Dt>2026-03-02</Dt></Dt>
      </Bal>
      <Ntry>
        <Amt Ccy="EUR">1340.40</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
        <BookgDt><Dt>2026-03-02</Dt></BookgDt><BkTxCd/>
        <NtryDtls>
          <TxDtls><Refs><EndToEndId>RE-4470</EndToEndId></Refs></TxDtls>
          <TxDtls><Refs><EndToEndId>RE-4471</EndToEndId></Refs></TxDtls>
        </NtryDtls>
      </Ntry>
      <Ntry>
        <Amt Ccy="EUR">250.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
        <BookgDt><Dt>2026-03-02</Dt></BookgDt><BkTxCd/>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>R-501</EndToEndId></Refs>
            <RmtInf><Ustrd>Invoice R-501</Ustrd><Ustrd>less 2% discount</Ustrd></RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
      <Ntry>
        <Amt Ccy="EUR">4.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
        <BookgDt><Dt>2026-03-02</Dt></BookgDt><BkTxCd/>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
