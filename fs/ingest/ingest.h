/* The life of an input: it is written, becomes ready, is run, and is published; and after a crash,
 * it is recovered. This is a state machine that knows nothing of FUSE. Its driver
 *
 * - reports what programs do, through names.h and writer.h;
 * - calls ingest_collect() whenever `wake` is readable, and then repeats the calls that said WAIT;
 * - calls ingest_do_chores() a few dozen times a second, for as long as that asks for it, and
 *   with an archive now and then in any case. */
#pragma once

#include "ingest/context.h"

/* Opens the store and recovers its inputs. Starts no thread. `options` is borrowed. */
Ingest *ingest_open(const MountOptions *options, RtJob *job, GError **error);
/* Starts the runs that an earlier daemon left undone. */
void ingest_start(Ingest *ingest);
void ingest_collect(Ingest *ingest);
/* Does what no event announces. Returns whether to come back soon. */
bool ingest_do_chores(Ingest *ingest);
/* Reads the job file again. If it loads, it takes over once the runs that are due have ended. */
bool ingest_reload(Ingest *ingest, uid_t user, GError **error);
/* A command has changed the store. */
void ingest_refresh(Ingest *ingest);

/* Waits for work in the background and collects it. Returns false at once if there is none. */
bool ingest_wait(Ingest *ingest);
/* Once every writer is closed: finishes the runs that are due, and drops all other work. */
void ingest_finish(Ingest *ingest);
/* There must be no work in the background. */
void ingest_close(Ingest *ingest);
