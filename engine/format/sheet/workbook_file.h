/* Reads a zip that holds a workbook of either kind. */
#pragma once

#include "format/sheet/workbook.h"

/* Shows the sheets to the visitor, in their order. A fault is in `book` or in its archive. */
void rt_workbook_read(RtWorkbook *book);
