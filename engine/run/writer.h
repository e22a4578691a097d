/* Rows in, one record's bytes out. There is a writer for each output format. */
#pragma once

#include "base/filter.h"
#include "run/stage.h"

typedef struct {
    RtFilter *const *filters; /* one for each cell; NULL unless it holds its own file */
    bool continues;           /* the bytes follow those of an existing file */
    const char *id;           /* {id()}, if the job uses it */
    uint64_t sequence;        /* {sequence()} */
    const char *input;        /* {input()} */
    /* Makes a bad record for a false check, or a total that has no value. `first` is the group's
     * first row, without its cells. NULL where the writer only measures. */
    bool (*reject_group)(void *data, RtRow *first, const RtColumn *column, const GError *fault);
    void *data;
} RtTarget;

/* Each function says whether the run goes on. Writers write UTF-8, and leave finishing the
 * filters to their caller. */
typedef struct RtWriter RtWriter;
struct RtWriter {
    /* `first` is NULL for a record with no rows. Otherwise row() receives it next.
     * `target` lives until end(). A record that was never ended is forgotten. */
    bool (*begin)(RtWriter *writer, const RtTarget *target, const RtRow *first);
    /* The row has passed the format's check. It may yet be rejected, and is then not written. */
    bool (*row)(RtWriter *writer, RtRow *row);
    /* Writes out all that no later row can change. */
    bool (*flush)(RtWriter *writer);
    /* After flush(): writes what end() would, and changes nothing. NULL if that is nothing. */
    bool (*preview)(RtWriter *writer);
    bool (*end)(RtWriter *writer);
    void (*free)(RtWriter *writer);
};
