engine_sources += files(
  'csv_text.c',
  'error.c',
  'file.c',
  'row.c',
)
