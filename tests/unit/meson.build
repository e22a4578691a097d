check = dependency('check', required: false, disabler: true)

unit_tests = [
  'charset',
  'decimal',
  'escape',
  'expression',
  'firsts',
  'job',
  'outlets',
  'pile',
  'row',
  'run',
  'sink',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', 'main.c',
    dependencies: [engine, check],
  ), timeout: 300)
endforeach

foreach name : ['csv', 'cutter', 'pieces']
  test(name, executable('test_' + name, 'test_' + name + '.c', 'main.c',
    dependencies: [transcript, check],
  ), timeout: 300)
endforeach
