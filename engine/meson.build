glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
engine_dependencies = [
  glib,
  cc.find_library('csv'),
  dependency('gmp', version: '>= 6.2'),
  dependency('libarchive', version: '>= 3.6'),
  dependency('libxml-2.0', version: '>= 2.9.14', include_type: 'system'),
  dependency('libxxhash', version: '>= 0.8'),
  dependency('nettle', version: '>= 3.8'),
  dependency('sqlite3', version: '>= 3.40'),
  dependency('threads'),
  dependency('zlib', version: '>= 1.2.13'),
]

engine_sources = files(
  'cutter.c',
  'formats.c',
  'index.c',
  'job_draw.c',
  'job_print.c',
  'load.c',
  'once.c',
  'packed_reader.c',
  'partition.c',
  'partition_keys.c',
  'partition_run.c',
  'pipeline.c',
  'run.c',
)
subdir('base')
subdir('value')
subdir('expr')
subdir('copybook')
subdir('job')
subdir('plan')
subdir('run')
subdir('relate')
subdir('walk')
subdir('format')
subdir('filter')
subdir('output')
subdir('sink')
subdir('draft')
subdir('page')
subdir('talend')

engine_library = static_library('engine', engine_sources,
  link_whole: grammar_library,
  dependencies: engine_dependencies,
  gnu_symbol_visibility: 'hidden',
)
engine = declare_dependency(
  link_with: engine_library,
  include_directories: '.',
  dependencies: engine_dependencies,
)

# Only what rowtree.h declares is visible in it. The command needs more, and links the engine itself.
librowtree = shared_library('rowtree',
  link_whole: engine_library,
  dependencies: engine_dependencies,
  version: meson.project_version(),
  install: true,
)
install_headers('rowtree.h')
install_data(job_xsd, install_dir: get_option('datadir') / 'rowtree')
import('pkgconfig').generate(librowtree,
  description: 'Rows in, documents out',
  requires: 'glib-2.0',
)
