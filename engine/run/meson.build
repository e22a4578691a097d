engine_sources += files(
  'reporter.c',
  'row_queue.c',
  'saved_row.c',
  'sheet_places.c',
)
