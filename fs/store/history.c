#include "store/history.h"

static const char *const OUTCOMES[] = {"done", "failed", "empty", "duplicate"};

const char *outcome_name(Outcome outcome)
{
    return OUTCOMES[outcome];
}

static Outcome outcome_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OUTCOMES); i++)
        if (g_strcmp0(name, OUTCOMES[i]) == 0)
            return i;
    return OUTCOME_FAILED;
}

History *history_new(Tick file, const char *name)
{
    History *history = g_new0(History, 1);
    history->file = file;
    history->name = g_strdup(name);
    history->head = g_bytes_new(NULL, 0);
    history->seams = g_array_new(false, false, sizeof(uint64_t));
    return history;
}

History *history_copy(const History *history)
{
    History *copy = g_memdup2(history, sizeof *history);
    copy->name = g_strdup(history->name);
    copy->message = g_strdup(history->message);
    copy->job = g_strdup(history->job);
    copy->head = g_bytes_ref(history->head);
    copy->seams = g_array_copy(history->seams);
    return copy;
}

void history_free(History *history)
{
    if (!history)
        return;
    g_array_unref(history->seams);
    g_bytes_unref(history->head);
    g_free(history->job);
    g_free(history->message);
    g_free(history->name);
    g_free(history);
}

enum { TALLY_FIELDS = sizeof(Tally) / sizeof(uint64_t), TALLIES = 3 };

static void read_tallies(Rows *rows, int column, History *history)
{
    g_autoptr(GArray) numbers = g_array_new(false, true, sizeof(uint64_t));
    column_numbers(rows, column, numbers);
    g_array_set_size(numbers, TALLIES * TALLY_FIELDS);
    history->shown = g_array_index(numbers, Tally, 0);
    history->published = g_array_index(numbers, Tally, 1);
    history->frozen_tally = g_array_index(numbers, Tally, 2);
}

static GBytes *pack_tallies(const History *history)
{
    Tally tallies[TALLIES] = {history->shown, history->published, history->frozen_tally};
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint64_t));
    return numbers_to_blob(g_array_append_vals(numbers, tallies, TALLIES * TALLY_FIELDS));
}

static History *read_history(Rows *rows)
{
    History *history = history_new(column_number(rows, 0), column_text(rows, 1));
    int column = 2;
    history->holds_name = column_number(rows, column++);
    history->change = column_number(rows, column++);
    history->marked = column_number(rows, column++);
    history->outcome = outcome_named(column_text(rows, column++));
    history->message = g_strdup(column_text(rows, column++));
    history->finished = column_number(rows, column++);
    history->edition = column_number(rows, column++);
    history->length = column_number(rows, column++);
    g_autoptr(GBytes) digest = column_bytes(rows, column++);
    if (g_bytes_get_size(digest) == sizeof history->digest)
        memcpy(&history->digest, g_bytes_get_data(digest, NULL), sizeof history->digest);
    g_bytes_unref(history->head);
    history->head = column_bytes(rows, column++);
    history->frozen = column_number(rows, column++);
    column_numbers(rows, column++, history->seams);
    history->job = g_strdup(column_text(rows, column++));
    history->batch = column_number(rows, column++);
    read_tallies(rows, column, history);
    return history;
}

GPtrArray *histories_load(Store *store, GError **error)
{
    g_autoptr(GPtrArray) histories = g_ptr_array_new_with_free_func((GDestroyNotify)history_free);
    Db *db = store_borrow(store);
    Rows *rows = db_query(db, "SELECT * FROM history ORDER BY file", "");
    while (db_next(db, rows))
        g_ptr_array_add(histories, read_history(rows));
    sqlite3_reset(rows);
    if (!store_give_back(store, db, error))
        return NULL;
    g_ptr_array_set_free_func(histories, NULL);
    return g_steal_pointer(&histories);
}

void history_put(Db *db, const History *history)
{
    g_autoptr(GBytes) seams = numbers_to_blob(history->seams);
    g_autoptr(GBytes) tallies = pack_tallies(history);
    db_run(db, "REPLACE INTO history VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           "itbiittiiixxixtix", history->file, history->name, history->holds_name, history->change,
           history->marked, outcome_name(history->outcome), history->message, history->finished,
           history->edition, history->length, &history->digest, sizeof history->digest,
           g_bytes_get_data(history->head, NULL), g_bytes_get_size(history->head), history->frozen,
           g_bytes_get_data(seams, NULL), g_bytes_get_size(seams), history->job, history->batch,
           g_bytes_get_data(tallies, NULL), g_bytes_get_size(tallies));
}

void history_drop(Db *db, Tick file)
{
    db_run(db, "DELETE FROM history WHERE file = ?", "i", file);
}

void history_move_name(Db *db, const char *from, const char *to)
{
    db_run(db, "DELETE FROM reject WHERE input = ?", "t", to);
    db_run(db, "UPDATE reject SET input = ? WHERE input = ?", "tt", to, from);
    db_run(db, "UPDATE batch SET input = ? WHERE input = ?", "tt", to, from);
    db_run(db, "UPDATE OR REPLACE taken SET input = ? WHERE input = ?", "tt", to, from);
    db_run(db, "UPDATE OR REPLACE sent SET input = ? WHERE input = ?", "tt", to, from);
}

void history_forget_name(Db *db, const char *name, bool keep_used_names)
{
    db_run(db, "DELETE FROM reject WHERE input = ?", "t", name);
    db_run(db, "DELETE FROM sent WHERE input = ?", "t", name);
    db_run(db,
           "DELETE FROM record WHERE present = 0"
           " AND batch IN (SELECT id FROM batch WHERE input = ?)",
           "t", name);
    db_run(db,
           "DELETE FROM batch WHERE input = ?"
           " AND NOT EXISTS (SELECT 1 FROM record WHERE record.batch = batch.id)",
           "t", name);
    if (!keep_used_names)
        db_run(db, "DELETE FROM taken WHERE input = ?", "t", name);
}
