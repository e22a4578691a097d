/* An SQLite connection whose first error sticks: every later call does nothing, until rt_db_check()
 * hands the error over. So a transaction reads as a list of statements, with one check at its end.
 *
 * `sql` must be a literal, since statements are cached by its address. `types` has a letter for
 * each value to bind: 'i' for int64_t, 'b' for bool, 't' for text or NULL, and 'x' for a pointer
 * and a size_t. Values are borrowed. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RtDb RtDb;
typedef sqlite3_stmt RtDbRows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtDbRows, sqlite3_reset)

/* Never NULL: a failure is the first error. */
RtDb *rt_db_open(const char *path);
void rt_db_close(RtDb *db);
/* While on, closing leaves a write-ahead log that exists by now, and the database, as they are. */
void rt_db_preserve(RtDb *db, bool on);
/* It works after a failure too, and never causes one. */
void rt_db_set_cache(RtDb *db, int kib);

void rt_db_script(RtDb *db, const char *sql);
void rt_db_run(RtDb *db, const char *sql, const char *types, ...);
/* The first column of the first row, or 0. */
int64_t rt_db_number(RtDb *db, const char *sql, const char *types, ...);
RtDbRows *rt_db_query(RtDb *db, const char *sql, const char *types, ...);
bool rt_db_next(RtDb *db, RtDbRows *rows);

/* Inserts rows in the order of a table's key twice as fast as a statement for each would. Use it
 * within a transaction. The rows are all there once the batch has ended. Values are copied. */
typedef struct {
    RtDb *db;
    const char *types;
    int width;
    RtDbRows *statement;
    int count; /* rows that are bound and not yet inserted */
    GStringChunk *copies;
} RtDbBatch;

RtDbBatch rt_db_batch_begin(RtDb *db, const char *table, const char *types);
void rt_db_batch_add(RtDbBatch *batch, ...);
void rt_db_batch_end(RtDbBatch *batch);

int64_t rt_db_int(RtDbRows *rows, int column);
const char *rt_db_text(RtDbRows *rows, int column);
GBytes *rt_db_bytes(RtDbRows *rows, int column);
/* Appends a blob of 64-bit numbers to an array of uint64_t, and makes one. */
void rt_db_numbers(RtDbRows *rows, int column, GArray *numbers);
GBytes *rt_db_blob_of(const GArray *numbers);

/* The error that has stuck, or NULL. It is G_FILE_ERROR_AGAIN if another process holds a lock. */
const GError *rt_db_failed(const RtDb *db);
/* If a call has failed: rolls back, forgets the failure, and returns false. */
bool rt_db_check(RtDb *db, GError **error);
void rt_db_rollback(RtDb *db);
/* Moves the write-ahead log into the database, as far as readers and the disk allow, so that its
 * space can be used again. `shrink` gives that space back to the disk. */
void rt_db_checkpoint(RtDb *db, bool shrink);

/* As sqlite3_update_hook(). */
typedef void (*RtDbWatcher)(void *data, int kind, const char *database, const char *table,
                            sqlite3_int64 row);
void rt_db_watch(RtDb *db, RtDbWatcher watcher, void *data);
