#include "store/publication.h"

#include "store/archive.h"
#include "store/naming.h"
#include "store/outgoing.h"

#include <errno.h>
#include <unistd.h>

struct Publication {
    Store *store;
    RtDb *db; /* NULL once it has ended */
    Terms terms;
    Naming *naming;
    int64_t now;
    int64_t run; /* the ids of its documents are higher */
    GString *packed;
    /* The earlier version of the record in hand. */
    GBytes *earlier_bytes;
    GArray *earlier;
};

static bool revises(const Publication *publication)
{
    return publication->terms.mode == PUBLISH_OVER || publication->terms.mode == PUBLISH_ONWARD;
}

static Packed column_packed(RtDbRows *rows, int column)
{
    const char *bytes = sqlite3_column_blob(rows, column);
    return (Packed){bytes, sqlite3_column_bytes(rows, column)};
}

/* Returns false if the document was taken. */
static bool remove_document(Publication *publication, const Cell *cell)
{
    g_autoptr(RtDbRows) rows = rt_db_query(
        publication->db, "SELECT body FROM document WHERE id = ? AND batch > 0", "i", cell->id);
    if (!rt_db_next(publication->db, rows))
        return false;
    if (rt_db_int(rows, 0))
        store_release_body(publication->store, rt_db_int(rows, 0));
    outgoing_end(publication->db, cell->id, "replaced", getuid(), NULL);
    rt_db_run(publication->db, "DELETE FROM document WHERE id = ?", "i", cell->id);
    naming_vacate(publication->naming, cell->text);
    return true;
}

/* Removes a batch's records from a position on. Returns false if a document of theirs was taken. */
static bool remove_records(Publication *publication, int64_t batch, int64_t first)
{
    RtDb *db = publication->db;
    bool untaken = true;
    g_autoptr(GArray) cells = cells_new();
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT cells FROM record WHERE batch = ? AND position >= ?", "ii", batch, first);
    while (rt_db_next(db, rows)) {
        unpack_cells(column_packed(rows, 0), false, cells);
        for (size_t i = 0; i < cells->len; i++) {
            const Cell *cell = &g_array_index(cells, Cell, i);
            if (cell->kind == CELL_DOCUMENT && !remove_document(publication, cell))
                untaken = false;
        }
    }
    rt_db_run(db, "DELETE FROM record WHERE batch = ? AND position >= ?", "ii", batch, first);
    return untaken;
}

static void remove_earlier_runs(Publication *publication)
{
    RtDb *db = publication->db;
    const char *input = publication->terms.input;
    g_autoptr(RtDbRows) rows = rt_db_query(db, "SELECT id FROM batch WHERE input = ?", "t", input);
    while (rt_db_next(db, rows))
        remove_records(publication, rt_db_int(rows, 0), INDEX_POSITION);
    rt_db_run(db, "DELETE FROM batch WHERE input = ?", "t", input);
    rt_db_run(db, "DELETE FROM taken WHERE input = ?", "t", input);
    rt_db_run(db, "DELETE FROM reject WHERE input = ?", "t", input);
}

static void add_batch(Publication *publication)
{
    Terms *terms = &publication->terms;
    GString *columns = g_string_truncate(publication->packed, 0);
    for (const char *const *column = terms->job->record_columns; *column; column++)
        pack_text(columns, *column);
    terms->batch = store_next_id(publication->store);
    rt_db_run(publication->db, "INSERT INTO batch VALUES(?, ?, ?)", "itx", terms->batch,
              terms->input, columns->str, columns->len);
}

Publication *publication_begin(Store *store, const Terms *terms)
{
    RtDb *db = store_begin(store);
    Publication *publication = g_new(Publication, 1);
    *publication = (Publication){
        .store = store,
        .db = db,
        .terms = *terms,
        .naming = naming_new(store, db, terms->input, terms->job->keeps_previous),
        .now = g_get_real_time(),
        .run = store_next_id(store),
        .packed = g_string_new(""),
        .earlier = cells_new(),
    };
    /* The rejects of a run that failed have no batch, and last until the next run. */
    rt_db_run(db, "DELETE FROM reject WHERE input = ? AND batch IN (0, ?)", "ti", terms->input,
              terms->mode == PUBLISH_OVER ? terms->batch : 0);
    if (terms->runs_all_rows)
        rt_db_run(db, "DELETE FROM reject WHERE input = ?", "t", terms->input);
    if (terms->mode == PUBLISH_INSTEAD)
        remove_earlier_runs(publication);
    if (terms->mode == PUBLISH_INSTEAD || terms->mode == PUBLISH_BESIDE)
        add_batch(publication);
    if (terms->mode == PUBLISH_NOTHING)
        publication->terms.batch = 0;
    return publication;
}

