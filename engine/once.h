/* What the store and the commands need for once="…" and {sequence()}, beyond rowtree.h. */
#pragma once

#include "base/outbox.h"
#include "rowtree.h"

static inline bool rt_job_needs_outbox(const RtJobInfo *job)
{
    return job->once || job->uses_sequence;
}

/* Call it before the first file is opened. `outbox` outlives the run. */
void rt_run_use_outbox(RtRun *run, RtOutbox *outbox);
/* One that knows no key and keeps none, to try a job with. */
RtOutbox rt_blank_outbox(const RtJobInfo *job);

/* A key as a person types it, spelt as a run would spell it; NULL if it cannot be one. `once` is as
 * in RtJobInfo. Free it. */
char *rt_key_from_text(const char *once, const char *text);
