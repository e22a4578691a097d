engine_sources += files(
  'charset.c',
  'csv_text.c',
  'error.c',
  'file.c',
  'markup.c',
  'row.c',
  'xml.c',
)
