#include "store/audit.h"

#include "store/damage.h"
#include "store/history.h"
#include "store/output.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void add_fault(GPtrArray *faults, GError **error)
{
    if (*error)
        g_ptr_array_add(faults, g_strdup((*error)->message));
    g_clear_error(error);
}

static void check_database(Store *store, RtDb *db, const char *name, GPtrArray *faults)
{
    GError *error = NULL;
    bool is_whole =
        rt_db_number(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", "");
    if (rt_db_check(db, &error) && !is_whole)
        damage_report(&error, store_path(store), name, "fails SQLite's check", NULL);
    add_fault(faults, &error);
}

static void check_documents(Store *store, RtDb *db, GPtrArray *faults)
{
    GError *error = NULL;
    for (int64_t id = 0;
         (id = rt_db_number(db, "SELECT id FROM document WHERE id > ? AND NOT is_folder", "i",
                            id));) {
        g_autofree char *path = NULL;
        Document document = {0};
        int failure = output_describe(store, id, &(Entry){0}, &path);
        if (!failure && !(failure = output_open(store, id, &document)))
            output_verify(store, &document, path, &error);
        else if (failure != ENOENT) /* that one has just been taken */
            damage_report(&error, store_path(store), path ? path : CATALOGUE_NAME, "cannot be read",
                          NULL);
        g_clear_pointer(&document.content, rt_spool_free);
        add_fault(faults, &error);
    }
}

/* Its path, if no writer has changed the bytes that were published; else NULL. */
static char *path_if_unchanged(RtDb *notebook, const History *history)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(notebook, "SELECT path FROM note WHERE id = ? AND edition = ? AND path != ''",
                    "ii", history->file, history->generation);
    return rt_db_next(notebook, rows) ? g_strdup(rt_db_text(rows, 0)) : NULL;
}

static void check_input(Store *store, RtDb *notebook, const History *history, GError **error)
{
    g_autofree char *path = path_if_unchanged(notebook, history);
    if (!path || history->length == 0)
        return;
    int fd = openat(store_inputs(store), path, O_RDONLY | O_CLOEXEC);
    bool is_same = false;
    if (fd >= 0) {
        damage_compare(RT_SPOOL_OF_FILE(fd, history->length),
                       XXH128_hashFromCanonical(&history->digest), &is_same);
        close(fd);
    }
    g_autofree char *path_now = path_if_unchanged(notebook, history);
    g_autofree char *file = g_strconcat("input/", path, NULL);
    if (!is_same && g_strcmp0(path, path_now) == 0)
        damage_report(error, store_path(store), file,
                      fd < 0 ? "is missing" : "no longer starts with the bytes that were published",
                      "restore it from a backup, or write it anew");
}

static void check_inputs(Store *store, GPtrArray *faults)
{
    GError *error = NULL;
    g_autofree char *path = g_build_filename(store_path(store), INPUT_STATE_NAME, NULL);
    /* Only a mount makes one. */
    if (!store_was_used(store) && access(path, F_OK) < 0)
        return;
    g_autoptr(GPtrArray) histories =
        damage_check_present(store_path(store), INPUT_STATE_NAME, &error)
            ? histories_load(store, &error)
            : NULL;
    add_fault(faults, &error);
    if (!histories)
        return;
    g_ptr_array_set_free_func(histories, (GDestroyNotify)history_free);
    RtDb *notebook = rt_db_open(path);
    rt_db_preserve(notebook, true);
    check_database(store, notebook, INPUT_STATE_NAME, faults);
    for (guint i = 0; i < histories->len; i++) {
        check_input(store, notebook, histories->pdata[i], &error);
        add_fault(faults, &error);
    }
    rt_db_check(notebook, &error);
    add_fault(faults, &error);
    rt_db_close(notebook);
}

GPtrArray *audit_store(Store *store)
{
    GPtrArray *faults = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;
    RtDb *db = store_borrow(store);
    check_database(store, db, CATALOGUE_NAME, faults);
    check_documents(store, db, faults);
    store_give_back(store, db, &error);
    add_fault(faults, &error);
    check_inputs(store, faults);
    return faults;
}
