fs_sources += files(
  'account.c',
  'check.c',
  'convert.c',
  'init.c',
  'interrupt.c',
  'main.c',
  'options.c',
  'progress.c',
  'sources.c',
)
