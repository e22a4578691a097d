/* The record of what has happened in a store: every run, and each event in a document's life or by
 * a person's command. Also the store's few settings. Those that write need a transaction. */
#pragma once

#include "store/history.h"

#include <sys/types.h>

typedef struct {
    const char *input, *state, *message;
    Counts counts; /* of its own rows alone */
    uid_t user;
    Tick generation; /* of the input; 0 if that is not in the store */
} Run;

void run_put(RtDb *db, int64_t id, const Run *run);
/* For a run that could not commit anything else. Returns its id, or 0. */
int64_t run_put_alone(Store *store, const Run *run);

/* `subject` is a document's path, a key, or NULL. `words` may be NULL. */
void event_put(RtDb *db, uid_t user, const char *kind, const char *subject, const char *words);

/* 0 if it is not set. */
int64_t setting_get(RtDb *db, const char *name);
void setting_put(RtDb *db, const char *name, int64_t value);
/* NULL if it is not set. Free it. */
char *setting_get_text(RtDb *db, const char *name);
void setting_put_text(RtDb *db, const char *name, const char *value);

/* The setting `paused`, which a backup has until `rowtree store resume`. */
enum { NOT_PAUSED, PAUSED, PAUSED_FOR_REMEMBER };
/* A setting of such a backup: numbered documents went out after it was made. */
#define LACKS_SEQUENCE "lacks_sequence"

#define SQL_TIME(seconds) "strftime('%Y-%m-%dT%H:%M:%SZ', " seconds ", 'unixepoch')"
