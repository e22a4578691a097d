#include "store/input_state.h"

#include "store/damage.h"
#include "store/watermark.h"

#include <sys/stat.h>

static const char SCHEMA[] =
    "BEGIN;"
    "CREATE TABLE IF NOT EXISTS boot(one INTEGER PRIMARY KEY, id TEXT);"
    "CREATE TABLE IF NOT EXISTS note(id INTEGER PRIMARY KEY, identity TEXT NOT NULL,"
    "  path TEXT NOT NULL, mode, uid, gid, phase, edition, closed, sound, synced,"
    "  touched, seams BLOB);"
    "CREATE TABLE IF NOT EXISTS commits(one INTEGER PRIMARY KEY, total);"
    "CREATE TABLE IF NOT EXISTS attempt(change INTEGER PRIMARY KEY, mounts);"
    "COMMIT";

struct InputStates {
    RtDb *db;
    char *boot;
    int watermarks;
    int64_t commits;
};

InputState *input_state_new(void)
{
    InputState *state = g_new0(InputState, 1);
    state->row_breaks = g_array_new(false, false, sizeof(uint64_t));
    return state;
}

void input_state_free(InputState *state)
{
    g_array_unref(state->row_breaks);
    g_free(state->identity);
    g_free(state);
}

static void visit_states(RtDb *db, InputStateVisitor visit, void *data)
{
    g_autoptr(RtDbRows) rows = rt_db_query(db, "SELECT * FROM note ORDER BY id", "");
    while (rt_db_next(db, rows)) {
        InputState *state = input_state_new();
        int column = 0;
        state->id = rt_db_int(rows, column++);
        state->identity = g_strdup(rt_db_text(rows, column++));
        const char *path = rt_db_text(rows, column++);
        state->mode = rt_db_int(rows, column++);
        state->uid = rt_db_int(rows, column++);
        state->gid = rt_db_int(rows, column++);
        state->phase = rt_db_int(rows, column++);
        state->generation = rt_db_int(rows, column++);
        state->closed = rt_db_int(rows, column++);
        state->committed_size = rt_db_int(rows, column++);
        state->synced = rt_db_int(rows, column++);
        state->touched = rt_db_int(rows, column++);
        rt_db_numbers(rows, column, state->row_breaks);
        visit(data, state, path);
    }
}

InputStates *input_state_open(Store *store, InputStateVisitor visit, void *data, GError **error)
{
    uint64_t watermark = watermark_get(store_watermarks(store), WATERMARK_INPUT_STATE);
    if ((watermark || store_was_used(store)) &&
        !damage_check_present(store_path(store), INPUT_STATE_NAME, error))
        return NULL;
    g_autofree char *path = g_build_filename(store_path(store), INPUT_STATE_NAME, NULL);
    InputStates *input_states = g_new0(InputStates, 1);
    input_states->watermarks = store_watermarks(store);
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &input_states->boot, NULL, NULL);
    /* SQLite would let everyone read it. If this fails, so does opening it. */
    mknod(path, S_IFREG | 0600, 0);
    RtDb *db = input_states->db = rt_db_open(path);
    rt_db_preserve(db, true);
    rt_db_script(db, "PRAGMA page_size = 512;"
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    if (rt_db_number(db, "SELECT 1 FROM sqlite_schema WHERE name = 'commits'", ""))
        input_states->commits = rt_db_number(db, "SELECT total FROM commits", "");
    bool is_sound = damage_check_tables(db, store_path(store), INPUT_STATE_NAME, error) &&
                    damage_check_commits(db, store_path(store), INPUT_STATE_NAME,
                                         input_states->commits, watermark, error);
    if (is_sound) {
        rt_db_script(db, SCHEMA);
        visit_states(db, visit, data);
        rt_db_preserve(db, false);
    }
    if (!is_sound || !rt_db_check(db, error))
        g_clear_pointer(&input_states, input_state_close);
    return input_states;
}

void input_state_close(InputStates *input_states)
{
    rt_db_close(input_states->db);
    g_free(input_states->boot);
    g_free(input_states);
}

bool input_state_outlived_boot(InputStates *input_states)
{
    bool same =
        rt_db_number(input_states->db, "SELECT 1 FROM boot WHERE id = ?", "t", input_states->boot);
    return !rt_db_check(input_states->db, NULL) || !same;
}

/* If this fails, the next mount is only more wary than it need be. */
void input_state_mark_boot(InputStates *input_states)
{
    rt_db_run(input_states->db, "REPLACE INTO boot VALUES(1, ?)", "t", input_states->boot);
    rt_db_check(input_states->db, NULL);
}

static bool put(InputStates *input_states, const InputState *state, const char *path,
                GError **error)
{
    RtDb *db = input_states->db;
    rt_db_run(db, "BEGIN", "");
    g_autoptr(GBytes) row_breaks = rt_db_blob_of(state->row_breaks);
    rt_db_run(db, "REPLACE INTO note VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              "ittiiiiiiiiix", state->id, state->identity, path, state->mode, state->uid,
              state->gid, (int64_t)state->phase, state->generation, state->closed,
              state->committed_size, state->synced, state->touched,
              g_bytes_get_data(row_breaks, NULL), g_bytes_get_size(row_breaks));
    rt_db_run(db, "REPLACE INTO commits VALUES(1, ?)", "i", ++input_states->commits);
    rt_db_run(db, "COMMIT", "");
    if (!rt_db_check(db, error))
        return false;
    watermark_set(input_states->watermarks, WATERMARK_INPUT_STATE, input_states->commits);
    return true;
}

bool input_state_put(InputStates *input_states, const InputState *state, const char *path,
                     GError **error)
{
    if (put(input_states, state, path, NULL))
        return true;
    /* On a full disk, the log can still be written again from its start. */
    rt_db_checkpoint(input_states->db, false);
    return put(input_states, state, path, error);
}

/* A state that stays behind is dropped by the next mount. */
void input_state_drop(InputStates *input_states, Tick id)
{
    rt_db_run(input_states->db, "DELETE FROM note WHERE id = ?", "i", id);
    rt_db_check(input_states->db, NULL);
}

int64_t input_state_count_attempt(InputStates *input_states, Tick change)
{
    RtDb *db = input_states->db;
    int64_t mounts =
        1 + rt_db_number(db, "SELECT mounts FROM attempt WHERE change = ?", "i", change);
    rt_db_run(db, "REPLACE INTO attempt VALUES(?, ?)", "ii", change, mounts);
    rt_db_check(db, NULL);
    return mounts;
}

void input_state_forget_attempts(InputStates *input_states, Tick change)
{
    rt_db_run(input_states->db, "DELETE FROM attempt WHERE ? IN (0, change)", "i", change);
    rt_db_check(input_states->db, NULL);
}
