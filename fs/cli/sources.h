/* Which files are read, and which of them make a run together. */
#pragma once

#include "rowtree.h"

typedef struct {
    size_t input; /* of the job */
    char *path;   /* NULL for standard input */
    char *name;   /* its base name, or "stdin" */
} Source;

typedef struct {
    char *const *words; /* FILE, NAME=FILE or "-" */
    const char *folder;
    const char *match;
    const char *list; /* a file of names, or "-" */
    bool list_has_nuls;
    bool merge;
} SourceOptions;

/* The runs, each a GPtrArray of Source in the order of the job's inputs. With no word, folder or
 * list, standard input is read. */
GPtrArray *plan_runs(const RtJob *job, const SourceOptions *options, GError **error);

/* Told of each piece once the run has it. Returning false stops the reading. */
typedef bool (*FeedObserver)(void *data, size_t size, GError **error);

/* Feeds a run all its sources and finishes it. `observe` may be NULL; it also hears, as a piece of
 * no size, of a read that a signal broke. */
bool complete_run(RtRun *run, const GPtrArray *sources, FeedObserver observe, void *data,
                  GError **error);
