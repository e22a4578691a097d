engine_sources += files(
  'plan.c',
  'stage.c',
)
