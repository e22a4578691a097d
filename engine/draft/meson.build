engine_sources += files(
  'draft.c',
  'like.c',
  'match.c',
  'notes.c',
  'paths.c',
  'sample.c',
  'schema.c',
  'schema_set.c',
  'shape.c',
  'template.c',
)
