#include "store/output.h"

#include "base/error.h"
#include "base/file.h"
#include "store/damage.h"
#include "store/outgoing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static int give_back(Store *store, RtDb *db, int result)
{
    return store_give_back(store, db, NULL) ? result : EIO;
}

static int describe(RtDb *db, int64_t id, Entry *entry, char **path)
{
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT " ENTRY_COLUMNS ", folder, name FROM document WHERE id = ?", "i", id);
    if (!rt_db_next(db, rows))
        return ENOENT;
    *entry = document_entry(rows);
    if (path)
        *path = path_join(rt_db_text(rows, AFTER_ENTRY), rt_db_text(rows, AFTER_ENTRY + 1));
    return 0;
}

int output_describe(Store *store, int64_t id, Entry *entry, char **path)
{
    if (id == OUTPUT_TOP) {
        *entry = (Entry){.is_folder = true};
        if (path)
            *path = g_strdup("");
        return 0;
    }
    RtDb *db = store_borrow(store);
    return give_back(store, db, describe(db, id, entry, path));
}

int output_find(Store *store, const char *path, Entry *entry)
{
    RtDb *db = store_borrow(store);
    return give_back(store, db, document_find(db, path, entry));
}

static int open_document(Store *store, RtDb *db, int64_t id, Document *document)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT body, size, tail FROM document WHERE id = ?", "i", id);
    if (!rt_db_next(db, rows))
        return ENOENT;
    document->body = rt_db_int(rows, 0);
    int fd = document->body ? store_open_body(store, document->body, O_RDONLY) : -1;
    int failure = document->body && fd < 0 ? errno : 0;
    if (failure && failure != ENOENT)
        return failure;
    const void *tail = sqlite3_column_blob(rows, 2);
    size_t tail_size = sqlite3_column_bytes(rows, 2);
    document->content = rt_spool_of(fd, rt_db_int(rows, 1) - tail_size, tail, tail_size);
    document->has_hash = document_find_hash(db, id, &document->hash);
    return 0;
}

int output_open(Store *store, int64_t id, Document *document)
{
    *document = (Document){0};
    RtDb *db = store_borrow(store);
    int failure = give_back(store, db, open_document(store, db, id, document));
    /* A commit may have just removed it with its body. If not, the body is lost; the document can
     * then still be deleted, though not read. */
    if (!failure && document->body && document->content->fd < 0)
        failure = output_describe(store, id, &(Entry){0}, NULL);
    if (failure)
        g_clear_pointer(&document->content, rt_spool_free);
    return failure;
}

static bool compare(Store *store, const Document *document, bool *is_same)
{
    RtSpool *content = document->content;
    const GString *tail = content->tail;
    RecentBodies *recent = store_recent_bodies(store);
    if (!document->body)
        return damage_compare(content, document->hash, is_same);
    if ((*is_same =
             recent_bodies_have(recent, document->body, document->hash, tail->str, tail->len)))
        return true;
    recent_bodies_begin(recent, document->body, true);
    bool was_read = damage_compare(content, document->hash, is_same);
    if (*is_same)
        recent_bodies_note(recent, document->body, document->hash, tail->str, tail->len);
    else
        recent_bodies_begin(recent, document->body, false);
    return was_read;
}

bool output_verify(Store *store, const Document *document, const char *path, GError **error)
{
    RtSpool *content = document->content;
    bool is_lost = document->body && content->fd < 0, is_same = false;
    struct stat body = {0};
    if (!is_lost && !document->has_hash)
        is_same = !document->body ||
                  (fstat(content->fd, &body) == 0 && (uint64_t)body.st_size >= content->file_size);
    else if (!is_lost && !compare(store, document, &is_same))
        return rt_fail_errno(error, "cannot read %s/bodies/%" PRId64, store_path(store),
                             document->body);
    if (is_same)
        return true;
    g_autofree char *file = document->body ? g_strdup_printf("bodies/%" PRId64, document->body)
                                           : g_strdup("catalogue.db");
    bool is_beside = is_beside_output(path);
    g_autofree char *fault = g_strdup_printf(
        "%s the bytes of %s%s", is_lost ? "is missing, with" : "no longer holds",
        is_beside ? "" : "output/", path + (is_beside ? strlen(BESIDE_OUTPUT "/") : 0));
    return damage_report(
        error, store_path(store), file, fault,
        "restore it from a backup, or delete the document and send its rows again");
}

static bool write_content(RtSpool *content, const char *file)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    char piece[128 << 10];
    bool is_written = fd >= 0;
    for (uint64_t at = 0; is_written && at < rt_spool_size(content); at += sizeof piece) {
        size_t size = MIN(sizeof piece, rt_spool_size(content) - at);
        is_written = rt_spool_read(content, at, piece, size, NULL) && rt_write_all(fd, piece, size);
    }
    return (fd < 0 || close(fd) == 0) && is_written;
}

