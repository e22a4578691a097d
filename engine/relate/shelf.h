/* The rows of a run's inputs as they were read, to be found again by their join keys. */
#pragma once

#include "job/job.h"

typedef struct RtShelf RtShelf;

RtShelf *rt_shelf_new(const RtJob *job, const char *scratch_folder, GError **error);
void rt_shelf_free(RtShelf *shelf);

/* `key` is empty for a row that joins nothing. */
bool rt_shelf_add(RtShelf *shelf, const RtRow *row, const GString *key, GError **error);
/* Comes between the last row and the first cursor. */
bool rt_shelf_close(RtShelf *shelf, GError **error);

/* Goes over one input's rows, in the order read. Any number may be at work at once. */
typedef struct RtCursor RtCursor;

RtCursor *rt_cursor_new(RtShelf *shelf, const RtInput *input);
/* Free it before the shelf. */
void rt_cursor_free(RtCursor *cursor);
/* Starts on the rows of this key, or on all for NULL. The key lasts until the next start. */
bool rt_cursor_start(RtCursor *cursor, const GString *key, GError **error);
/* Sets what the reader had set in `row`, which lasts until the next call; or clears `*found`. */
bool rt_cursor_next(RtCursor *cursor, RtRow *row, bool *found, GError **error);
/* The present row's key, when going over all. */
RtCell rt_cursor_key(RtCursor *cursor);
