<job version="1">
  <input/>
  <output format="fixed" width="bytes">
    <field name="customer_id" size="8"/>
    <field name="customer" size="20"/>
    <field name="city" size="12"/>
    <field name="order_id" size="8"/>
    <field name="date" size="10"/>
    <field name="status" size="8"/>
    <field name="sku" size="10"/>
    <field name="description" size="20"/>
    <field name="quantity" size="4" align="right"/>
    <field name="price" size="8" align="right"/>
  </output>
</job>
