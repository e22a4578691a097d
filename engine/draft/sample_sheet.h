/* Picks a workbook's sheet, and takes its rows as a sample. */
#pragma once

#include "base/spool.h"
#include "draft/notes.h"
#include "draft/table.h"

/* Reads the sheet `wanted` or, if that is NULL, the fullest visible one. `name` receives the
 * sheet's name if the job must give it; free it. `path` is for messages. */
RtSampleTable *rt_sample_sheet_read(RtSpool *workbook, const char *path, const char *wanted,
                                    char **name, RtNotes *notes, GError **error);
