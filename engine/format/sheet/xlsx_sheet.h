/* The rows and cells of one sheet of an .xlsx. */
#pragma once

#include "format/sheet/shared_strings.h"

/* What all the sheets of a workbook share. */
typedef struct {
    RtSharedStrings *strings;
    GArray *styles; /* RtCellStyle */
    bool from_1904;
    bool wants_calculation; /* its writer asks that every formula be calculated on opening */
} RtXlsxTables;

void rt_read_xlsx_sheet(RtWorkbook *book, const RtXlsxTables *tables, const char *path);
