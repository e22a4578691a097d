fs_sources += files(
  'main.c',
  'options.c',
)
