<job version="1">
  <input>
    <column name="ID" type="integer"/>
    <column name="NAME"/>
    <column name="BALANCE" type="decimal" scale="2"/>
  </input>
  <output format="fixed" pattern="%f.txt">
    <field name="ID"      size="6"  align="right" pad="0"/>
    <field name="NAME"    size="16" too-long="keep-left"/>
    <field name="BALANCE" size="10" align="right" pad="0"/>
  </output>
</job>
