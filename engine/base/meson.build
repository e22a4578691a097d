engine_sources += files(
  'charset.c',
  'csv_text.c',
  'decimal.c',
  'error.c',
  'expression.c',
  'file.c',
  'markup.c',
  'row.c',
  'sql_functions.c',
  'sql_text.c',
  'xml.c',
)
