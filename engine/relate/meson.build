engine_sources += files(
  'maker.c',
  'pile.c',
  'shelf.c',
  'sorter.c',
  'values.c',
)
