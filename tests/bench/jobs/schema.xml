<job version="1">
  <input>
    <column name="customer_id" path="/customers/customer/@id"/>
    <column name="customer"    path="/customers/customer/name"/>
    <column name="city"        path="/customers/customer/city"/>
    <column name="order_id"    path="/customers/customer/order/@id"/>
    <column name="date"        path="/customers/customer/order/date"/>
    <column name="status"      path="/customers/customer/order/status"/>
    <column name="sku"         path="/customers/customer/order/line/@sku" key="true"/>
    <column name="description" path="/customers/customer/order/line/description"/>
    <column name="quantity"    path="/customers/customer/order/line/quantity"/>
    <column name="price"       path="/customers/customer/order/line/price"/>
  </input>
  <output pattern="%f.xml" schema="orders.xsd"/>
</job>
