#include "store/prune.h"

#include "base/error.h"
#include "store/runs.h"

#include <unistd.h>

enum { ROWS_AT_ONCE = 100000, ROWS_AT_ONCE_IF_FULL = 20 };

typedef struct {
    const char *date;
    const char *sql;
    int64_t limit, changes;
    char *after, *last; /* the keys of this step */
} Pruning;

#define IS_OLD "run IN temp.old"
#define OF_THIS_STEP "key > ?1 AND key <= ?2"

static int begin(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    const Pruning *pruning = data;
    rt_db_script(db,
                 "DROP TABLE IF EXISTS temp.old; CREATE TEMP TABLE old(id INTEGER PRIMARY KEY)");
    rt_db_run(db,
              "INSERT INTO old SELECT id FROM run WHERE finished < unixepoch(?)"
              " AND id NOT IN (SELECT run FROM outgoing WHERE document > 0)"
              " AND edition NOT IN (SELECT edition FROM history WHERE edition > 0)",
              "t", pruning->date);
    setting_put(db, "forgets", setting_get(db, "forgets") + 1);
    event_put(db, getuid(), "forget --before", NULL, pruning->date);
    return 0;
}

static int change_some(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    Pruning *pruning = data;
    rt_db_run(db, pruning->sql, "ti", pruning->date, pruning->limit);
    pruning->changes = rt_db_number(db, "SELECT changes()", "");
    return 0;
}

static int64_t limit_for(const Store *store)
{
    return store_is_short_of_space(store) ? ROWS_AT_ONCE_IF_FULL : ROWS_AT_ONCE;
}

/* `sql` takes the date and a limit. */
static bool change_all(Store *store, Pruning *pruning, const char *sql, GError **error)
{
    pruning->sql = sql;
    do {
        pruning->limit = limit_for(store);
        if (store_change(store, change_some, pruning, error) != 0)
            return false;
    } while (pruning->changes > 0);
    return true;
}

static int forget_some(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    Pruning *pruning = data;
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT max(key) FROM (SELECT key FROM unit WHERE key > ? ORDER BY key LIMIT ?)", "ti",
        pruning->after, pruning->limit);
    g_free(pruning->last);
    pruning->last = rt_db_next(db, rows) ? g_strdup(rt_db_text(rows, 0)) : NULL;
    rt_db_run(db, "DELETE FROM repeat WHERE " OF_THIS_STEP " AND " IS_OLD, "tt", pruning->after,
              pruning->last);
    rt_db_run(db,
              "DELETE FROM unit WHERE " OF_THIS_STEP " AND " IS_OLD
              " AND NOT EXISTS (SELECT 1 FROM repeat WHERE repeat.key = unit.key)",
              "tt", pruning->after, pruning->last);
    pruning->changes = rt_db_number(db, "SELECT changes()", "");
    /* After the last step: a key that stays needs its run. */
    if (!pruning->last)
        rt_db_run(db, "DELETE FROM old WHERE id IN (SELECT run FROM unit)", "");
    return 0;
}

static bool forget_keys(Store *store, Pruning *pruning, int64_t *keys, GError **error)
{
    for (pruning->after = g_strdup(""); pruning->after; *keys += pruning->changes) {
        pruning->limit = limit_for(store);
        if (store_change(store, forget_some, pruning, error) != 0)
            return false;
        g_free(pruning->after);
        pruning->after = g_steal_pointer(&pruning->last);
    }
    return true;
}

static bool prune(Store *store, Pruning *pruning, int64_t *keys, GError **error)
{
    return store_change(store, begin, pruning, error) == 0 &&
           change_all(store, pruning,
                      "UPDATE outgoing SET is_forgotten = true WHERE id IN (SELECT id FROM outgoing"
                      " WHERE " IS_OLD " AND NOT is_forgotten LIMIT ?2)",
                      error) &&
           forget_keys(store, pruning, keys, error) &&
           change_all(store, pruning,
                      "DELETE FROM repeat WHERE (key, run) IN (SELECT key, run FROM repeat"
                      " WHERE " IS_OLD " LIMIT ?2)",
                      error) &&
           change_all(store, pruning,
                      "DELETE FROM outgoing WHERE id IN (SELECT id FROM outgoing WHERE " IS_OLD
                      " LIMIT ?2)",
                      error) &&
           change_all(
               store, pruning,
               "DELETE FROM run WHERE id IN (SELECT id FROM run WHERE id IN temp.old LIMIT ?2)",
               error) &&
           change_all(store, pruning,
                      "DELETE FROM event WHERE rowid IN (SELECT rowid FROM event"
                      " WHERE time < unixepoch(?1) AND subject IS NOT NULL"
                      " AND NOT EXISTS (SELECT 1 FROM outgoing WHERE path = subject) LIMIT ?2)",
                      error);
}

bool prune_before(Store *store, const char *date, int64_t *keys, GError **error)
{
    RtDb *db = store_borrow(store);
    bool is_date = rt_db_number(db, "SELECT date(?1, '+0 days') = ?1", "t", date);
    if (!store_give_back(store, db, error))
        return false;
    if (!is_date)
        return rt_fail(error, RT_ERROR_JOB, "--before takes a date such as 2026-01-31");
    int turn = store_take_turn(store, error);
    Pruning pruning = {.date = date};
    *keys = 0;
    bool is_done = turn >= 0 && prune(store, &pruning, keys, error);
    store_end_turn(turn);
    g_free(pruning.after);
    g_free(pruning.last);
    return is_done;
}
