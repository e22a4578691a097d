# fuzz_NAME.c is a target, and corpus/NAME/ holds its seeds. Every build replays the seeds as a
# test; ./run builds a target with libFuzzer.
fuzz_targets = [
  'copybook',
  'csv',
  'dialect',
  'expression',
  'fixed',
  'job',
  'ods',
  'packed',
  'path',
  'placeholder',
  'records',
  'sample',
  'talend',
  'template',
  'value',
  'xml',
  'xlsx',
]

foreach name : fuzz_targets
  source = 'fuzz_' + name + '.c'
  test('replay_' + name, executable('replay_' + name, source, 'replay.c', dependencies: transcript),
    args: meson.current_source_dir() / 'corpus' / name,
    timeout: 300,
  )
  if cc.get_id() == 'clang'
    executable('fuzz_' + name, source,
      dependencies: transcript,
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endif
endforeach
