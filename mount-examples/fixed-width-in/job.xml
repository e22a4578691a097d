<job version="1">
  <input format="fixed">
    <record tag="H">
      <column name="BATCH" size="6" path="/batches/batch/@id"/>
      <column name="DAY" size="8" type="date" date-format="%Y%m%d" path="/batches/batch/@date"/>
    </record>
    <record tag="D" row="true">
      <column name="ACCOUNT" size="8" path="/batches/batch/posting/@account" key="true"/>
      <column name="AMOUNT" size="7" type="decimal" implied-scale="2" sign="overpunch"
              path="/batches/batch/posting"/>
    </record>
    <record tag="T">
      <column name="POSTINGS" size="4" type="integer" equals="{count()}"/>
      <column name="TOTAL" size="9" type="decimal" implied-scale="2" sign="overpunch"
              equals="{sum(AMOUNT)}"/>
    </record>
  </input>
  <output pattern="%f.xml"/>
</job>
