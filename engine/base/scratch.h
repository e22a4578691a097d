/* An SQLite database for one run and one thread. What outgrows its memory goes to nameless files.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

typedef struct RtScratch RtScratch;

/* `memory` is the size of its page cache, and again that of a sort. */
RtScratch *rt_scratch_new(const char *folder, size_t memory, size_t page_size, GError **error);
/* Frees its statements too. */
void rt_scratch_free(RtScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtScratch, rt_scratch_free)

sqlite3 *rt_scratch_database(RtScratch *scratch);
bool rt_scratch_execute(RtScratch *scratch, const char *sql, GError **error);
sqlite3_stmt *rt_scratch_prepare(RtScratch *scratch, const char *sql, GError **error);
/* Words the failure of the last call to SQLite. Returns false. */
bool rt_scratch_fail(RtScratch *scratch, GError **error);
