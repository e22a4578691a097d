#include "store/runs.h"

#include <pwd.h>

static char *user_name(uid_t user)
{
    char buffer[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(user, &entry, buffer, sizeof buffer, &found);
    return found ? g_strdup(found->pw_name) : g_strdup_printf("%u", user);
}

static int64_t now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

void run_put(RtDb *db, int64_t id, const Run *run)
{
    g_autofree char *user = user_name(run->user);
    rt_db_run(db, "INSERT INTO run VALUES(?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, NULL)", "ittiiiitti", id,
              run->input, run->state, run->counts.rows, run->counts.rejected, run->counts.documents,
              now(), user, run->message, run->generation);
}

typedef struct {
    const Run *run;
    int64_t id;
} Alone;

static int put_alone(Store *store, RtDb *db, void *data)
{
    Alone *alone = data;
    run_put(db, alone->id = store_next_id(store), alone->run);
    return 0;
}

int64_t run_put_alone(Store *store, const Run *run)
{
    Alone alone = {run, 0};
    return store_change(store, put_alone, &alone, NULL) == 0 ? alone.id : 0;
}

void event_put(RtDb *db, uid_t user, const char *kind, const char *subject, const char *words)
{
    g_autofree char *name = user_name(user);
    rt_db_run(db, "INSERT INTO event VALUES(?, ?, ?, ?, ?)", "itttt", now(), name, kind, subject,
              words);
}

int64_t setting_get(RtDb *db, const char *name)
{
    return rt_db_number(db, "SELECT value FROM setting WHERE name = ?", "t", name);
}

void setting_put(RtDb *db, const char *name, int64_t value)
{
    if (setting_get(db, name) != value)
        rt_db_run(db, "REPLACE INTO setting VALUES(?, ?)", "ti", name, value);
}

char *setting_get_text(RtDb *db, const char *name)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT value FROM setting WHERE name = ?", "t", name);
    return rt_db_next(db, rows) ? g_strdup(rt_db_text(rows, 0)) : NULL;
}

void setting_put_text(RtDb *db, const char *name, const char *value)
{
    g_autofree char *old = setting_get_text(db, name);
    if (g_strcmp0(old, value) != 0)
        rt_db_run(db, "REPLACE INTO setting VALUES(?, ?)", "tt", name, value);
}
