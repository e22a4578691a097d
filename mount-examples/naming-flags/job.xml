<job version="1">
  <input>
    <column name="CUSTOMER" path="/customers/customer"/>
    <column name="DIVISION" path="/divisions/division"/>
  </input>
  <output pattern="%f-%%-%@.xml" mode="row">
    <column name="CUSTOMERS" path="/customers"/>
    <column name="DIVISIONS" path="/divisions"/>
  </output>
</job>
