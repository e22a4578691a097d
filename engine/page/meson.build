engine_sources += files(
  'details.c',
  'example.c',
  'html.c',
  'layout.c',
)
