/* Reads a workbook for a CSV job: picks the sheet, and treats its rows as CSV's are treated. */
#pragma once

#include "filter/archive.h"
#include "run/stage.h"

/* Reports every fault but the archive's own. The rest is as for rt_reader_new(). */
void rt_read_workbook(RtReporter *reporter, const RtInput *input, const char *name,
                      RtArchive *archive, RtStage *next);
