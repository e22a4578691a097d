engine_sources += files(
  'copybook.c',
  'entries.c',
  'field_names.c',
  'picture.c',
  'storage.c',
  'words.c',
)
