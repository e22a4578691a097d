/* In an .xlsx only a cell's style tells a date from a number. */
#pragma once

#include "format/sheet/workbook.h"

typedef struct {
    uint8_t shown_as; /* RtShownAs */
    uint8_t width;    /* of a format of zeros alone; else 0 */
} RtCellStyle;

/* An RtCellStyle for each style's number. `path` is NULL if the workbook has none. */
GArray *rt_read_xlsx_styles(RtWorkbook *book, const char *path);
