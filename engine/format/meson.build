engine_sources += files(
  'fill_down.c',
  'input_text.c',
  'line_rules.c',
  'record_types.c',
  'rows.c',
)

subdir('flat')

subdir('csv')
subdir('fixed')
subdir('sheet')
subdir('whole')
subdir('xml')
