/* OpenDocument's .ods, which has all its sheets in one part. */
#pragma once

#include "format/sheet/workbook.h"

bool rt_is_ods(const RtArchive *archive);
void rt_read_ods(RtWorkbook *book);
