/* A run of files that are not in the store, for convert --store and outbox remember. It commits as
 * a mount's runs do. */
#pragma once

#include "base/outbox.h"
#include "rowtree.h"
#include "store/store.h"

typedef struct DirectRun DirectRun;

/* With `only_remembers`, the keys are recorded and the documents are dropped. */
DirectRun *direct_run_new(Store *store, RtJob *job, const char *input, bool only_remembers,
                          RtRejectVisitor visit, void *data);
void direct_run_free(DirectRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DirectRun, direct_run_free)

RtSink *direct_run_sink(DirectRun *run);
RtOutbox *direct_run_outbox(DirectRun *run);

/* Publishes a run that has finished, unless `*failure` is set. If either has failed, records that.
 */
void direct_run_end(DirectRun *run, const RtReport *report, GError **failure);