void publication_free(Publication *publication)
{
    if (publication->db)
        store_rollback(publication->store);
    naming_free(publication->naming);
    g_string_free(publication->packed, true);
    g_bytes_unref(publication->earlier_bytes);
    g_array_unref(publication->earlier);
    g_free(publication);
}

int64_t publication_batch(const Publication *publication)
{
    return publication->terms.batch;
}

int64_t publication_run(const Publication *publication)
{
    return publication->run;
}

/* Returns how many of its documents were taken. */
static int64_t load_earlier(Publication *publication, int64_t position)
{
    g_array_set_size(publication->earlier, 0);
    if (!revises(publication))
        return 0;
    g_autoptr(RtDbRows) rows = rt_db_query(
        publication->db,
        "SELECT cells, documents - present FROM record WHERE batch = ? AND position = ?", "ii",
        publication->terms.batch, position);
    if (!rt_db_next(publication->db, rows))
        return 0;
    g_bytes_unref(publication->earlier_bytes);
    publication->earlier_bytes = rt_db_bytes(rows, 0);
    Packed packed;
    packed.at = g_bytes_get_data(publication->earlier_bytes, &packed.left);
    unpack_cells(packed, false, publication->earlier);
    return rt_db_int(rows, 1);
}

static const Cell *document_at(const GArray *cells, size_t i)
{
    const Cell *cell = i < cells->len ? &g_array_index(cells, Cell, i) : NULL;
    return cell && cell->kind == CELL_DOCUMENT ? cell : NULL;
}

static bool same_document(const Cell *a, const Cell *b)
{
    return a && b && a->wanted == b->wanted && memcmp(a->hash, b->hash, sizeof a->hash) == 0;
}

static bool remove_changed(void *data, int64_t position, const GArray *cells,
                           G_GNUC_UNUSED GError **error)
{
    Publication *publication = data;
    load_earlier(publication, position);
    for (size_t i = 0; i < publication->earlier->len; i++) {
        const Cell *earlier = document_at(publication->earlier, i);
        if (earlier && !same_document(earlier, document_at(cells, i)) &&
            !remove_document(publication, earlier))
            return false;
    }
    return true;
}

/* Turns a staged cell into one for the catalogue. */
static bool add_document(Publication *publication, int64_t position, const Cell *earlier,
                         Cell *cell, GError **error)
{
    if (same_document(earlier, cell)) {
        if (cell->body)
            store_release_body(publication->store, cell->body);
        *cell = *earlier;
        return true;
    }
    bool same_name = earlier && earlier->wanted == cell->wanted;
    cell->text = naming_place(publication->naming, cell, same_name ? earlier->text : NULL, error);
    if (!cell->text)
        return false;
    cell->id = store_next_id(publication->store);
    g_autofree char *folder = path_folder(cell->text);
    rt_db_run(publication->db, "INSERT INTO document VALUES(?, ?, ?, false, ?, ?, ?, ?, ?, ?, 0)",
              "ittiiiiix", cell->id, folder, path_name(cell->text), publication->now,
              cell->body_size + cell->tail_size, publication->terms.batch, position, cell->body,
              cell->tail, (size_t)cell->tail_size);
    return true;
}

static bool add_record(void *data, int64_t position, const GArray *cells, GError **error)
{
    Publication *publication = data;
    int64_t taken = load_earlier(publication, position), documents = 0;
    GString *packed = g_string_truncate(publication->packed, 0);
    for (size_t i = 0; i < cells->len; i++) {
        Cell cell = g_array_index(cells, Cell, i);
        if (cell.kind == CELL_DOCUMENT) {
            const Cell *earlier = document_at(publication->earlier, i);
            if (!add_document(publication, position, earlier, &cell, error))
                return false;
            documents++;
        }
        pack_cell(packed, &cell, false);
    }
    rt_db_run(publication->db, "REPLACE INTO record VALUES(?, ?, ?, ?, ?)", "iiiix",
              publication->terms.batch, position, documents, documents - taken, packed->str,
              packed->len);
    return !rt_db_failed(publication->db);
}

