/* The keys that have gone out, as one run sees them and adds to them. From the run's first look
 * until sent_keys_end_turn(), nobody else can change them. */
#pragma once

#include "once.h"
#include "store/store.h"

typedef struct SentKeys SentKeys;

/* With `only_remembers`, the run tells of rows that went out in some other way. */
SentKeys *sent_keys_new(Store *store, const RtJobInfo *job, bool only_remembers);
void sent_keys_free(SentKeys *keys);
RtOutbox *sent_keys_outbox(SentKeys *keys);

/* The number of the run's first record; 0 if the job has no {sequence()}. */
uint64_t sent_keys_first_sequence(const SentKeys *keys);
/* Within the transaction that publishes the run, whose row is there. */
bool sent_keys_put(SentKeys *keys, RtDb *db, int64_t run, const char *input, GError **error);
/* Drops what was not put. The run may then go on to more rows. */
void sent_keys_end_turn(SentKeys *keys);

/* Fails if the job would send rows again, since it makes keys in another way than the store has. */
bool sent_keys_suit(RtDb *db, const char *store_path, const RtJobInfo *job, GError **error);
