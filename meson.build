project('rowtree', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=release'],
)

# The lowest versions, here and wherever a library is asked for, are those of Debian 12.
cc = meson.get_compiler('c')
if cc.get_id() == 'gcc' and cc.version().version_compare('< 12')
  error('GCC 12 or later is needed')
endif
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRT_VERSION="@0@"'.format(meson.project_version()),
  # Newer libxml2 deprecates fields of its parser for which 2.9 has no accessor.
  '-DXML_DEPRECATED_MEMBER=',
  '-Wshadow',
  '-Wmissing-prototypes',
  language: 'c',
)

subdir('engine')
subdir('fs')
subdir('docs')
subdir('tests')
