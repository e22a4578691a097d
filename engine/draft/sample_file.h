/* Opens a sample, and unpacks it as a run would. */
#pragma once

#include "base/spool.h"

/* So much of a file's text, or of a sheet's, is looked at. */
enum { RT_SAMPLE_BYTES = 16 << 20 };

typedef struct {
    GString *start;    /* the first RT_SAMPLE_BYTES of its content */
    RtSpool *workbook; /* all of it, if it is one; or NULL */
    char *match;       /* for <input>, where the default would not fit; or NULL */
} RtSampleFile;

/* "-" is standard input. `file` is zero, and must be cleared even after a failure. */
bool rt_sample_file_read(RtSampleFile *file, const char *path, GError **error);
void rt_sample_file_clear(RtSampleFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RtSampleFile, rt_sample_file_clear)
