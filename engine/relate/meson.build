engine_sources += files(
  'frame.c',
  'join.c',
  'maker.c',
  'pile.c',
  'shelf.c',
  'sorter.c',
  'values.c',
)
