# A test of the engine or of fs is in the folder of the same name here. These are the ones in C.
unit_tests = [
  'base/test_charset.c',
  'base/test_db.c',
  'base/test_key_map.c',
  'base/test_row.c',

  'value/test_decimal.c',

  'expr/test_expression.c',

  'job/test_job.c',

  'run/test_run.c',

  'relate/test_external_sort.c',

  'format/csv/test_csv.c',
  'run/test_cutter.c',
  'format/test_pieces.c',
  'format/xml/test_escape.c',

  'filter/test_filters.c',

  'sink/test_sink.c',

  'ingest/test_ingest.c',
]

subdir('unit')
foreach source : unit_tests
  name = source.replace('/test_', '_').replace('.c', '').underscorify()
  test(name, executable('test_' + name, source, dependencies: [unit, ingest]), timeout: 300)
endforeach

subdir('mount')
subdir('fuzz')
