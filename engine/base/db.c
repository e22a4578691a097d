#include "base/db.h"

#include <errno.h>

enum { BUSY_TIMEOUT_MS = 10000, BATCH_ROWS = 32 };

struct RtDb {
    sqlite3 *sqlite;
    char *path;
    GHashTable *statements;
    GError *error;
};

static bool succeeds(RtDb *db, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    int cause = result == SQLITE_IOERR ? sqlite3_system_errno(db->sqlite) : 0;
    if (result == SQLITE_FULL)
        cause = ENOSPC;
    bool full = cause == ENOSPC || cause == EDQUOT;
    bool damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
    if (!db->error)
        g_set_error(&db->error, G_FILE_ERROR,
                    full                    ? G_FILE_ERROR_NOSPC
                    : result == SQLITE_BUSY ? G_FILE_ERROR_AGAIN
                                            : G_FILE_ERROR_IO,
                    "%s: %s%s", db->path, cause ? g_strerror(cause) : sqlite3_errmsg(db->sqlite),
                    damaged ? "; restore it from a backup" : "");
    return false;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

RtDb *rt_db_open(const char *path)
{
    RtDb *db = g_new0(RtDb, 1);
    db->path = g_strdup(path);
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (succeeds(db, sqlite3_open_v2(path, &db->sqlite, flags, NULL)))
        sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
    return db;
}

void rt_db_close(RtDb *db)
{
    if (!db)
        return;
    g_hash_table_unref(db->statements);
    sqlite3_close(db->sqlite);
    g_clear_error(&db->error);
    g_free(db->path);
    g_free(db);
}

void rt_db_preserve(RtDb *db, bool on)
{
    g_autofree char *log = g_strconcat(db->path, "-wal", NULL);
    on = on && g_file_test(log, G_FILE_TEST_EXISTS);
    if (db->sqlite)
        sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, on, NULL);
}

void rt_db_set_cache(RtDb *db, int kib)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA cache_size = -%d", kib);
    if (db->sqlite)
        sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL);
}

void rt_db_script(RtDb *db, const char *sql)
{
    if (!db->error)
        succeeds(db, sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL));
}

/* With `copies`, it is a copy there that is bound. */
static void bind_from(RtDb *db, RtDbRows *rows, int first, const char *types, va_list values,
                      GStringChunk *copies)
{
    for (int i = first; *types; types++, i++) {
        int result;
        if (*types == 'i') {
            result = sqlite3_bind_int64(rows, i, va_arg(values, int64_t));
        } else if (*types == 'b') {
            result = sqlite3_bind_int(rows, i, va_arg(values, int));
        } else if (*types == 't') {
            const char *text = va_arg(values, const char *);
            text = text && copies ? g_string_chunk_insert(copies, text) : text;
            result = sqlite3_bind_text(rows, i, text, -1, SQLITE_STATIC);
        } else {
            const void *bytes = va_arg(values, const void *);
            size_t size = va_arg(values, size_t);
            bytes =
                bytes && copies ? g_string_chunk_insert_len(copies, bytes, (gssize)size) : bytes;
            result = sqlite3_bind_blob64(rows, i, bytes, size, SQLITE_STATIC);
        }
        succeeds(db, result);
    }
}

static RtDbRows *prepare(RtDb *db, const char *sql, const char *types, va_list values)
{
    if (db->error)
        return NULL;
    RtDbRows *rows = g_hash_table_lookup(db->statements, sql);
    if (!rows) {
        if (!succeeds(db, sqlite3_prepare_v2(db->sqlite, sql, -1, &rows, NULL)))
            return NULL;
        g_hash_table_insert(db->statements, (void *)sql, rows);
    }
    bind_from(db, rows, 1, types, values, NULL);
    return rows;
}

RtDbRows *rt_db_query(RtDb *db, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    RtDbRows *rows = prepare(db, sql, types, values);
    va_end(values);
    return rows;
}

bool rt_db_next(RtDb *db, RtDbRows *rows)
{
    if (db->error)
        return false;
    int result = sqlite3_step(rows);
    return succeeds(db, result) && result == SQLITE_ROW;
}

