/* Makes paths.csv, rejects.csv and history.csv from the catalogue, and lists the runs that --on-run
 * has yet to be told of. */
#pragma once

#include "base/spool.h"
#include "rowtree.h"
#include "store/store.h"

enum { EVERY_BATCH = -1 };

/* The records of one batch, or of all, that still have a document in the output. */
RtSpool *report_paths(Store *store, const RtJobInfo *job, const char *mount_point, int64_t batch,
                      GError **error);
/* The same for documents that will lie in `folder`. */
RtSpool *report_paths_in(Store *store, const RtJobInfo *job, const char *folder, int64_t batch,
                         GError **error);
RtSpool *report_rejects(Store *store, GError **error);
RtSpool *report_history(Store *store, GError **error);

/* For rowtree status: rows of kind, name, number and words. A delivery command's words may tell
 * more than output/ does, so they are only `for_owner`. */
RtSpool *report_summary(Store *store, bool for_owner, GError **error);
enum { SUMMARY_KIND, SUMMARY_NAME, SUMMARY_NUMBER, SUMMARY_WORDS, SUMMARY_COLUMNS };

/* Picks the rejects that rejects.csv shows. A run that failed hides those of the runs before it: it
 * has met the same rows again. */
#define SHOWN_REJECTS                                                                              \
    "FROM reject AS r WHERE batch = 0"                                                             \
    " OR NOT EXISTS (SELECT 1 FROM reject WHERE input = r.input AND batch = 0)"

typedef struct {
    int64_t id; /* 0 if the catalogue has no note of it */
    char *input;
    char *state;
    int64_t batch;
} Notice;

Notice *notice_new(int64_t id, const char *input, const char *state, int64_t batch);
void notice_free(Notice *notice);
/* Adds them to a queue of Notice, oldest first. */
bool notices_load(Store *store, GQueue *notices, GError **error);
bool notice_drop(Store *store, int64_t id, GError **error);
