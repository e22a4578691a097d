engine_sources += files(
  'csv.c',
  'csv_header.c',
  'csv_parser.c',
  'csv_scan.c',
  'csv_table.c',
  'reader.c',
  'rows.c',
  'text.c',
)
