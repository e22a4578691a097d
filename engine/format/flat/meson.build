engine_sources += files(
  'flat_check.c',
  'flat_fault.c',
  'flat_field.c',
  'flat_job.c',
  'flat_writer.c',
  'line_field.c',
  'line_job.c',
  'lines_job.c',
  'lines_writer.c',
)