bool publication_add(Publication *publication, Staging *staging, GError **error)
{
    /* All that goes must go first, or it would stand in the way of the new names. */
    bool cleared =
        !revises(publication) ||
        (staging_visit_records(staging, remove_changed, publication, error) &&
         remove_records(publication, publication->terms.batch, staging_next_position(staging)));
    bool added = cleared && staging_visit_records(staging, add_record, publication, error);
    staging_clear_records(staging);
    return rt_db_check(publication->db, error && *error ? NULL : error) && added;
}

bool publication_list(Publication *publication, RtRecordVisitor visit, void *data)
{
    g_autoptr(GArray) cells = cells_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(RtDbRows) rows =
        rt_db_query(publication->db,
                    "SELECT cells FROM record WHERE batch = ? AND position >= 0 ORDER BY position",
                    "i", publication->terms.batch);
    while (rt_db_next(publication->db, rows)) {
        unpack_cells(column_packed(rows, 0), false, cells);
        g_ptr_array_set_size(texts, 0);
        for (size_t i = 0; i < cells->len; i++)
            g_ptr_array_add(texts, (void *)cell_shown(cells, i)->text);
        if (!visit(data, (const char *const *)texts->pdata, publication->terms.input))
            return false;
    }
    return true;
}

bool publication_note_sent(Publication *publication, const GPtrArray *histories)
{
    GString *digests = g_string_truncate(publication->packed, 0);
    for (size_t i = 0; i < histories->len; i++) {
        const History *history = histories->pdata[i];
        g_string_append_len(digests, (const char *)&history->digest, sizeof history->digest);
    }
    rt_db_run(publication->db, "INSERT OR IGNORE INTO sent VALUES(?, ?)", "tx",
              publication->terms.input, digests->str, digests->len);
    return rt_db_number(publication->db, "SELECT changes() = 0", "") == 0;
}

/* A reject of the input itself names no file, so that it follows a rename. */
static void add_reject(void *data, const StagedReject *reject)
{
    Publication *publication = data;
    const Terms *terms = &publication->terms;
    rt_db_run(publication->db, "INSERT INTO reject VALUES(?1, ?2, nullif(?3, ?1), ?4, ?5, ?6)",
              "titxii", terms->input, terms->batch, reject->file, reject->cells, reject->size,
              reject->cell_start, reject->cell_size);
}

static bool note_what_goes_out(Publication *publication, const Commit *commit, GError **error)
{
    RtDb *db = publication->db;
    const Terms *terms = &publication->terms;
    /* A command may have changed the store's key since the job was loaded. */
    if (!sent_keys_suit(db, store_path(publication->store), terms->job, error))
        return false;
    if (commit->run.counts.documents > 0)
        setting_put(db, "has_published", true);
    if (terms->job->keeps_previous)
        outgoing_add(db, publication->run,
                     commit->keys ? sent_keys_first_sequence(commit->keys) : 0);
    return !commit->keys || sent_keys_put(commit->keys, db, publication->run, terms->input, error);
}

bool publication_commit(Publication *publication, const Commit *commit, GError **error)
{
    RtDb *db = publication->db;
    Staging *staging = commit->staging;
    if (staging && !staging_visit_rejects(staging, add_reject, publication, error))
        return false;
    naming_prune(publication->naming);
    for (size_t i = 0; commit->histories && i < commit->histories->len; i++)
        history_put(db, commit->histories->pdata[i]);
    run_put(db, publication->run, &commit->run);
    if (publication->terms.mode != PUBLISH_NOTHING &&
        !note_what_goes_out(publication, commit, error))
        return false;
    if (commit->archived)
        archive_put(publication->store, db, publication->run, commit->archived);
    if (commit->announce)
        rt_db_run(db, "INSERT INTO notice VALUES(?, ?, ?, ?)", "itti", publication->run,
                  commit->run.input, commit->run.state, publication->terms.batch);
    if (!rt_db_check(db, error))
        return false;

    g_autoptr(GError) failure = NULL;
    publication->db = NULL;
    bool committed = store_commit(publication->store, &failure);
    /* A commit whose sync failed may still come true after a crash, and would need its bodies. */
    bool may_stand = committed || error_number(failure) != ENOSPC;
    if (staging && may_stand && publication->terms.mode != PUBLISH_NOTHING)
        staging_hand_over(staging);
    if (!committed)
        g_propagate_error(error, g_steal_pointer(&failure));
    return committed;
}

bool record_was_taken(Store *store, int64_t batch, int64_t position)
{
    RtDb *db = store_borrow(store);
    bool taken =
        rt_db_number(db, "SELECT present < documents FROM record WHERE batch = ? AND position = ?",
                     "ii", batch, position);
    return !store_give_back(store, db, NULL) || taken;
}
