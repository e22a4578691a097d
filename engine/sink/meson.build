engine_sources += files(
  'appending.c',
  'folder.c',
  'inline.c',
  'journal.c',
  'ledger.c',
  'parents.c',
  'sink.c',
  'staging.c',
  'stream.c',
)
