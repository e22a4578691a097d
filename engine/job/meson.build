job_xsd = files('rowtree-job.xsd')

# The XSD as the numbers of an array initializer.
engine_sources += custom_target(
  input: job_xsd,
  output: 'rowtree-job.xsd.inc',
  command: ['sh', '-c', 'od -An -v -td1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)

engine_sources += files(
  'builder.c',
  'cells.c',
  'column.c',
  'draw.c',
  'fields.c',
  'grammar.c',
  'input.c',
  'job.c',
  'kinds.c',
  'load.c',
  'loader.c',
  'markup.c',
  'names.c',
  'output.c',
  'params.c',
  'path.c',
  'path_plan.c',
  'placeholder.c',
  'plan.c',
  'pool.c',
  'relations.c',
  'reverse.c',
  'row_queue.c',
  'settings.c',
  'source.c',
  'stage.c',
  'template.c',
  'typed.c',
  'typed_date.c',
  'typed_number.c',
)
