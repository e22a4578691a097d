<job version="1">
  <param name="schema" default=""/>
  <param name="customers" default="customers.csv"/>
  <param name="products" default="products.csv"/>
  <param name="supplier" default="Example Traders"/>
  <param name="currency" default="USD"/>

  <input name="orders" match="orders*.csv" null-text="NULL">
    <column name="orderDate" type="date" date-format="%Y-%m-%d %H:%M:%S.%f"/>
  </input>
  <input name="lines" match="order_details*.csv" parent="orders" on="orderID" required="true">
    <column name="unitPrice" type="decimal"/>
    <column name="quantity" type="integer"/>
    <column name="discount" type="decimal"/>
    <column name="price" type="decimal" sql="decimal_mul(unitPrice, decimal_sub(1, discount))"/>
    <column name="amount" type="decimal" sql="decimal_mul(price, quantity)"
            scale="2" round="half-up"/>
  </input>
  <input name="customers" file="{$customers}" null-text="NULL"
         parent="orders" on="customerID" required="true"/>
  <input name="products" file="{$products}" parent="lines" on="productID" required="true"/>

  <output pattern="invoice-{orderID}.xml" mode="row" empty="omit" schema="{$schema}">
    <template xmlns:rt="urn:rowtree:template">
      <Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
               xmlns:cac="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
               xmlns:cbc="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
        <cbc:ID>{orderID}</cbc:ID>
        <cbc:IssueDate>{orderDate}</cbc:IssueDate>
        <cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode>
        <cbc:DocumentCurrencyCode>{$currency}</cbc:DocumentCurrencyCode>
        <cac:AccountingSupplierParty>
          <cac:Party>
            <cac:PartyName><cbc:Name>{$supplier}</cbc:Name></cac:PartyName>
          </cac:Party>
        </cac:AccountingSupplierParty>
        <cac:AccountingCustomerParty>
          <cac:Party>
            <cac:PartyName><cbc:Name>{customers.companyName}</cbc:Name></cac:PartyName>
            <cac:PostalAddress>
              <cbc:StreetName>{customers.address}</cbc:StreetName>
              <cbc:CityName>{customers.city}</cbc:CityName>
              <cbc:PostalZone>{customers.postalCode}</cbc:PostalZone>
              <cbc:CountrySubentity>{customers.region}</cbc:CountrySubentity>
              <cac:Country><cbc:Name>{customers.country}</cbc:Name></cac:Country>
            </cac:PostalAddress>
          </cac:Party>
        </cac:AccountingCustomerParty>
        <cac:LegalMonetaryTotal>
          <cbc:LineExtensionAmount currencyID="{$currency}">{sum(lines.amount)}</cbc:LineExtensionAmount>
          <cbc:PayableAmount currencyID="{$currency}">{sum(lines.amount)}</cbc:PayableAmount>
        </cac:LegalMonetaryTotal>
        <cac:InvoiceLine rt:each="" rt:from="lines">
          <cbc:ID>{position()}</cbc:ID>
          <cbc:InvoicedQuantity unitCode="C62">{quantity}</cbc:InvoicedQuantity>
          <cbc:LineExtensionAmount currencyID="{$currency}">{amount}</cbc:LineExtensionAmount>
          <cac:Item><cbc:Name>{products.productName}</cbc:Name></cac:Item>
          <cac:Price><cbc:PriceAmount currencyID="{$currency}">{price}</cbc:PriceAmount></cac:Price>
        </cac:InvoiceLine>
      </Invoice>
    </template>
  </output>
</job>
