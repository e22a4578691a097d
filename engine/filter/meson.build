engine_sources += files(
  'archive.c',
  'compress.c',
  'encode.c',
  'gunzip.c',
  'validate.c',
)
