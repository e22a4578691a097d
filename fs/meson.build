fs_sources = []
subdir('store')
subdir('mount')
subdir('cli')
subdir('system')

proton = dependency('libqpid-proton', required: get_option('pull'))
if proton.found()
  subdir('pull')
  fs_sources += files('cli/pull.c')
  proton = declare_dependency(dependencies: proton, compile_args: '-DRT_HAVE_PULL')
endif

rowtree = executable('rowtree', fs_sources,
  dependencies: [engine, proton, dependency('fuse3', include_type: 'system')],
  install: true,
)
