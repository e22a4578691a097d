#include "store/reports.h"

#include "base/csv_text.h"
#include "store/outgoing.h"
#include "store/record.h"
#include "store/runs.h"

typedef struct {
    RtDb *db;
    const RtJobInfo *job;
    RtSpool *content;
    GPtrArray *header; /* this job's columns, then those that only earlier jobs had */
    GString *path;
    size_t prefix_size;
} Paths;

#define BATCHES_IN_USE                                                                             \
    "SELECT id, input, columns FROM batch WHERE id BETWEEN ? AND ? AND EXISTS"                     \
    " (SELECT 1 FROM record WHERE record.batch = +batch.id AND present > 0) ORDER BY id"

/* For each column of the header, the number of the batch's cell; or -1. Extends the header. */
static GArray *map_columns(Paths *paths, RtDbRows *batch)
{
    g_autoptr(GBytes) columns = rt_db_bytes(batch, 2);
    Packed packed;
    packed.at = g_bytes_get_data(columns, &packed.left);
    GPtrArray *header = paths->header;
    GArray *map = g_array_new(false, false, sizeof(int));
    const int none = -1;
    for (int cell = 0; packed.left; cell++) {
        const char *name = unpack_text(&packed);
        guint column = cell;
        if ((column >= header->len || strcmp(header->pdata[column], name) != 0) &&
            !g_ptr_array_find_with_equal_func(header, name, g_str_equal, &column)) {
            column = header->len;
            g_ptr_array_add(header, g_strdup(name));
        }
        while (map->len < header->len)
            g_array_append_val(map, none);
        g_array_index(map, int, column) = cell;
    }
    return map;
}

static const char *cell_text(Paths *paths, const Cell *cell, bool all_present)
{
    if (cell->kind != CELL_DOCUMENT)
        return cell->text;
    if (!all_present &&
        !rt_db_number(paths->db, "SELECT 1 FROM document WHERE id = ? AND batch > 0", "i",
                      cell->id))
        return NULL;
    return g_string_append(g_string_truncate(paths->path, paths->prefix_size), cell->text)->str;
}

static void add_batch(Paths *paths, RtDbRows *batch)
{
    bool escape = paths->job->escapes_formulas;
    g_autoptr(GArray) map = map_columns(paths, batch);
    g_autoptr(GArray) cells = cells_new();
    g_autoptr(RtDbRows) rows =
        rt_db_query(paths->db,
                    "SELECT cells, present = documents FROM record"
                    " WHERE batch = ? AND position >= 0 AND present > 0 ORDER BY position",
                    "i", rt_db_int(batch, 0));
    while (rt_db_next(paths->db, rows) && rt_spool_spill(paths->content, NULL)) {
        const char *bytes = sqlite3_column_blob(rows, 0);
        unpack_cells((Packed){bytes, sqlite3_column_bytes(rows, 0)}, false, cells);
        for (size_t i = 0; i < paths->header->len; i++) {
            size_t cell = i < map->len ? (size_t)g_array_index(map, int, i) : SIZE_MAX;
            const char *text = cell < cells->len
                                   ? cell_text(paths, cell_shown(cells, cell), rt_db_int(rows, 1))
                                   : NULL;
            rt_csv_append(paths->content->tail, text, escape, ',');
        }
        rt_csv_append(paths->content->tail, rt_db_text(batch, 1), escape, '\n');
    }
}

static void add_batches(Paths *paths, int64_t first, int64_t last)
{
    rt_db_run(paths->db, "BEGIN", "");
    g_autoptr(RtDbRows) batches = rt_db_query(paths->db, BATCHES_IN_USE, "ii", first, last);
    while (rt_db_next(paths->db, batches))
        g_array_unref(map_columns(paths, batches));
    for (size_t i = 0; i < paths->header->len; i++)
        rt_csv_append(paths->content->tail, paths->header->pdata[i], paths->job->escapes_formulas,
                      ',');
    g_string_append(paths->content->tail, "_input\n");

    sqlite3_reset(batches);
    while (rt_db_next(paths->db, batches))
        add_batch(paths, batches);
}

/* Reports spill outside the store, since they must be readable when its disk is full. */
static RtSpool *report_new(void)
{
    return rt_spool_new(g_get_tmp_dir());
}

static RtSpool *report_end(Store *store, RtDb *db, RtSpool *content, GError **error)
{
    if (store_give_back(store, db, error) && rt_spool_seal(content, error))
        return content;
    rt_spool_free(content);
    return NULL;
}

RtSpool *report_paths(Store *store, const RtJobInfo *job, const char *mount_point, int64_t batch,
                      GError **error)
{
    g_autofree char *folder = path_join(job->absolute_paths ? mount_point : "", "output");
    return report_paths_in(store, job, folder, batch, error);
}

RtSpool *report_paths_in(Store *store, const RtJobInfo *job, const char *folder, int64_t batch,
                         GError **error)
{
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *column = job->record_columns; *column; column++)
        g_ptr_array_add(header, g_strdup(*column));
    g_autoptr(GString) path = g_string_new(folder);
    if (!g_str_has_suffix(folder, "/"))
        g_string_append_c(path, '/');

    Paths paths = {store_borrow(store), job, report_new(), header, path, path->len};
    add_batches(&paths, batch, batch == EVERY_BATCH ? INT64_MAX : batch);
    return report_end(store, paths.db, paths.content, error);
}

