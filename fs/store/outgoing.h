/* The life of an outbox's document, which the table `outgoing` keeps after the document has gone.
 *
 *     waiting ─┬─► taken
 *        ▲     └─► sending ─┬─► delivered
 *        │                  ├─► waiting, if nothing was sent
 *        └── resend ─────── └─► held: refused, unknown ─► deleted, recalled
 *
 * convert --store has `moving` for `sending`, and then `taken`. A backup's waiting documents are
 * held as `restored`. All of this happens within a transaction. */
#pragma once

#include "store/documents.h"

#define IS_HELD "state IN ('refused', 'unknown', 'restored')"

/* Adds the documents that are newer than the run's id. `sequence` is its first record's, or 0. */
void outgoing_add(RtDb *db, int64_t run, uint64_t sequence);
/* Adds those that were published while the store was no outbox, or had format 1. */
bool outgoing_has_strangers(RtDb *db);
void outgoing_adopt(RtDb *db);

/* Each takes the id that the document has now, and records an event. `words` may be NULL. */

/* Does nothing for a document that is not outgoing. The caller removes or renames it. */
void outgoing_end(RtDb *db, int64_t document, const char *state, uid_t user, const char *words);
/* The same, and removes it. */
void outgoing_remove(Store *store, RtDb *db, int64_t document, const char *state, uid_t user,
                     const char *words);
/* To `sending` or `moving`, or back to `waiting`. */
void outgoing_set(RtDb *db, int64_t document, const char *state, const char *words);
void outgoing_hold(Store *store, RtDb *db, int64_t document, const char *state, const char *words);
/* Holds every document that is in the state `from`. */
void outgoing_hold_all(Store *store, RtDb *db, const char *from, const char *state,
                       const char *words);

#define DIED_WHILE_SENDING "rowtree ended while it was being sent"

typedef struct {
    int64_t document; /* 0 if there is none */
    int64_t run, attempts;
    char *path, *input;
} Waiting;

/* The first waiting document whose id is over `after`. */
Waiting outgoing_next(RtDb *db, int64_t after);
void waiting_clear(Waiting *waiting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Waiting, waiting_clear)
