job_xsd = files('rowtree-job.xsd')

# The XSD as the numbers of an array initializer.
engine_sources += custom_target(
  input: job_xsd,
  output: 'rowtree-job.xsd.inc',
  command: ['sh', '-c', 'od -An -v -td1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)

engine_sources += files(
  'attributes.c',
  'column.c',
  'column_names.c',
  'file_kind.c',
  'input.c',
  'job.c',
  'job_file.c',
  'loader.c',
  'once.c',
  'output.c',
  'output_record.c',
  'params.c',
  'path.c',
  'placeholder.c',
  'pool.c',
  'reading.c',
  'record_layout.c',
  'record_types.c',
  'relations.c',
  'reverse.c',
  'sql.c',
  'xsd_check.c',
)
