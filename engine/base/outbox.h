/* What a run needs of a store, for once="…" and {sequence()}. A unit is the rows that share a key.
 * The calls come while the run finishes: begin(), and then the others, each in the order of keys.
 */
#pragma once

#include "base/row.h"

typedef struct {
    const char *key; /* its columns' values as one CSV row, each in one spelling */
    const char *file;
    uint64_t line;
    const char *columns; /* the names of those that `digests` covers, one on each line */
    RtCell digests;
} RtUnit;

/* A unit that has gone out. It lasts until the next call, but for `columns`, which lasts for the
 * run. */
typedef struct {
    RtUnit unit; /* its key is NULL if there is none */
    int64_t time;
    const char *document; /* NULL if the store was only told of it */
    bool is_held;
} RtSentUnit;

typedef struct RtOutbox RtOutbox;
struct RtOutbox {
    /* Waits for the run's turn, and sets the two numbers below. */
    bool (*begin)(RtOutbox *outbox, GError **error);
    bool (*find)(RtOutbox *outbox, const char *key, RtSentUnit *sent, GError **error);
    /* The unit has gone out before with the same values, and is left out. */
    bool (*repeat)(RtOutbox *outbox, const RtUnit *unit, GError **error);
    /* The unit is in this one of the records that the sink has had, counted from 0. */
    bool (*send)(RtOutbox *outbox, const RtUnit *unit, uint64_t record, GError **error);

    uint64_t sequence; /* for the next record; the run counts it up */
    uint64_t forgets;  /* how often keys have been forgotten */
};
