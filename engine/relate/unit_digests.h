/* What is kept of a unit's values, to tell a repeat from a change.
 *
 * It is a 64-bit digest of whole rows, and then a 32-bit one for each column, all little-endian.
 * A unit's are the sums of its rows', so that their order is no matter. The columns' digests serve
 * when the job has come to read other columns. Stores keep them, so they must never change. */
#pragma once

#include "base/outbox.h"
#include "job/job.h"

typedef struct RtUnitDigests RtUnitDigests;

RtUnitDigests *rt_unit_digests_new(const RtJob *job);
void rt_unit_digests_free(RtUnitDigests *digests);

/* As in RtUnit. */
const char *rt_unit_digests_columns(const RtUnitDigests *digests);
size_t rt_unit_digests_size(const RtUnitDigests *digests);

/* Those of one row, whose parents were the last of their inputs to be given. */
void rt_unit_digests_of_row(RtUnitDigests *digests, const RtRow *row, char *out);
void rt_unit_digests_add(const RtUnitDigests *digests, char *sum, const char *more);
/* Whether the columns that both cover have the same values. If not, `column` receives the name of
 * one that differs, or NULL. */
bool rt_unit_digests_match(RtUnitDigests *digests, const char *own, const RtUnit *earlier,
                           const char **column);
