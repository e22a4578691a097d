/* One input file as a run reads it: from its start, a piece at a time, while it may still grow. */
#pragma once

#include "rowtree.h"
#include "store/history.h"

typedef struct {
    Store *store;
    size_t input;     /* which of the job's */
    History *history; /* as it stands; it has the file's name */
    Tick generation;
    uid_t owner;
    GArray *row_breaks; /* of this generation */
    uint64_t length;    /* how much of it may be read */

    /* How this run reads it. */
    bool extends; /* it starts with the bytes that were published */
    uint64_t frozen;
    uint64_t fed;
    XXH3_state_t *digest; /* of the bytes fed */
    int fd;
} Source;

/* Copies the history. */
Source *source_new(Store *store, size_t input, const History *history, Tick generation);
void source_free(Source *source);

/* Functions that fail have set `error`. */

/* Opens the file, unless it is open. The functions below do so by themselves. */
bool source_wake(Source *source, GError **error);
/* Finds out whether the file starts with the bytes that were published. If no writer has changed
 * those bytes, any difference is damage, and an error. */
bool source_compare(Source *source, bool *extends, GError **error);
/* For a file that was written anew and starts with the published bytes: fails with RT_ERROR_DATA
 * if those ended in the middle of one of its rows. */
bool source_check_boundary(Source *source, RtJob *job, GError **error);
/* Opens it in a run, which skips the rows before `frozen`. */
void source_start(Source *source, RtRun *run, uint64_t frozen);
/* Feeds the next piece before `end`. */
bool source_feed(Source *source, RtRun *run, uint64_t end, GError **error);
/* Makes its bytes durable, and its name and state if they are new. */
bool source_sync(Source *source, GError **error);
/* Records in a history that all that was fed is published. */
void source_record(const Source *source, History *history, bool with_head);
/* Closes the file until it is needed again, so that removing it frees its space. */
void source_rest(Source *source);
