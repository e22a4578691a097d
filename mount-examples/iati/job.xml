<job version="1">
  <param name="schema" default=""/>

  <input name="activities" match="main*.csv"/>
  <input name="transactions" match="transactions*.csv" parent="activities" on="iati-identifier"/>

  <output pattern="%f.xml" empty="omit" schema="{$schema}">
    <template xmlns:rt="urn:rowtree:template">
      <iati-activities>
        <iati-activity rt:each="" last-updated-datetime="{@last-updated-datetime}">
          <iati-identifier>{iati-identifier}</iati-identifier>
          <reporting-org ref="{reporting-org/@ref}" type="{reporting-org/@type}">
            <narrative>{reporting-org/narrative}</narrative>
          </reporting-org>
          <title><narrative>{title/narrative}</narrative></title>
          <description><narrative>{description/narrative}</narrative></description>
          <participating-org ref="{participating-org/@ref}" role="{participating-org/@role}"/>
          <activity-status code="{activity-status/@code}"/>
          <activity-date iso-date="{activity-date/@iso-date}" type="{activity-date/@type}"/>
          <recipient-country code="{recipient-country/0/@code}"
                             percentage="{recipient-country/0/@percentage}"/>
          <recipient-country code="{recipient-country/1/@code}"
                             percentage="{recipient-country/1/@percentage}"/>
          <transaction rt:each="" rt:from="transactions">
            <transaction-type code="{transaction/0/transaction-type/@code}"/>
            <transaction-date iso-date="{transaction/0/transaction-date/@iso-date}"/>
            <value value-date="{transaction/0/value/@value-date}">{transaction/0/value}</value>
          </transaction>
        </iati-activity>
      </iati-activities>
    </template>
  </output>
</job>
