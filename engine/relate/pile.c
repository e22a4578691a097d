/* Items go to a spool. If they came in order, that is all; if not, SQLite sorts the spool, which it
 * sees as a table. In the spool, each item follows its size. An item is the key, the bytes, and the
 * key's size, so that sorting whole items sorts their keys. */
#include "relate/pile.h"

#include "base/scratch.h"
#include "base/spool.h"

enum { READ_AHEAD = 256 * 1024, SORT_MEMORY = 4 << 20, SORT_PAGE = 16 * 1024 };

typedef uint16_t KeySize;

struct RtPile {
    const char *folder;
    RtSpool *spool;
    GString *last_key;
    bool in_order;

    uint64_t spool_read;
    GString *buffer;
    size_t buffer_read;
    RtCell item;     /* the one read last; NULL at the end */
    GError *failure; /* of a read that SQLite asked for */

    RtScratch *scratch;
    sqlite3_stmt *sorted;
    GString *result;
};

RtPile *rt_pile_new(const char *scratch_folder)
{
    RtPile *pile = g_new(RtPile, 1);
    *pile = (RtPile){
        .folder = scratch_folder,
        .spool = rt_spool_new(scratch_folder),
        .last_key = g_string_new(NULL),
        .in_order = true,
        .buffer = g_string_new(NULL),
        .result = g_string_new(NULL),
    };
    return pile;
}

void rt_pile_free(RtPile *pile)
{
    rt_scratch_free(pile->scratch);
    rt_spool_free(pile->spool);
    g_string_free(pile->buffer, TRUE);
    g_string_free(pile->last_key, TRUE);
    g_string_free(pile->result, TRUE);
    g_clear_error(&pile->failure);
    g_free(pile);
}

bool rt_pile_add(RtPile *pile, RtCell key, RtCell bytes, GError **error)
{
    if (pile->in_order) {
        GString *last = pile->last_key;
        pile->in_order = memcmp(last->str, key.text, MIN(last->len, key.size)) <= 0;
        memcpy(g_string_set_size(last, key.size)->str, key.text, key.size);
    }
    KeySize key_size = (KeySize)key.size;
    size_t size = key.size + bytes.size + sizeof key_size;
    return rt_spool_write(pile->spool, &size, sizeof size, error) &&
           rt_spool_write(pile->spool, key.text, key.size, error) &&
           rt_spool_write(pile->spool, bytes.text, bytes.size, error) &&
           rt_spool_write(pile->spool, &key_size, sizeof key_size, error);
}

/* The spool's next bytes, which it has; NULL if they cannot be read. */
static const char *take_bytes(RtPile *pile, size_t size, GError **error)
{
    GString *buffer = pile->buffer;
    size_t unread = buffer->len - pile->buffer_read;
    if (unread < size) {
        size_t more = MIN(MAX(size, READ_AHEAD), rt_spool_size(pile->spool) - pile->spool_read);
        g_string_erase(buffer, 0, (gssize)pile->buffer_read);
        g_string_truncate(g_string_set_size(buffer, unread + more + RT_SLACK), unread + more);
        pile->buffer_read = 0;
        if (!rt_spool_read(pile->spool, pile->spool_read, buffer->str + unread, more, error))
            return NULL;
        pile->spool_read += more;
    }
    pile->buffer_read += size;
    return buffer->str + pile->buffer_read - size;
}

static bool read_item(RtPile *pile, GError **error)
{
    pile->item = RT_NULL;
    if (pile->buffer_read == pile->buffer->len && pile->spool_read == rt_spool_size(pile->spool))
        return true;
    const char *size = take_bytes(pile, sizeof pile->item.size, error);
    if (!size)
        return false;
    memcpy(&pile->item.size, size, sizeof pile->item.size);
    pile->item.text = take_bytes(pile, pile->item.size, error);
    return pile->item.text != NULL;
}

/* The spool as a table, which can be read once. */

typedef struct {
    sqlite3_vtab base;
    RtPile *pile;
} Table;

static RtPile *pile_of(const sqlite3_vtab_cursor *cursor)
{
    return ((Table *)cursor->pVtab)->pile;
}

static int connect_table(sqlite3 *database, void *pile, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED const char *const *arguments, sqlite3_vtab **made,
                         G_GNUC_UNUSED char **message)
{
    int code = sqlite3_declare_vtab(database, "CREATE TABLE pile(item)");
    if (code == SQLITE_OK)
        *made = g_memdup2(&(Table){.pile = pile}, sizeof(Table));
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static int plan_scan(G_GNUC_UNUSED sqlite3_vtab *table, G_GNUC_UNUSED sqlite3_index_info *plan)
{
    return SQLITE_OK;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = g_new0(sqlite3_vtab_cursor, 1);
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    RtPile *pile = pile_of(cursor);
    return read_item(pile, &pile->failure) ? SQLITE_OK : SQLITE_IOERR;
}

static int start_scan(sqlite3_vtab_cursor *cursor, G_GNUC_UNUSED int plan,
                      G_GNUC_UNUSED const char *plan_text, G_GNUC_UNUSED int count,
                      G_GNUC_UNUSED sqlite3_value **values)
{
    return advance(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return pile_of(cursor)->item.text == NULL;
}

/* Text sorts byte by byte just as a blob does, and SQLite has a faster way for it. */
static int give_item(sqlite3_vtab_cursor *cursor, sqlite3_context *call, G_GNUC_UNUSED int column)
{
    RtCell item = pile_of(cursor)->item;
    sqlite3_result_text64(call, item.text, item.size, SQLITE_STATIC, SQLITE_UTF8);
    return SQLITE_OK;
}

static bool start_sort(RtPile *pile, GError **error)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan_scan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = give_item,
    };
    pile->scratch = rt_scratch_new(pile->folder, SORT_MEMORY, SORT_PAGE, error);
    if (!pile->scratch)
        return false;
    sqlite3_create_module(rt_scratch_database(pile->scratch), "pile", &module, pile);
    pile->sorted = rt_scratch_prepare(pile->scratch, "SELECT item FROM pile ORDER BY item", error);
    return pile->sorted != NULL;
}

static bool read_sorted(RtPile *pile, GError **error)
{
    bool is_first = !pile->sorted;
    if (is_first && !start_sort(pile, error))
        return false;
    int code = sqlite3_step(pile->sorted);
    if (pile->failure) {
        g_propagate_error(error, g_steal_pointer(&pile->failure));
        return false;
    }
    if (is_first)
        rt_spool_reset(pile->spool); /* that step has read it all; the writer may need the room */
    const char *bytes = code == SQLITE_ROW ? sqlite3_column_blob(pile->sorted, 0) : NULL;
    pile->item = RT_NULL;
    if (!bytes)
        return code == SQLITE_DONE || rt_scratch_fail(pile->scratch, error);
    size_t size = (size_t)sqlite3_column_bytes(pile->sorted, 0);
    memcpy(g_string_set_size(pile->result, size + RT_SLACK)->str, bytes, size);
    pile->item = (RtCell){pile->result->str, size};
    return true;
}

bool rt_pile_next(RtPile *pile, const char **bytes, GError **error)
{
    if (!(pile->in_order ? read_item(pile, error) : read_sorted(pile, error)))
        return false;
    *bytes = pile->item.text;
    if (*bytes) {
        KeySize key_size;
        memcpy(&key_size, *bytes + pile->item.size - sizeof key_size, sizeof key_size);
        *bytes += key_size;
    }
    return true;
}
