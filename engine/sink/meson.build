engine_sources += files(
  'write_behind.c',
)
