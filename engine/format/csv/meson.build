engine_sources += files(
  'csv_dialect.c',
  'csv_finder.c',
  'csv_format.c',
  'csv_header.c',
  'csv_masks.c',
  'csv_parser.c',
  'csv_reader.c',
  'csv_scan.c',
  'csv_table.c',
)
