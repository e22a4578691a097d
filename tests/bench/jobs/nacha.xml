<job version="1">
  <input>
    <column name="routing" required="true"/>
    <column name="code" required="true"/>
    <column name="pay" type="decimal" scale="2" required="true"/>
    <column name="payday" type="date" write-format="%y%m%d" required="true"/>
    <check sql="is_aba(routing)" column="routing">{routing} is not a routing number</check>
  </input>
  <output format="fixed" length="94" block="10" block-fill="9">
    <total name="hash" sql="sum(substr(routing, 1, 8)) % 10000000000" type="integer"/>
    <line>
      <field size="40" value="101 12345678010000000012703010900A094101"/>
      <field size="23" value="EXAMPLE BANK"/>
      <field size="23" value="EXAMPLE TOOLS"/>
    </line>
    <repeat each="payday">
      <line>
        <field size="40" value="5220EXAMPLE TOOLS"/>
        <field size="29" value="1000000001PPDPAYROLL"/>
        <field size="9" name="payday"/>
        <field size="9" value="112345678"/>
        <field size="7" value="{position()}" pad="0" align="right"/>
      </line>
      <line each="">
        <field size="1" value="6"/>
        <field size="2" name="code"/>
        <field size="9" name="routing"/>
        <field size="17" name="account"/>
        <field size="10" name="pay" implied-scale="2" pad="0" align="right"/>
        <field size="15" name="employee"/>
        <field size="22" name="name" too-long="keep-left"/>
        <field size="11" value="012345678" align="right"/>
        <field size="7" value="{line()}" pad="0" align="right"/>
      </line>
      <line>
        <field size="4" value="8220"/>
        <field size="6" value="{count()}" pad="0" align="right"/>
        <field size="10" name="hash" pad="0" align="right"/>
        <field size="12" pad="0"/>
        <field size="12" value="{sum(pay)}" implied-scale="2" pad="0" align="right"/>
        <field size="35" value="1000000001"/>
        <field size="8" value="12345678"/>
        <field size="7" value="{position()}" pad="0" align="right"/>
      </line>
    </repeat>
    <line>
      <field size="1" value="9"/>
      <field size="6" value="{count(payday)}" pad="0" align="right"/>
      <field size="6" value="{blocks()}" pad="0" align="right"/>
      <field size="8" value="{count()}" pad="0" align="right"/>
      <field size="10" name="hash" pad="0" align="right"/>
      <field size="12" pad="0"/>
      <field size="12" value="{sum(pay)}" implied-scale="2" pad="0" align="right"/>
    </line>
  </output>
</job>
