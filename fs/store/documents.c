#include "store/documents.h"

#include "store/record.h"

#include <errno.h>

Entry document_entry(RtDbRows *rows)
{
    return (Entry){rt_db_int(rows, 0), rt_db_int(rows, 1), rt_db_int(rows, 2), rt_db_int(rows, 3),
                   rt_db_int(rows, 4)};
}

int document_find(RtDb *db, const char *path, Entry *entry)
{
    g_autofree char *folder = path_folder(path);
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT " ENTRY_COLUMNS " FROM document WHERE folder = ? AND name = ?",
                    "tt", folder, path_name(path));
    if (!rt_db_next(db, rows))
        return ENOENT;
    *entry = document_entry(rows);
    return 0;
}

/* A document's hash is in its record, until a rename cuts it loose from that. */
bool document_find_hash(RtDb *db, int64_t id, XXH128_hash_t *hash)
{
    g_autoptr(RtDbRows) record = rt_db_query(
        db, "SELECT cells FROM document JOIN record USING (batch, position) WHERE id = ?", "i", id);
    if (rt_db_next(db, record)) {
        g_autoptr(GArray) cells = cells_new();
        const char *bytes = sqlite3_column_blob(record, 0);
        unpack_cells((Packed){bytes, sqlite3_column_bytes(record, 0)}, false, cells);
        *hash = (XXH128_hash_t){0};
        for (size_t i = 0; i < cells->len; i++) {
            const Cell *cell = &g_array_index(cells, Cell, i);
            if (cell->kind == CELL_DOCUMENT && cell->id == id)
                *hash = (XXH128_hash_t){cell->hash[0], cell->hash[1]};
        }
        return true;
    }
    g_autoptr(RtDbRows) renamed =
        rt_db_query(db, "SELECT hash_low, hash_high FROM renamed WHERE id = ?", "i", id);
    if (!rt_db_next(db, renamed))
        return false;
    *hash = (XXH128_hash_t){rt_db_int(renamed, 0), rt_db_int(renamed, 1)};
    return true;
}

/* Cuts a document loose from the run that made it. A record whose documents are all gone is still
 * needed while an append may make it again: it shows what must not come back. */
void document_detach(RtDb *db, int64_t id, const char *path)
{
    int64_t batch = rt_db_number(db, "SELECT batch FROM document WHERE id = ?", "i", id);
    int64_t position = rt_db_number(db, "SELECT position FROM document WHERE id = ?", "i", id);
    if (!batch)
        return;
    rt_db_run(db, "INSERT OR IGNORE INTO taken SELECT ?, input FROM batch WHERE id = ?", "ti", path,
              batch);
    rt_db_run(db, "UPDATE record SET present = present - 1 WHERE batch = ? AND position = ?", "ii",
              batch, position);
    if (rt_db_number(db, "SELECT 1 FROM history WHERE batch = ?", "i", batch))
        return;
    rt_db_run(db, "DELETE FROM record WHERE batch = ? AND position = ? AND present = 0", "ii",
              batch, position);
    rt_db_run(
        db,
        "DELETE FROM batch WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM record WHERE batch = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM reject WHERE input = batch.input AND batch = ?1)",
        "i", batch);
}

void document_delete(Store *store, RtDb *db, int64_t id, const char *path)
{
    document_detach(db, id, path);
    int64_t body = rt_db_number(db, "SELECT body FROM document WHERE id = ?", "i", id);
    if (body)
        store_release_body(store, body);
    rt_db_run(db, "DELETE FROM document WHERE id = ?", "i", id);
    rt_db_run(db, "DELETE FROM renamed WHERE id = ?", "i", id);
}

bool document_make_folders(Store *store, RtDb *db, const char *path, mode_t mode)
{
    g_autofree char *folder = path_folder(path);
    Entry entry;
    if (!*folder || document_find(db, folder, &entry) == 0)
        return !*folder || entry.is_folder;
    g_autofree char *parent = path_folder(folder);
    if (!document_make_folders(store, db, folder, mode))
        return false;
    rt_db_run(db,
              "INSERT INTO document(id, folder, name, is_folder, mode) VALUES(?, ?, ?, true, ?)",
              "itti", store_next_id(store), parent, path_name(folder), (int64_t)mode);
    return true;
}

void document_prune_folders(RtDb *db, const char *folder)
{
    g_autofree char *parent = path_folder(folder);
    if (!*folder || g_str_equal(parent, BESIDE_OUTPUT) ||
        rt_db_number(db, "SELECT 1 FROM document WHERE folder = ?", "t", folder))
        return;
    rt_db_run(db, "DELETE FROM document WHERE folder = ? AND name = ? AND is_folder", "tt", parent,
              path_name(folder));
    document_prune_folders(db, parent);
}

void document_keep_hash(RtDb *db, int64_t id, XXH128_hash_t hash)
{
    rt_db_run(db, "REPLACE INTO renamed VALUES(?, ?, ?)", "iii", id, hash.low64, hash.high64);
}

int64_t document_copy(Store *store, RtDb *db, int64_t id, const char *path, mode_t mode)
{
    int64_t copy = store_next_id(store);
    g_autofree char *folder = path_folder(path);
    rt_db_run(db,
              "INSERT INTO document SELECT ?, ?, ?, false, made, size, 0, 0, body, tail, ?"
              " FROM document WHERE id = ?",
              "ittii", copy, folder, path_name(path), (int64_t)mode, id);
    XXH128_hash_t hash;
    if (document_find_hash(db, id, &hash))
        document_keep_hash(db, copy, hash);
    return copy;
}
