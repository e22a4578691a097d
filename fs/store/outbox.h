/* Makes a store ready for a job, and carries out what a person decides about an outbox.
 *
 * Each change takes its turn with the runs, is recorded under the caller's user, and works on a
 * full disk. A refusal is RT_ERROR_DATA. */
#pragma once

#include "rowtree.h"
#include "store/store.h"

/* For the store's owner, before any run. Notes which job was offered, for `remember` to load; holds
 * what was being sent when the last owner died; and fails if the job does not suit the keys. */
bool outbox_open(Store *store, const RtJobInfo *job, const char *job_path,
                 const char *const *params, GError **error);
/* The last of those. */
bool outbox_check_job(Store *store, const RtJobInfo *job, GError **error);
/* For a job that takes over from another. */
bool outbox_change_job(Store *store, const RtJobInfo *job, GError **error);
/* The job's path and then its parameters; or NULL. */
GStrv outbox_offered_job(Store *store);
/* Whether it is a backup that has not been resumed. If that cannot be told, it is. */
bool outbox_is_paused(Store *store);

/* The keys that the store has are all that were sent, and from now on are this job's. */
bool outbox_end_remembering(Store *store, const RtJobInfo *job, GError **error);
bool outbox_forget(Store *store, char *const *keys, GError **error);
bool outbox_recall(Store *store, const char *document, GError **error);
/* Afterwards: why rows of that document would still count as sent; or NULL. Free it. */
char *outbox_recall_warning(Store *store, const char *document);
bool outbox_resend(Store *store, const char *document, GError **error);
/* `sequence` is the next number, or 0 to leave it. */
bool outbox_resume(Store *store, int64_t sequence, GError **error);

/* What a person means by these words: a key in its one spelling; the id of the latest outgoing
 * document of that name, or 0. */
char *outbox_key_from_text(RtDb *db, const char *text);
int64_t outbox_find_document(RtDb *db, const char *name);
