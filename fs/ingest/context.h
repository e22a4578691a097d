/* The state that the parts of ingest share. Only the thread that drives ingest touches it; what may
 * take long goes to a thread pool, which hands its result back. */
#pragma once

#include "ingest/log.h"
#include "ingest/options.h"
#include "ingest/thread_pool.h"
#include "rowtree.h"
#include "store/input_state.h"

/* In place of an errno: nothing was done; call again after the next ingest_collect(). */
enum { WAIT = -2 };

/* Hears, within ingest_collect(), that work in the background has ended: with 0 or an errno. */
typedef void (*Done)(void *data, int failure);

typedef struct {
    const MountOptions *options;
    RtJob *job;
    RtJob *next_job; /* it takes over once no run is due, and until then none becomes due */
    Store *store;
    InputStates *input_states;
    struct Hook *hook;
    struct Delivery *delivery; /* or NULL */
    bool is_paused;            /* the store is a backup, so no run becomes due */
    int64_t next_expiry;       /* of the archive, by the monotonic clock */

    int wake; /* an eventfd: readable when there is something to collect */
    ThreadPool *runners;
    ThreadPool *helpers; /* for reading the catalogue */
    ThreadPool *syncers;
    ThreadPool *deliverer;        /* one thread */
    ThreadPool *catalogue_writer; /* one thread, for small changes to the catalogue, in order */

    Tick clock;
    int64_t job_loaded;    /* microseconds since 1970 */
    int64_t last_change;   /* the same, of anything that the catalogue shows */
    uint64_t change_count; /* of those changes */

    GHashTable *files;  /* File by number */
    GHashTable *paths;  /* File by path below input/ */
    GHashTable *claims; /* File by the name that its history holds */
    /* GPtrArray of the Files that are run: by their `group`, and by their name less its extension.
     */
    GHashTable *groups, *stems;
    GQueue open_files;
    uint64_t next_number;

    unsigned saves; /* changes of names that have yet to reach the catalogue */
    GQueue due;     /* of Work */
    GQueue
        waiting; /* of Work that waits for a writer's next bytes, the least recently used first */
    GQueue resting; /* of Work, the least recently used first */

    /* Writers that have called close(), which may have been their last; and when one last did. */
    unsigned closing;
    int64_t last_close;
    /* Called when the documents may be about to change, so that what caches them can let go. */
    void (*before_change)(void *data);
    void *before_change_data;
} Ingest;

static inline Tick ingest_tick(Ingest *ingest)
{
    int64_t now = g_get_real_time();
    return ingest->clock = MAX(ingest->clock + 1, now);
}

static inline void ingest_note_change(Ingest *ingest)
{
    ingest->change_count++;
    ingest->last_change = g_get_real_time();
}

static inline void ingest_warn_of_change(const Ingest *ingest)
{
    if (ingest->before_change)
        ingest->before_change(ingest->before_change_data);
}
