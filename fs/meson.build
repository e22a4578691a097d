fs_sources = []
subdir('store')
subdir('mount')
subdir('cli')

rowtree = executable('rowtree', fs_sources,
  dependencies: [engine, dependency('fuse3', include_type: 'system')],
  install: true,
)
