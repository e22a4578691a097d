/* Runs a reader alone and writes down all that it does, so that two readings can be compared. */
#pragma once

#include "format/csv/csv_reader.h"

/* A job from the attributes and children of its <input>, with CSV output. Aborts if it is bad. */
RtJob *load_input(const char *attributes, const char *children);

typedef struct {
    RtScan scan;    /* for CSV; NULL: libcsv alone */
    size_t longest; /* pieces have random sizes up to this; 0: one piece */
    guint32 seed;
    const char *name; /* of a file that may be packed, or a workbook; or NULL */
    bool terse;       /* faults show as their line alone */
} Reading;

/* One line for each event, with text as by append_escaped():
 *   row LINE <RAW> <CELL>…   with NULL or ? for such cells
 *   fault LINE REASON
 *   failed
 * Aborts if a row claims to be clean and is not. */
GString *transcribe(const RtJob *job, RtCell bytes, Reading reading);
void append_escaped(GString *out, RtCell text);

/* Aborts unless the bytes read the same whole and in pieces, and with each scan. */
void assert_readings_agree(const RtJob *job, RtCell bytes, guint32 seed);
/* The same for a fuzzer's data, whose first byte picks one of `inputs`. `jobs` keeps them loaded.
 */
void fuzz_reader(const char *const inputs[][2], RtJob **jobs, size_t count, RtCell data);
