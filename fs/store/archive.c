#include "store/archive.h"

#include "base/error.h"
#include "base/file.h"
#include "store/runs.h"

#include <inttypes.h>
#include <unistd.h>

/* An input may have been private, and has rows that no document shows. */
enum { FOLDER_MODE = 0755, INPUT_MODE = 0400, DOCUMENT_MODE = 0444 };
enum { PIECE_SIZE = 256 << 10, EXPIRED_AT_ONCE = 200 };

/* "0" follows "/". */
#define IS_ARCHIVED "folder > '" ARCHIVE_FOLDER "/' AND folder < '" ARCHIVE_FOLDER "0'"

typedef struct {
    const char *name;
    int64_t body;
    uint64_t size;
    XXH128_hash_t hash;
} Input;

GArray *archive_inputs_new(void)
{
    return g_array_new(false, false, sizeof(Input));
}

static bool copy_range(const Source *source, uint64_t from, int to, XXH128_hash_t *hash)
{
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    char piece[PIECE_SIZE];
    bool copied = true;
    for (uint64_t at = from; copied && at < source->length; at += sizeof piece) {
        size_t size = MIN(sizeof piece, source->length - at);
        copied = rt_pread_all(source->fd, piece, size, (off_t)at) && rt_write_all(to, piece, size);
        if (copied)
            XXH3_128bits_update(state, piece, size);
    }
    *hash = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    return copied;
}

bool archive_stage_input(Source *source, GArray *inputs, GError **error)
{
    const History *history = source->history;
    uint64_t from = source->generation == history->generation ? history->length : 0;
    if (from >= source->length)
        return true;
    if (!source_wake(source, error))
        return false;
    Input input = {history->name, .size = source->length - from};
    int body = store_create_body(source->store, &input.body);
    bool staged = (body >= 0 && copy_range(source, from, body, &input.hash) &&
                   fdatasync(body) == 0 && store_sync_body_names(source->store)) ||
                  rt_fail_errno(error, "cannot write to the store %s", store_path(source->store));
    g_array_append_val(inputs, input);
    if (body >= 0)
        close(body);
    return staged;
}

void archive_discard(Store *store, const GArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++)
        store_remove_body(store, g_array_index(inputs, Input, i).body);
}

static char *place_for(RtDb *db, int64_t run, const char *side, const char *path)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT date(finished, 'unixepoch') FROM run WHERE id = ?", "i", run);
    return g_strdup_printf(ARCHIVE_FOLDER "/%s/%" PRId64 "/%s/%s",
                           rt_db_next(db, rows) ? rt_db_text(rows, 0) : "", run, side, path);
}

static void put_input(Store *store, RtDb *db, int64_t run, const Input *input)
{
    g_autofree char *place = place_for(db, run, "input", input->name);
    g_autofree char *folder = path_folder(place);
    document_make_folders(store, db, place, FOLDER_MODE);
    int64_t id = store_next_id(store);
    rt_db_run(db, "INSERT INTO document VALUES(?, ?, ?, false, ?, ?, 0, 0, ?, x'', ?)", "ittiiii",
              id, folder, path_name(place), g_get_real_time(), input->size, input->body,
              (int64_t)INPUT_MODE);
    document_keep_hash(db, id, input->hash);
}

/* Returns the id of the run's next document, or 0. Free `path`. */
static int64_t next_document(RtDb *db, int64_t after, int64_t last, char **path)
{
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT id, folder, name FROM document WHERE id > ? AND id < ? AND NOT is_folder", "ii",
        after, last);
    if (!rt_db_next(db, rows))
        return 0;
    *path = path_join(rt_db_text(rows, 1), rt_db_text(rows, 2));
    return rt_db_int(rows, 0);
}

void archive_put(Store *store, RtDb *db, int64_t run, const GArray *inputs)
{
    int64_t last = store_next_id(store);
    char *path;
    for (int64_t id = run; (id = next_document(db, id, last, &path)); g_free(path)) {
        g_autofree char *place = place_for(db, run, "output", path);
        document_make_folders(store, db, place, FOLDER_MODE);
        document_copy(store, db, id, place, DOCUMENT_MODE);
    }
    for (guint i = 0; i < inputs->len; i++)
        put_input(store, db, run, &g_array_index(inputs, Input, i));
}

int64_t archive_find(RtDb *db, int64_t run, const char *path)
{
    g_autofree char *place = place_for(db, run, "output", path);
    Entry entry;
    return document_find(db, place, &entry) == 0 && !entry.is_folder ? entry.id : 0;
}

/* Returns the id of one that has expired, or 0. Free `path`. */
static int64_t find_expired(RtDb *db, int64_t before, char **path)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT id, folder, name FROM document WHERE " IS_ARCHIVED " AND made < ?",
                    "i", before);
    if (!rt_db_next(db, rows))
        return 0;
    *path = path_join(rt_db_text(rows, 1), rt_db_text(rows, 2));
    return rt_db_int(rows, 0);
}

static int expire_some(Store *store, RtDb *db, void *before)
{
    char *path;
    int64_t id;
    for (int i = 0; i < EXPIRED_AT_ONCE && (id = find_expired(db, *(int64_t *)before, &path));
         i++) {
        g_autofree char *folder = path_folder(path);
        document_delete(store, db, id, path);
        document_prune_folders(db, folder);
        g_free(path);
    }
    return 0;
}

bool archive_expire(Store *store, int64_t before, GError **error)
{
    for (bool has_removed = false;; has_removed = true) {
        RtDb *db = store_borrow(store);
        g_autofree char *path = NULL;
        bool has_more = find_expired(db, before, &path);
        if (!store_give_back(store, db, error) || !has_more ||
            store_change(store, expire_some, &before, error) != 0)
            return has_removed;
    }
}
