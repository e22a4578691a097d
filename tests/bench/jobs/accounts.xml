<job version="1">
  <input format="fixed" copybook="ACCOUNT.cpy" encoding="IBM037" newline="none"/>
  <output format="csv"/>
</job>
