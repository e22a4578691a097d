<job version="1">
  <input format="fixed" header="false">
    <record tag="H">
      <column name="BATCH" size="10" path="/batch/@id"/>
    </record>
    <record tag="D" row="true">
      <column name="AMOUNT" size="7" type="decimal" implied-scale="2" sign="overpunch"
              path="/batch/payment" key="true"/>
      <column name="PAYEE" size="12" path="/batch/payment/@to"/>
    </record>
    <record tag="T">
      <column name="DETAILS" size="4" type="integer" equals="{count()}"/>
      <column name="TOTAL" size="9" type="decimal" implied-scale="2" sign="overpunch"
              equals="{sum(AMOUNT)}"/>
    </record>
  </input>
  <output/>
</job>
