/* Tells an append from a rewrite, and either from bytes that have gone out already. `sources` is a
 * run's array of Source. */
#pragma once

#include "store/source.h"

extern const char SENT_ALREADY[];

/* Whether it is an outbox that knows what it has sent by the bytes of files, for want of keys. */
static inline bool goes_by_bytes(const RtJobInfo *job)
{
    return job->keeps_previous && !job->once;
}

/* Is this an append? Sets each source's `extends`. Leaves an error that is there already. */
bool find_appends(GPtrArray *sources, const RtJobInfo *job, GError **error);
bool any_is_rewritten(const GPtrArray *sources);
/* For an append: why it would only repeat what has gone out; or NULL. */
const char *why_repeated(const GPtrArray *sources, RtJob *job);
/* An upload that was cut and is sent again starts with the published bytes too. But what follows
 * them is then the rest of a row, and no row of its own. */
bool check_boundaries(const GPtrArray *sources, RtJob *job, GError **error);
