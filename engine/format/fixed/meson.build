engine_sources += files(
  'binary_fields.c',
  'binary_layout.c',
  'binary_reader.c',
  'binary_records.c',
  'filler.c',
  'fixed_format.c',
  'fixed_layout.c',
  'fixed_lines.c',
  'fixed_reader.c',
)