void rt_db_run(RtDb *db, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    g_autoptr(RtDbRows) rows = prepare(db, sql, types, values);
    va_end(values);
    rt_db_next(db, rows);
}

int64_t rt_db_number(RtDb *db, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    g_autoptr(RtDbRows) rows = prepare(db, sql, types, values);
    va_end(values);
    return rt_db_next(db, rows) ? rt_db_int(rows, 0) : 0;
}

/* OR FAIL spares SQLite a journal for each statement, since a failure undoes the transaction. */
RtDbBatch rt_db_batch_begin(RtDb *db, const char *table, const char *types)
{
    RtDbBatch batch = {db, types, (int)strlen(types), .copies = g_string_chunk_new(4096)};
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO %s SELECT * FROM (VALUES(?", table);
    for (int i = 1; i < BATCH_ROWS * batch.width; i++)
        g_string_append(sql, i % batch.width == 0 ? "), (?" : ", ?");
    /* With a bare ? here, newer SQLite compiles the statement again for each batch. */
    g_string_append(sql, ")) LIMIT ? + 0");
    if (!db->error)
        succeeds(db, sqlite3_prepare_v2(db->sqlite, sql->str, -1, &batch.statement, NULL));
    return batch;
}

static void run_batch(RtDbBatch *batch)
{
    RtDb *db = batch->db;
    int limit = BATCH_ROWS * batch->width + 1;
    if (db->error || !succeeds(db, sqlite3_bind_int(batch->statement, limit, batch->count)))
        return;
    rt_db_next(db, batch->statement);
    sqlite3_reset(batch->statement);
    sqlite3_clear_bindings(batch->statement);
    g_string_chunk_clear(batch->copies);
    batch->count = 0;
}

void rt_db_batch_add(RtDbBatch *batch, ...)
{
    if (batch->db->error)
        return;
    va_list values;
    va_start(values, batch);
    bind_from(batch->db, batch->statement, batch->count * batch->width + 1, batch->types, values,
              batch->copies);
    va_end(values);
    if (++batch->count == BATCH_ROWS)
        run_batch(batch);
}

void rt_db_batch_end(RtDbBatch *batch)
{
    run_batch(batch);
    sqlite3_finalize(batch->statement);
    g_string_chunk_free(batch->copies);
}

int64_t rt_db_int(RtDbRows *rows, int column)
{
    return sqlite3_column_int64(rows, column);
}

const char *rt_db_text(RtDbRows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows, column);
}

GBytes *rt_db_bytes(RtDbRows *rows, int column)
{
    const void *bytes = sqlite3_column_blob(rows, column);
    return g_bytes_new(bytes, sqlite3_column_bytes(rows, column));
}

void rt_db_numbers(RtDbRows *rows, int column, GArray *numbers)
{
    g_autoptr(GBytes) blob = rt_db_bytes(rows, column);
    size_t size;
    const uint64_t *stored = g_bytes_get_data(blob, &size);
    for (size_t i = 0; i < size / sizeof *stored; i++) {
        uint64_t number = GUINT64_FROM_LE(stored[i]);
        g_array_append_val(numbers, number);
    }
}

GBytes *rt_db_blob_of(const GArray *numbers)
{
    uint64_t *stored = g_new(uint64_t, numbers->len);
    for (size_t i = 0; i < numbers->len; i++)
        stored[i] = GUINT64_TO_LE(g_array_index(numbers, uint64_t, i));
    return g_bytes_new_take(stored, numbers->len * sizeof *stored);
}

const GError *rt_db_failed(const RtDb *db)
{
    return db->error;
}

void rt_db_rollback(RtDb *db)
{
    if (db->sqlite && !sqlite3_get_autocommit(db->sqlite))
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

bool rt_db_check(RtDb *db, GError **error)
{
    if (!db->error)
        return true;
    rt_db_rollback(db);
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

void rt_db_checkpoint(RtDb *db, bool shrink)
{
    sqlite3_busy_timeout(db->sqlite, 0);
    int mode = shrink ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;
    sqlite3_wal_checkpoint_v2(db->sqlite, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
}

void rt_db_watch(RtDb *db, RtDbWatcher watcher, void *data)
{
    if (db->sqlite)
        sqlite3_update_hook(db->sqlite, watcher, data);
}
