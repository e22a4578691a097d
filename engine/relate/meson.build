engine_sources += files(
  'column_eval.c',
  'external_sort.c',
  'join.c',
  'join_row.c',
  'join_table.c',
  'join_walk.c',
  'sorter.c',
  'table_cache.c',
  'unique.c',
  'unit_digests.c',
  'units.c',
  'values.c',
)
