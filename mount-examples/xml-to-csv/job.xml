<job version="1">
  <input format="xml">
    <namespace prefix="s" uri="urn:example:shipments"/>
    <column name="SHIPMENT" path="/s:shipments/s:shipment/@id"/>
    <column name="CARRIER"  path="/s:shipments/s:shipment/s:carrier"/>
    <column name="PARCEL"   path="/s:shipments/s:shipment/s:parcel/@code" key="true"/>
    <column name="KILOS"    path="/s:shipments/s:shipment/s:parcel/s:kilos"/>
  </input>
  <output format="csv" pattern="%f.csv"/>
</job>
