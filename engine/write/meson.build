engine_sources += files(
  'compress.c',
  'encode.c',
  'field.c',
  'flat_check.c',
  'flat_writer.c',
  'validate.c',
)
