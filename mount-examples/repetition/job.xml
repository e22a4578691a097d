<job version="1">
  <input>
    <column name="CUSTOMER" path="/directory/customer/@name"/>
    <column name="DIVISION" path="/directory/customer/division"/>
    <column name="CITY"     path="/directory/customer/city" key="true"/>
  </input>
  <output pattern="%f.xml"/>
</job>
