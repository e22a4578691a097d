engine_sources += files(
  'cell_text.c',
  'ods.c',
  'shared_strings.c',
  'sheet_cells.c',
  'sheet_names.c',
  'sheet_reader.c',
  'workbook.c',
  'workbook_file.c',
  'xlsx.c',
  'xlsx_sheet.c',
  'xlsx_styles.c',
  'xml_part.c',
)
