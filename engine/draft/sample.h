/* Reads a sample, and guesses how a job must read it. */
#pragma once

#include "draft/notes.h"

#include <stdbool.h>

typedef struct {
    char *name;
    GPtrArray *values; /* one string for each row */
    guint position;    /* from 1, if its name cannot find it; else 0 */
} RtSampleColumn;

typedef struct {
    GPtrArray *attributes; /* for <input>: a name, its value, and so on */
    xmlDoc *document;      /* of an XML sample, which has none of the rest */

    bool has_header;
    GPtrArray *columns; /* RtSampleColumn; at least one */
    guint row_count;
} RtSample;

/* `encoding` and `sheet` are NULL unless the user has given them. */
RtSample *rt_sample_read(const char *path, const char *encoding, const char *sheet, RtNotes *notes,
                         GError **error);
void rt_sample_free(RtSample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtSample, rt_sample_free)

/* Gives the job's <input> its attributes. */
void rt_sample_describe(const RtSample *sample, xmlNode *input);
/* Adds a <column> with its name and position. */
xmlNode *rt_sample_declare(const RtSampleColumn *column, xmlNode *input);
