engine_sources += files(
  'plan.c',
  'stage.c',
  'typed.c',
  'typed_date.c',
  'typed_number.c',
  'row_queue.c',
)
