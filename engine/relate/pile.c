/* Items go to a plain file. If they came in order, that is all; if not, SQLite sorts that file,
 * which it sees as a table. In the file, each item follows its size. An item is the key, the
 * bytes, and the key's size, so that sorting whole items sorts their keys. */
#include "relate/pile.h"

#include "base/file.h"
#include "base/scratch.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER = 256 * 1024, SORT_MEMORY = 8 << 20, SORT_PAGE = 32 * 1024 };

typedef uint32_t ItemSize;
typedef uint16_t KeySize;

struct RtPile {
    const char *folder;
    int fd; /* -1 while all fits the buffer */
    off_t file_size;
    GString *buffer;
    GString *last_key;
    bool in_order;

    bool reading;
    off_t file_read;
    size_t buffer_read;
    RtCell item; /* the one read last from the file; NULL at the end */
    int failure; /* errno */

    RtScratch *scratch;
    sqlite3_stmt *sorted;
    GString *result;
};

RtPile *rt_pile_new(const char *scratch_folder)
{
    RtPile *pile = g_new(RtPile, 1);
    *pile = (RtPile){
        .folder = scratch_folder,
        .fd = -1,
        .buffer = g_string_new(NULL),
        .last_key = g_string_new(NULL),
        .in_order = true,
        .result = g_string_new(NULL),
    };
    return pile;
}

void rt_pile_free(RtPile *pile)
{
    rt_scratch_free(pile->scratch);
    if (pile->fd >= 0)
        close(pile->fd);
    g_string_free(pile->buffer, TRUE);
    g_string_free(pile->last_key, TRUE);
    g_string_free(pile->result, TRUE);
    g_free(pile);
}

static bool flush(RtPile *pile, GError **error)
{
    if (pile->fd < 0)
        pile->fd = rt_scratch_file(pile->folder);
    if (pile->fd < 0 || !rt_write_all(pile->fd, pile->buffer->str, pile->buffer->len))
        return rt_scratch_fail_errno(pile->folder, error);
    pile->file_size += (off_t)pile->buffer->len;
    g_string_truncate(pile->buffer, 0);
    return true;
}

bool rt_pile_add(RtPile *pile, RtCell key, RtCell bytes, GError **error)
{
    if (pile->in_order) {
        GString *last = pile->last_key;
        pile->in_order = memcmp(last->str, key.text, MIN(last->len, key.size)) <= 0;
        memcpy(g_string_set_size(last, key.size)->str, key.text, key.size);
    }
    if (bytes.size > G_MAXINT32) {
        errno = EOVERFLOW;
        return rt_scratch_fail_errno(pile->folder, error);
    }
    KeySize key_size = (KeySize)key.size;
    ItemSize size = (ItemSize)(key.size + bytes.size + sizeof key_size);
    size_t start = pile->buffer->len;
    char *at = g_string_set_size(pile->buffer, start + sizeof size + size)->str + start;
    at = mempcpy(at, &size, sizeof size);
    at = mempcpy(mempcpy(at, key.text, key.size), bytes.text, bytes.size);
    memcpy(at, &key_size, sizeof key_size);
    return pile->buffer->len < BUFFER || flush(pile, error);
}

static void leave_slack(GString *buffer)
{
    size_t size = buffer->len;
    g_string_truncate(g_string_set_size(buffer, size + RT_SLACK), size);
}

/* Has `size` unread bytes in the buffer, or all that are left. */
static bool fill(RtPile *pile, size_t size)
{
    GString *buffer = pile->buffer;
    size_t unread = buffer->len - pile->buffer_read;
    if (unread >= size)
        return true;
    size_t more = MIN(MAX(size, BUFFER), (size_t)(pile->file_size - pile->file_read));
    g_string_erase(buffer, 0, (gssize)pile->buffer_read);
    leave_slack(g_string_set_size(buffer, unread + more));
    pile->buffer_read = 0;
    if (!rt_pread_all(pile->fd, buffer->str + unread, more, pile->file_read))
        pile->failure = errno;
    pile->file_read += (off_t)more;
    return pile->failure == 0;
}

static bool read_item(RtPile *pile)
{
    ItemSize size;
    pile->item = RT_NULL;
    if (!fill(pile, sizeof size))
        return false;
    if (pile->buffer_read == pile->buffer->len)
        return true;
    memcpy(&size, pile->buffer->str + pile->buffer_read, sizeof size);
    pile->buffer_read += sizeof size;
    if (!fill(pile, size))
        return false;
    pile->item = (RtCell){pile->buffer->str + pile->buffer_read, size};
    pile->buffer_read += size;
    return true;
}

/* The file as a table, which can be read once. */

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
    return read_item(pile_of(cursor)) ? SQLITE_OK : SQLITE_IOERR;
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

static bool start_reading(RtPile *pile, GError **error)
{
    pile->reading = true;
    leave_slack(pile->buffer);
    return (pile->fd < 0 || flush(pile, error)) && (pile->in_order || start_sort(pile, error));
}

static bool next_sorted(RtPile *pile, RtCell *item)
{
    int code = sqlite3_step(pile->sorted);
    const char *bytes = code == SQLITE_ROW ? sqlite3_column_blob(pile->sorted, 0) : NULL;
    *item = RT_NULL;
    if (!bytes)
        return code == SQLITE_DONE;
    size_t size = (size_t)sqlite3_column_bytes(pile->sorted, 0);
    *item =
        (RtCell){memcpy(g_string_set_size(pile->result, size + RT_SLACK)->str, bytes, size), size};
    return true;
}

bool rt_pile_next(RtPile *pile, const char **bytes, GError **error)
{
    if (!pile->reading && !start_reading(pile, error))
        return false;
    RtCell item = RT_NULL;
    if (!(pile->in_order ? read_item(pile) : next_sorted(pile, &item))) {
        errno = pile->failure;
        return pile->failure != 0 ? rt_scratch_fail_errno(pile->folder, error)
                                  : rt_scratch_fail(pile->scratch, error);
    }
    if (pile->in_order)
        item = pile->item;
    KeySize key_size = 0;
    if (item.text)
        memcpy(&key_size, item.text + item.size - sizeof key_size, sizeof key_size);
    *bytes = item.text ? item.text + key_size : NULL;
    return true;
}
