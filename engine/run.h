/* What the engine itself needs of a run, beyond what rowtree.h offers. */
#pragma once

#include "rowtree.h"

struct RtWatcher;

/* For rows that were shuffled, between two of them: the next bytes come from this line of this
 * file, which outlives the run. Documents are still named after the file that was opened. */
void rt_run_relocate(RtRun *run, const char *file, uint64_t line);
/* Before anything else is done with the run, which the watcher outlives. */
void rt_run_watch(RtRun *run, struct RtWatcher *watcher);
