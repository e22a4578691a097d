/* --on-run: a command for each run, one at a time. The catalogue keeps a note of the run until its
 * command has ended, so that a crash or an unmount means once more, and never not at all. */
#pragma once

#include "ingest/context.h"

typedef struct Hook Hook;

/* Loads the notes that an earlier mount has left. */
bool hook_open(Ingest *ingest, GError **error);
void hook_free(Hook *hook);

void hook_announce(Ingest *ingest, int64_t notice, const char *input, const char *state,
                   int64_t batch);
/* Reaps a command that has ended, and starts the next. Returns whether it waits for what no signal
 * will tell: a timeout, or the end of an earlier daemon's command. */
bool hook_tend(Ingest *ingest);
/* Starts no more commands. */
void hook_stop(Ingest *ingest);
