/* archive/DATE/RUN: copies of what a run read and made. They are documents like those in output/,
 * and share their bodies. */
#pragma once

#include "store/documents.h"
#include "store/source.h"

/* Copies the bytes that are new to a run into a body, durably. Adds it to `inputs`. */
bool archive_stage_input(Source *source, GArray *inputs, GError **error);
GArray *archive_inputs_new(void);
/* For those that no commit can have. */
void archive_discard(Store *store, const GArray *inputs);

/* Within the run's transaction: adds the inputs, and the documents that are newer than its id. */
void archive_put(Store *store, RtDb *db, int64_t run, const GArray *inputs);
/* The id of a document's copy, or 0. */
int64_t archive_find(RtDb *db, int64_t run, const char *path);

/* Removes what was made before that moment, in microseconds. Returns whether anything was. */
bool archive_expire(Store *store, int64_t before, GError **error);
