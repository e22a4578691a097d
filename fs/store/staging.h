/* The store's sink. It keeps what a run makes out of sight, until a publication takes it over. */
#pragma once

#include "rowtree.h"
#include "store/record.h"
#include "store/store.h"

enum { INDEX_POSITION = -1 };

typedef struct Staging Staging;
typedef bool (*Lister)(void *owner, RtRecordVisitor visit, void *data, GError **error);
/* `cells` is an array of Cell. Records have positions from 0, apart from an index. */
typedef bool (*StagedRecordVisitor)(void *data, int64_t position, const GArray *cells,
                                    GError **error);
typedef struct {
    const char *file;
    const char *cells; /* its row of rejects.csv, from the first comma */
    size_t size;
    uint64_t cell_start, cell_size; /* as in RtReject */
} StagedReject;
typedef void (*StagedRejectVisitor)(void *data, const StagedReject *reject);

/* `list` answers for the sink when the run asks for its records' names. */
Staging *staging_new(Store *store, Lister list, void *owner);
/* Removes the bodies that were never handed over. */
void staging_free(Staging *staging);
RtSink *staging_sink(Staging *staging);
/* Gives the bad rows to `visit`, and keeps none. */
void staging_pass_on_rejects(Staging *staging, RtRejectVisitor visit, void *data);

/* Makes the staged bodies durable. */
bool staging_sync(Staging *staging, GError **error);
bool staging_visit_records(Staging *staging, StagedRecordVisitor visit, void *data, GError **error);
bool staging_visit_rejects(Staging *staging, StagedRejectVisitor visit, void *data, GError **error);
void staging_clear_records(Staging *staging);
/* Forgets the rejects, and leaves the bodies to the catalogue. */
void staging_hand_over(Staging *staging);

/* The position that a new record would get. */
int64_t staging_next_position(const Staging *staging);
/* For a paused run whose further records form a new batch. */
void staging_restart_positions(Staging *staging);
/* Whether the bodies of a paused run's last record are still there. A publication drops one that
 * equals the document before it. */
bool staging_can_reopen(const Staging *staging);
/* Whether a paused run failed because the document that it wanted to extend is gone. */
bool staging_lost_body(const Staging *staging);
