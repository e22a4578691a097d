/* The reader for a file by its name: the input's own, or one that unpacks the file for it, or reads
 * it as a workbook.
 *
 * A zip's list of contents is at its end, and damage shows only in a final checksum. So such a file
 * is gathered in a spool, and all its rows and faults come when it ends. */
#pragma once

#include "run/reader.h"

/* As rt_reader_new(). */
RtReader *rt_file_reader_new(RtReporter *reporter, const RtInput *input, const char *name,
                             const char *path, RtStage *next);