static void add_rejects(RtDb *db, RtSpool *content)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT coalesce(file, input), cells " SHOWN_REJECTS " ORDER BY rowid", "");
    while (rt_db_next(db, rows) && rt_spool_spill(content, NULL)) {
        rt_csv_append(content->tail, rt_db_text(rows, 0), true, ',');
        g_string_truncate(content->tail, content->tail->len - 1);
        const char *cells = sqlite3_column_blob(rows, 1);
        g_string_append_len(content->tail, cells, sqlite3_column_bytes(rows, 1));
    }
}

RtSpool *report_rejects(Store *store, GError **error)
{
    RtSpool *content = report_new();
    g_string_append(content->tail, RT_REJECTS_HEADER);
    RtDb *db = store_borrow(store);
    add_rejects(db, content);
    return report_end(store, db, content, error);
}

static RtSpool *report_rows(Store *store, RtDb *db, const char *header, RtDbRows *rows,
                            GError **error)
{
    RtSpool *content = report_new();
    g_string_append(content->tail, header);
    while (rt_db_next(db, rows) && rt_spool_spill(content, NULL)) {
        for (int i = 0, count = sqlite3_column_count(rows); i < count; i++) {
            g_autofree char *text =
                rt_db_text(rows, i) ? g_utf8_make_valid(rt_db_text(rows, i), -1) : NULL;
            rt_csv_append(content->tail, text, true, i + 1 < count ? ',' : '\n');
        }
    }
    sqlite3_reset(rows);
    return report_end(store, db, content, error);
}

RtSpool *report_history(Store *store, GError **error)
{
    RtDb *db = store_borrow(store);
    RtDbRows *rows = rt_db_query(db,
                                 "SELECT id, input, state, rows, rejected, repeated, documents,"
                                 " " SQL_TIME("finished") ", user, message FROM run ORDER BY id",
                                 "");
    return report_rows(store, db,
                       "run,input,state,rows,rejected,repeated,documents,finished,user,message\n",
                       rows, error);
}

RtSpool *report_summary(Store *store, bool for_owner, GError **error)
{
    RtDb *db = store_borrow(store);
    RtDbRows *rows = rt_db_query(
        db,
        "WITH present AS (SELECT path, state, words, " IS_HELD " AS is_held,"
        "  max(unixepoch() - made / 1000000, 0) AS age"
        "  FROM outgoing JOIN document ON document.id = document WHERE document > 0),"
        " states(name) AS (VALUES ('done'), ('failed'), ('empty'), ('duplicate'))"
        " SELECT 'runs', name, (SELECT count(*) FROM run WHERE state = name), NULL FROM states"
        " UNION ALL SELECT 'gauge', 'rejected_rows', count(*), NULL " SHOWN_REJECTS
        " UNION ALL SELECT 'gauge', 'waiting_documents', count(*), NULL FROM present WHERE NOT "
        "is_held"
        " UNION ALL SELECT 'gauge', 'oldest_waiting_seconds', coalesce(max(age), 0), NULL"
        "  FROM present WHERE NOT is_held"
        " UNION ALL SELECT 'gauge', 'held_documents', count(*), NULL FROM present WHERE is_held"
        " UNION ALL SELECT 'gauge', 'oldest_held_seconds', coalesce(max(age), 0), NULL"
        "  FROM present WHERE is_held"
        " UNION ALL SELECT 'gauge', 'paused', count(*), NULL FROM setting"
        "  WHERE name = 'paused' AND value"
        " UNION ALL SELECT state, path, age, iif(?, words, NULL) FROM present WHERE is_held",
        "b", for_owner);
    return report_rows(store, db, "", rows, error);
}

Notice *notice_new(int64_t id, const char *input, const char *state, int64_t batch)
{
    Notice *notice = g_new(Notice, 1);
    *notice = (Notice){id, g_strdup(input), g_strdup(state), batch};
    return notice;
}

void notice_free(Notice *notice)
{
    g_free(notice->input);
    g_free(notice->state);
    g_free(notice);
}

bool notices_load(Store *store, GQueue *notices, GError **error)
{
    RtDb *db = store_borrow(store);
    RtDbRows *rows = rt_db_query(db, "SELECT * FROM notice ORDER BY id", "");
    while (rt_db_next(db, rows))
        g_queue_push_tail(notices, notice_new(rt_db_int(rows, 0), rt_db_text(rows, 1),
                                              rt_db_text(rows, 2), rt_db_int(rows, 3)));
    sqlite3_reset(rows);
    return store_give_back(store, db, error);
}

static int drop(G_GNUC_UNUSED Store *store, RtDb *db, void *id)
{
    rt_db_run(db, "DELETE FROM notice WHERE id = ?", "i", *(int64_t *)id);
    return 0;
}

bool notice_drop(Store *store, int64_t id, GError **error)
{
    return store_change(store, drop, &id, error) == 0;
}
