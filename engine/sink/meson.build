engine_sources += files(
  'folder.c',
  'inline.c',
  'journal.c',
  'ledger.c',
  'parents.c',
  'sink.c',
  'staging.c',
  'stream.c',
)
