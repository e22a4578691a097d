engine_sources += files(
  'maker.c',
  'values.c',
)
