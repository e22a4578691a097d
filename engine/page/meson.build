engine_sources += files(
  'example.c',
  'html.c',
  'layout.c',
)
