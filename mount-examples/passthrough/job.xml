<job version="1">
  <input>
    <column name="CUSTOMER" path="/directory/customer/@name"/>
    <column name="CITY"     path="/directory/customer/city" key="true"/>
    <column name="ZONE"/>
  </input>
  <output pattern="%f.xml">
    <column name="FILE" path="/"/>
    <column name="ZONE"/>
  </output>
</job>