bool output_export(Store *store, int64_t id, const char *path, const char *file, GError **error)
{
    Document document;
    g_autofree char *shown = rt_printable(path, strlen(path));
    if ((errno = output_open(store, id, &document)) != 0)
        return rt_fail_errno(error, "cannot read %s", shown);
    g_autoptr(RtSpool) content = document.content;
    return output_verify(store, &document, path, error) &&
           (write_content(content, file) ||
            rt_fail_errno(error, "cannot write a copy of %s", shown));
}

static void list(RtDb *db, const char *folder, Listing *listing)
{
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT " ENTRY_COLUMNS ", name FROM document WHERE folder = ?", "t", folder);
    while (rt_db_next(db, rows)) {
        Entry entry = document_entry(rows);
        listing_add(listing, &entry, rt_db_text(rows, AFTER_ENTRY));
    }
}

int output_list(Store *store, const char *folder, Listing **listing)
{
    *listing = listing_new();
    RtDb *db = store_borrow(store);
    list(db, folder, *listing);
    int result = give_back(store, db, 0);
    if (result)
        g_clear_pointer(listing, listing_free);
    return result;
}

bool output_has_entries(Store *store, const char *folder)
{
    RtDb *db = store_borrow(store);
    bool has_entries = rt_db_number(db, "SELECT 1 FROM document WHERE folder = ?", "t", folder);
    return store_give_back(store, db, NULL) && has_entries;
}

Listing *listing_new(void)
{
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){g_array_new(false, false, sizeof(Listed)), g_string_chunk_new(4096)};
    return listing;
}

void listing_add(Listing *listing, const Entry *entry, const char *name)
{
    Listed listed = {*entry, g_string_chunk_insert(listing->names, name)};
    g_array_append_val(listing->entries, listed);
}

void listing_free(Listing *listing)
{
    g_array_unref(listing->entries);
    g_string_chunk_free(listing->names);
    g_free(listing);
}

static int check_folder(RtDb *db, const char *path)
{
    Entry entry = {.is_folder = true};
    return *path && (document_find(db, path, &entry) || !entry.is_folder) ? ENOENT : 0;
}

static int rename_document(Store *store, RtDb *db, int64_t id, const Take *take)
{
    g_autofree char *folder = path_folder(take->new_path);
    Entry target;
    if (document_find(db, take->new_path, &target) == 0) {
        if (!take->may_replace || target.is_folder)
            return take->may_replace ? EISDIR : EEXIST;
        outgoing_end(db, target.id, "overwritten", take->user, take->path);
        document_delete(store, db, target.id, take->new_path);
    }
    XXH128_hash_t hash;
    if (document_find_hash(db, id, &hash))
        document_keep_hash(db, id, hash);
    document_detach(db, id, take->path);
    rt_db_run(db, "UPDATE document SET folder = ?, name = ?, batch = 0 WHERE id = ?", "tti", folder,
              path_name(take->new_path), id);
    return check_folder(db, folder);
}

static int take_document(Store *store, RtDb *db, void *data)
{
    const Take *take = data;
    Entry entry;
    if (document_find(db, take->path, &entry))
        return ENOENT;
    if (entry.is_folder)
        return EPERM;
    if (take->only_id && take->only_id != entry.id)
        return EBUSY;
    outgoing_end(db, entry.id, is_beside_output(take->path) ? "deleted" : "taken", take->user,
                 take->new_path);
    if (take->new_path)
        return rename_document(store, db, entry.id, take);
    document_delete(store, db, entry.id, take->path);
    return 0;
}

int output_take(Store *store, const Take *take, GError **error)
{
    return store_change(store, take_document, (void *)take, error);
}

static int make_folder(Store *store, RtDb *db, void *path)
{
    g_autofree char *parent = path_folder(path);
    Entry entry;
    if (document_find(db, path, &entry) == 0)
        return EEXIST;
    rt_db_run(db, "INSERT INTO document(id, folder, name, is_folder) VALUES(?, ?, ?, true)", "itt",
              store_next_id(store), parent, path_name(path));
    return check_folder(db, parent);
}

int output_make_folder(Store *store, const char *path, GError **error)
{
    return store_change(store, make_folder, (void *)path, error);
}

static int remove_empty_folder(G_GNUC_UNUSED Store *store, RtDb *db, void *path)
{
    Entry entry;
    if (document_find(db, path, &entry))
        return ENOENT;
    if (!entry.is_folder)
        return ENOTDIR;
    if (rt_db_number(db, "SELECT 1 FROM document WHERE folder = ?", "t", path))
        return ENOTEMPTY;
    rt_db_run(db, "DELETE FROM document WHERE id = ?", "i", entry.id);
    return 0;
}

int output_remove_folder(Store *store, const char *path, GError **error)
{
    return store_change(store, remove_empty_folder, (void *)path, error);
}
