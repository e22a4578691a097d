<job version="1">
  <input>
    <column name="DAY" type="date" date-format="%d.%m.%Y"/>
    <column name="NET" sql="QTY * PRICE" type="decimal" scale="2"/>
  </input>
  <output>
    <check sql="sum(NET) > 0" per="ORDER">Order {ORDER} is worth nothing</check>
    <template xmlns:rt="urn:rowtree:template">
      <orders count="{count(ORDER)}">
        <order rt:each="ORDER" id="{ORDER}" date="{DAY}">
          <buyer>{CUSTOMER}</buyer>
          <line rt:each="" item="{ITEM}" quantity="{QTY}">{NET}</line>
          <total>{sum(NET)}</total>
        </order>
      </orders>
    </template>
  </output>
</job>
