/* What the rest of the engine knows of a file format. Each folder of engine/format defines one, and
 * engine/formats.c lists them. */
#pragma once

#include "base/row.h"

#include <libxml/tree.h>

struct RtInput;
struct RtLoader;
struct RtReporter;
struct RtRows;

/* Follows an input's decoded text, from the start of a row, to tell where rows end. */
typedef struct RtRowFinder RtRowFinder;
struct RtRowFinder {
    /* Whether a row ends in this next text. */
    bool (*feed)(RtRowFinder *finder, const char *text, size_t size);
    void (*free)(void *finder);
};

/* The attributes of every input that is made of lines of text. */
#define RT_LINES_ATTRIBUTES                                                                        \
    "header null-text live <record> trim max-row skip-first skip-last skip-lines stop-at"

typedef struct {
    const char *name;  /* as in format="…" */
    const char *title; /* for people */

    /* How a value's place in a file is given. At most one of these is set. */
    bool has_names;                 /* by a header, or else by its turn */
    bool has_sizes;                 /* by the widths of the fields */
    bool has_paths;                 /* by a path in markup */
    const char *const *own_columns; /* by these names, up to NULL, which every file has */

    /* Input. Attributes are words between spaces, with child elements as <name>. One that some
     * format lists is an error in those that do not. */
    const char *match;
    const char *input_attributes;
    /* Takes over `rows`, and clears it when it is freed. */
    struct RtReader *(*reader_new)(const struct RtRows *rows);
    /* NULL unless more bytes are more rows. `head` is the file's first bytes, which may be none. */
    RtRowFinder *(*row_finder_new)(const struct RtInput *input, RtCell head);

    /* Output; all NULL for a format that is only read. */
    const char *pattern;
    const char *output_attributes;
    /* Reads <output> before the inputs are known, and then <output> or <index> after. */
    void (*load_style)(struct RtLoader *loader);
    void (*load_output)(struct RtLoader *loader, const xmlNode *element);
    /* Rejects or mends the values that the format cannot hold. */
    struct RtCheck *(*check_new)(struct RtReporter *reporter);
    /* A probe only measures: between two outermost instances, its flush() and preview() together
     * write as many bytes as ending the document there would. */
    struct RtWriter *(*writer_new)(struct RtReporter *reporter, bool is_probe);
} RtFormat;

static inline bool rt_format_has_column(const RtFormat *format, const char *name)
{
    return format->own_columns && g_strv_contains(format->own_columns, name);
}
