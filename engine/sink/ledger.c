#include "sink/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>

static const char schema[] =
    "CREATE TABLE names(name TEXT PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE indexes(name TEXT PRIMARY KEY, next INTEGER) WITHOUT ROWID;"
    "CREATE TABLE guards(device, inode, guard, PRIMARY KEY(device, inode)) WITHOUT ROWID;"
    "CREATE TABLE records(cells BLOB, input TEXT);"
    "BEGIN";

typedef enum {
    ADD_NAME,
    GET_INDEX,
    SET_INDEX,
    ADD_GUARD,
    GET_GUARD,
    ADD_RECORD,
    GET_RECORDS,
    STATEMENT_COUNT,
} Statement;

static const char *const statement_texts[STATEMENT_COUNT] = {
    [ADD_NAME] = "INSERT OR IGNORE INTO names VALUES(?)",
    [GET_INDEX] = "SELECT next FROM indexes WHERE name = ?",
    [SET_INDEX] = "REPLACE INTO indexes VALUES(?, ?)",
    [ADD_GUARD] = "REPLACE INTO guards VALUES(?, ?, ?)",
    [GET_GUARD] = "SELECT guard FROM guards WHERE device = ? AND inode = ?",
    [ADD_RECORD] = "INSERT INTO records VALUES(?, ?)",
    [GET_RECORDS] = "SELECT cells, input FROM records ORDER BY rowid",
};

/* A record's cells are packed one after the other: a mark, the text, a NUL. */
enum { MARK_NULL = 'N', MARK_TEXT = 'T' };

struct RtLedger {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    int failure; /* after one, the names cannot be trusted again */
};

RtLedger *rt_ledger_new(void)
{
    RtLedger *ledger = g_new0(RtLedger, 1);
    int result =
        sqlite3_open_v2("", &ledger->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_exec(ledger->database, schema, NULL, NULL, NULL);
    for (size_t i = 0; i < STATEMENT_COUNT && result == SQLITE_OK; i++)
        result = sqlite3_prepare_v2(ledger->database, statement_texts[i], -1,
                                    &ledger->statements[i], NULL);
    ledger->failure = result;
    return ledger;
}

void rt_ledger_free(RtLedger *ledger)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(ledger->statements[i]);
    sqlite3_close(ledger->database);
    g_free(ledger);
}

static bool is_sound(const RtLedger *ledger, GError **error)
{
    if (ledger->failure != SQLITE_OK)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO,
                    "cannot keep the list of documents: %s; set TMPDIR to a folder with room",
                    sqlite3_errstr(ledger->failure));
    return ledger->failure == SQLITE_OK;
}

/* True if there is a row. */
static bool step(RtLedger *ledger, sqlite3_stmt *statement)
{
    if (ledger->failure != SQLITE_OK)
        return false;
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        ledger->failure = result;
    return result == SQLITE_ROW;
}

/* Returns the number that the statement gives, or 0. */
static int64_t execute(RtLedger *ledger, sqlite3_stmt *statement)
{
    int64_t number = step(ledger, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return number;
}

static sqlite3_stmt *about_name(RtLedger *ledger, Statement which, const char *name)
{
    sqlite3_bind_text(ledger->statements[which], 1, name, -1, SQLITE_STATIC);
    return ledger->statements[which];
}

static sqlite3_stmt *about_file(RtLedger *ledger, Statement which, const struct stat *file)
{
    sqlite3_bind_int64(ledger->statements[which], 1, (int64_t)file->st_dev);
    sqlite3_bind_int64(ledger->statements[which], 2, (int64_t)file->st_ino);
    return ledger->statements[which];
}

/* A ledger that has failed refuses no name, so that the search for one ends. */
static bool is_taken(RtLedger *ledger, const char *name, int keep_in)
{
    struct stat file;
    if (keep_in >= 0 && fstatat(keep_in, name, &file, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    execute(ledger, about_name(ledger, ADD_NAME, name));
    return ledger->failure == SQLITE_OK && sqlite3_changes(ledger->database) == 0;
}

static char *claim_with_index(RtLedger *ledger, const char *plain, const char *stem,
                              const char *extension, int keep_in)
{
    int64_t index = execute(ledger, about_name(ledger, GET_INDEX, plain));
    index = MAX(index, 1);
    char *name = NULL;
    do {
        g_free(name);
        name = g_strdup_printf("%s_%" PRId64 "%s", stem, index++, extension);
    } while (is_taken(ledger, name, keep_in));
    sqlite3_bind_int64(ledger->statements[SET_INDEX], 2, index);
    execute(ledger, about_name(ledger, SET_INDEX, plain));
    return name;
}

char *rt_ledger_claim(RtLedger *ledger, const char *stem, const char *extension, int keep_in,
                      GError **error)
{
    g_autofree char *plain = g_strconcat(stem, extension, NULL);
    g_autofree char *name = is_taken(ledger, plain, keep_in)
                                ? claim_with_index(ledger, plain, stem, extension, keep_in)
                                : g_steal_pointer(&plain);
    return is_sound(ledger, error) ? g_steal_pointer(&name) : NULL;
}

bool rt_ledger_guard(RtLedger *ledger, const struct stat *file, RtGuard guard, GError **error)
{
    sqlite3_bind_int(ledger->statements[ADD_GUARD], 3, (int)guard);
    execute(ledger, about_file(ledger, ADD_GUARD, file));
    return is_sound(ledger, error);
}

bool rt_ledger_find_guard(RtLedger *ledger, const struct stat *file, RtGuard *guard, GError **error)
{
    *guard = (RtGuard)execute(ledger, about_file(ledger, GET_GUARD, file));
    return is_sound(ledger, error);
}

bool rt_ledger_add_record(RtLedger *ledger, const char *const *cells, size_t cell_count,
                          const char *input, GError **error)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    for (size_t i = 0; i < cell_count; i++) {
        g_string_append_c(packed, cells[i] ? MARK_TEXT : MARK_NULL);
        g_string_append(packed, cells[i] ? cells[i] : "");
        g_string_append_c(packed, '\0');
    }
    sqlite3_stmt *statement = ledger->statements[ADD_RECORD];
    sqlite3_bind_blob64(statement, 1, packed->str, packed->len, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, input, -1, SQLITE_STATIC);
    execute(ledger, statement);
    return is_sound(ledger, error);
}

bool rt_ledger_list(RtLedger *ledger, RtRecordVisitor visit, void *data, GError **error)
{
    sqlite3_stmt *statement = ledger->statements[GET_RECORDS];
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    bool goes_on = true;
    while (goes_on && step(ledger, statement)) {
        const char *packed = sqlite3_column_blob(statement, 0);
        size_t size = (size_t)sqlite3_column_bytes(statement, 0);
        g_ptr_array_set_size(cells, 0);
        for (size_t at = 0; at < size; at += strlen(packed + at) + 1)
            g_ptr_array_add(cells, packed[at] == MARK_TEXT ? (char *)packed + at + 1 : NULL);
        goes_on = visit(data, (const char *const *)cells->pdata,
                        (const char *)sqlite3_column_text(statement, 1));
    }
    sqlite3_reset(statement);
    return goes_on && is_sound(ledger, error);
}

void rt_ledger_settle(RtLedger *ledger, bool keep)
{
    const char *sql = keep ? "DELETE FROM records; COMMIT; BEGIN" : "ROLLBACK; BEGIN";
    if (ledger->failure == SQLITE_OK)
        ledger->failure = sqlite3_exec(ledger->database, sql, NULL, NULL, NULL);
}
