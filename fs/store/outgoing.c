#include "store/outgoing.h"

#include "store/runs.h"

#include <unistd.h>

#define PATH_OF_DOCUMENT "ltrim(folder || '/', '/') || name"
#define IS_DOCUMENT "document = ?1 AND document > 0"
#define STRANGERS                                                                                  \
    "FROM document AS d WHERE batch > 0"                                                           \
    " AND NOT EXISTS (SELECT 1 FROM outgoing WHERE document = d.id AND document > 0)"

void outgoing_add(RtDb *db, int64_t run, uint64_t sequence)
{
    rt_db_run(db,
              "INSERT INTO outgoing SELECT id, id, ?1, position, " PATH_OF_DOCUMENT ","
              " iif(?2 AND position >= 0, ?2 + position, NULL), 'waiting', 0, NULL, false"
              " FROM document WHERE id > ?1 AND NOT is_folder",
              "ii", run, sequence);
}

bool outgoing_has_strangers(RtDb *db)
{
    return rt_db_number(db, "SELECT 1 " STRANGERS, "");
}

void outgoing_adopt(RtDb *db)
{
    rt_db_run(db,
              "INSERT INTO outgoing SELECT id, id, 0, id, " PATH_OF_DOCUMENT ","
              " NULL, 'waiting', 0, NULL, false " STRANGERS,
              "");
}

static char *text_of(RtDb *db, const char *sql, int64_t document)
{
    g_autoptr(RtDbRows) rows = rt_db_query(db, sql, "i", document);
    return rt_db_next(db, rows) ? g_strdup(rt_db_text(rows, 0)) : NULL;
}

/* Returns its path in output/, or NULL if it is not outgoing. Free it. */
static char *change(RtDb *db, int64_t document, int64_t new_id, const char *state, uid_t user,
                    const char *words)
{
    char *path = text_of(db, "SELECT path FROM outgoing WHERE " IS_DOCUMENT, document);
    if (!path)
        return NULL;
    rt_db_run(db,
              "UPDATE outgoing SET document = ?2, state = ?3, words = ?4,"
              " attempts = attempts + (?3 = 'sending') WHERE " IS_DOCUMENT,
              "iitt", document, new_id, state, words);
    event_put(db, user, state, path, words);
    return path;
}

void outgoing_end(RtDb *db, int64_t document, const char *state, uid_t user, const char *words)
{
    g_free(change(db, document, 0, state, user, words));
}

void outgoing_remove(Store *store, RtDb *db, int64_t document, const char *state, uid_t user,
                     const char *words)
{
    g_autofree char *place =
        text_of(db, "SELECT " PATH_OF_DOCUMENT " FROM document WHERE id = ?", document);
    outgoing_end(db, document, state, user, words);
    if (!place)
        return;
    document_delete(store, db, document, place);
    g_autofree char *folder = path_folder(place);
    document_prune_folders(db, folder);
}

void outgoing_set(RtDb *db, int64_t document, const char *state, const char *words)
{
    g_free(change(db, document, document, state, getuid(), words));
}

/* The held document is a copy, so that no kernel takes it for the one in output/. */
void outgoing_hold(Store *store, RtDb *db, int64_t document, const char *state, const char *words)
{
    g_autofree char *path = text_of(db, "SELECT path FROM outgoing WHERE " IS_DOCUMENT, document);
    if (!path)
        return;
    g_autofree char *place = path_join(HELD_FOLDER, path);
    Entry other;
    /* Only a store that has been a view in between can have used a name twice. */
    if (document_find(db, place, &other) == 0 || !document_make_folders(store, db, place, 0)) {
        g_free(place);
        place = g_strdup_printf(HELD_FOLDER "/%" G_GINT64_FORMAT, document);
    }
    g_free(
        change(db, document, document_copy(store, db, document, place, 0), state, getuid(), words));
    document_delete(store, db, document, path);
}

void outgoing_hold_all(Store *store, RtDb *db, const char *from, const char *state,
                       const char *words)
{
    for (int64_t document = 0;
         (document =
              rt_db_number(db,
                           "SELECT document FROM outgoing WHERE document > ? AND document > 0"
                           " AND state = ? ORDER BY document",
                           "it", document, from));)
        outgoing_hold(store, db, document, state, words);
}

Waiting outgoing_next(RtDb *db, int64_t after)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db,
                    "SELECT document, run, attempts, path, coalesce(input, '')"
                    " FROM outgoing LEFT JOIN run ON run.id = run WHERE document > ?"
                    " AND document > 0 AND outgoing.state = 'waiting' ORDER BY document",
                    "i", after);
    if (!rt_db_next(db, rows))
        return (Waiting){0};
    return (Waiting){rt_db_int(rows, 0), rt_db_int(rows, 1), rt_db_int(rows, 2),
                     g_strdup(rt_db_text(rows, 3)), g_strdup(rt_db_text(rows, 4))};
}

void waiting_clear(Waiting *waiting)
{
    g_free(waiting->path);
    g_free(waiting->input);
    *waiting = (Waiting){0};
}
