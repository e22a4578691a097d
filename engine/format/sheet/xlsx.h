/* Excel's .xlsx and .xlsm, as ECMA-376 describes them: finds the parts, and reads the sheets. */
#pragma once

#include "format/sheet/workbook.h"

bool rt_is_xlsx(const RtArchive *archive);
void rt_read_xlsx(RtWorkbook *book);
