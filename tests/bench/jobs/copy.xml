<job version="1">
  <input/>
  <output format="csv"/>
</job>
