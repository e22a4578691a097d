<job version="1">
  <input group="adjacent">
    <column name="price" type="decimal" scale="2"/>
  </input>
  <output>
    <template xmlns:rt="urn:rowtree:template">
      <customers lines="{count()}" total="{sum(price)}">
        <customer rt:each="customer_id" id="{customer_id}" lines="{count()}">
          <name>{customer}</name>
          <city>{city}</city>
          <order rt:each="order_id" id="{order_id}" total="{sum(price)}">
            <date>{date}</date>
            <status>{status}</status>
            <line rt:each="" sku="{sku}">
              <description>{description}</description>
              <quantity>{quantity}</quantity>
              <price>{price}</price>
            </line>
          </order>
        </customer>
      </customers>
    </template>
  </output>
</job>
