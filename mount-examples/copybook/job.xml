<job version="1">
  <input format="fixed" copybook="LEDGER.cpy" encoding="IBM037" newline="none">
    <column name="ACCOUNT-NO" type="text"/>
    <column name="POSTED-ON" type="date" date-format="%Y%m%d"/>
    <record item="ACCOUNT" when="[REC-TYPE] = 'A'"/>
    <record item="POSTING" when="[REC-TYPE] = 'P'" row="true"/>
    <record item="TRAILER" when="[REC-TYPE] = 'T'">
      <column name="POSTING-COUNT" equals="{count()}"/>
      <column name="AMOUNT-SUM" equals="{sum(AMOUNT)}"/>
    </record>
  </input>

  <output>
    <template xmlns:rt="urn:rowtree:template">
      <ledger>
        <account rt:each="ACCOUNT-NO" number="{ACCOUNT-NO}" holder="{HOLDER}" net="{sum(AMOUNT)}">
          <posting rt:each="" date="{POSTED-ON}" amount="{AMOUNT}">{MEMO}</posting>
        </account>
      </ledger>
    </template>
  </output>
</job>
