#include "store/backup.h"

#include "base/error.h"
#include "store/bodies.h"
#include "store/command.h"
#include "store/input_state.h"
#include "store/outgoing.h"
#include "store/runs.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Store *store;
    const char *folder; /* of the copy */
    RtDb *notebook;     /* the store's own; NULL if it was never mounted */
    GPtrArray *changed;
    GError **error;
} Backup;

static bool cannot_copy(const Backup *backup, const char *name)
{
    g_autofree char *shown = rt_printable(name, strlen(name));
    return rt_fail_errno(backup->error, "cannot copy %s/%s to %s", store_path(backup->store), shown,
                         backup->folder);
}

/* At most `size` bytes. */
static bool copy_file(const Backup *backup, int from, const char *name, uint64_t size)
{
    g_autofree char *path = g_build_filename(backup->folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    int to = g_mkdir_with_parents(folder, 0700) == 0
                 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                 : -1;
    ssize_t copied = from >= 0 && to >= 0 ? 1 : -1;
    while (copied > 0 && size > 0 && (copied = sendfile(to, from, NULL, MIN(size, 1 << 30))) > 0)
        size -= (uint64_t)copied;
    bool is_copied = copied >= 0 || cannot_copy(backup, name);
    if (to >= 0)
        close(to);
    return is_copied;
}

/* Until its rollback, the connection sees the database as it is now. Returns NULL on failure. */
static sqlite3 *freeze(RtDb *db)
{
    rt_db_run(db, "BEGIN", "");
    g_autoptr(RtDbRows) rows = rt_db_query(db, "SELECT count(*) FROM sqlite_schema", "");
    return rt_db_next(db, rows) ? sqlite3_db_handle(rows) : NULL;
}

static bool copy_database(const Backup *backup, sqlite3 *frozen, const char *name)
{
    g_autofree char *path = g_build_filename(backup->folder, name, NULL);
    mknod(path, S_IFREG | 0600, 0);
    sqlite3 *copy = NULL;
    sqlite3_backup *copying = sqlite3_open(path, &copy) == SQLITE_OK
                                  ? sqlite3_backup_init(copy, "main", frozen, "main")
                                  : NULL;
    int result = copying ? sqlite3_backup_step(copying, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(copying);
    sqlite3_close(copy);
    return result == SQLITE_DONE ||
           rt_fail(backup->error, RT_ERROR_DATA, "cannot copy %s/%s to %s: %s",
                   store_path(backup->store), name, backup->folder, sqlite3_errstr(result));
}

static bool copy_bodies(const Backup *backup, RtDb *db, int bodies)
{
    g_autoptr(RtDbRows) rows =
        rt_db_query(db, "SELECT DISTINCT body FROM document WHERE body > 0", "");
    bool is_copied = true;
    while (is_copied && rt_db_next(db, rows)) {
        g_autofree char *name = g_strconcat("bodies/", rt_db_text(rows, 0), NULL);
        int body = body_open_even_if_aside(bodies, rt_db_int(rows, 0));
        is_copied = copy_file(backup, body, name, UINT64_MAX);
        if (body >= 0)
            close(body);
    }
    return is_copied;
}

/* Commits wait only while the moment is chosen. */
static bool copy_what_is_published(const Backup *backup)
{
    int bodies = store_keep_bodies(backup->store);
    if (bodies < 0)
        return cannot_copy(backup, "bodies");
    RtDb *db = store_borrow(backup->store);
    store_begin(backup->store);
    sqlite3 *catalogue = freeze(db), *notebook = backup->notebook ? freeze(backup->notebook) : NULL;
    store_rollback(backup->store);
    bool is_copied = rt_db_check(db, backup->error) &&
                     (!backup->notebook || (rt_db_check(backup->notebook, backup->error) &&
                                            copy_database(backup, notebook, INPUT_STATE_NAME))) &&
                     copy_database(backup, catalogue, CATALOGUE_NAME) &&
                     copy_bodies(backup, db, bodies);
    if (backup->notebook)
        rt_db_rollback(backup->notebook);
    is_copied = store_give_back(backup->store, db, is_copied ? backup->error : NULL) && is_copied;
    store_let_bodies_go(backup->store);
    return is_copied;
}

enum { ID, PATH, EDITION, CLOSED, SOUND, PUBLISHED };

/* An append leaves the published bytes alone. The others are the same only if nothing was closed.
 */
static bool has_stayed(const Backup *backup, RtDbRows *note)
{
    return rt_db_number(backup->notebook,
                        "SELECT 1 FROM note WHERE id = ? AND path = ? AND edition = ?"
                        " AND (closed = ? OR ?)",
                        "itiib", rt_db_int(note, ID), rt_db_text(note, PATH),
                        rt_db_int(note, EDITION), rt_db_int(note, CLOSED),
                        rt_db_int(note, SOUND) <= rt_db_int(note, PUBLISHED));
}

static bool copy_input(const Backup *backup, RtDb *copy, RtDbRows *note)
{
    g_autofree char *name = g_build_filename("input", rt_db_text(note, PATH), NULL);
    int fd = openat(store_inputs(backup->store), rt_db_text(note, PATH), O_RDONLY | O_CLOEXEC);
    struct stat facts;
    bool is_copied = true, is_gone = fd < 0 && errno == ENOENT;
    if (fd >= 0 && fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        g_autofree char *path = g_build_filename(backup->folder, name, NULL);
        is_copied = g_mkdir_with_parents(path, 0700) == 0 || cannot_copy(backup, name);
    } else if (!is_gone) {
        is_copied =
            copy_file(backup, fd, name, MAX(rt_db_int(note, SOUND), rt_db_int(note, PUBLISHED)));
    }
    if (fd >= 0)
        close(fd);
    if (is_gone || !has_stayed(backup, note)) {
        g_ptr_array_add(backup->changed, g_strdup(rt_db_text(note, PATH)));
        rt_db_run(copy,
                  "UPDATE note SET path = iif(?, '', path), phase = ?, edition = edition + 1,"
                  " closed = 0, sound = 0 WHERE id = ?",
                  "bii", is_gone, (int64_t)PHASE_BROKEN, rt_db_int(note, ID));
    }
    return is_copied;
}

static bool copy_inputs(const Backup *backup)
{
    g_autofree char *path = g_build_filename(backup->folder, INPUT_STATE_NAME, NULL);
    g_autofree char *catalogue = g_build_filename(backup->folder, CATALOGUE_NAME, NULL);
    RtDb *copy = rt_db_open(path);
    rt_db_run(copy, "ATTACH ? AS catalogue", "t", catalogue);
    rt_db_run(copy, "BEGIN", "");
    RtDbRows *notes =
        rt_db_query(copy,
                    "SELECT id, path, note.edition, closed, sound, iif(note.edition = "
                    "history.edition, length, 0)"
                    " FROM note LEFT JOIN history ON file = id WHERE path != '' ORDER BY +id",
                    "");
    bool is_copied = true;
    while (is_copied && rt_db_next(copy, notes))
        is_copied = copy_input(backup, copy, notes);
    sqlite3_reset(notes);
    /* All of the copy will be on the disk, and a file in it is known by its path alone. */
    rt_db_run(copy, "UPDATE note SET synced = max(synced, closed), identity = 'copy of ' || id",
              "");
    rt_db_run(copy, "COMMIT", "");
    is_copied = is_copied && rt_db_check(copy, backup->error) &&
                rt_db_check(backup->notebook, backup->error);
    rt_db_close(copy);
    return is_copied;
}

static int pause_outbox(Store *copy, RtDb *db, G_GNUC_UNUSED void *data)
{
    static const char *const states[] = {"waiting", "sending", "moving"};
    if (!setting_get(db, "is_outbox"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        outgoing_hold_all(copy, db, states[i], "restored",
                          "it may have gone out after the backup was made");
    g_autofree char *once = setting_get_text(db, "once");
    setting_put(db, "paused", once ? PAUSED_FOR_REMEMBER : PAUSED);
    return 0;
}

static bool fill(const Backup *backup)
{
    g_autofree char *bodies = g_build_filename(backup->folder, "bodies", NULL);
    if (mkdir(bodies, 0700) < 0)
        return cannot_copy(backup, "bodies");
    if (!copy_what_is_published(backup) || (backup->notebook && !copy_inputs(backup)))
        return false;
    g_autoptr(Store) copy = store_attach(backup->folder, backup->error);
    return copy && store_change(copy, pause_outbox, NULL, backup->error) == 0;
}

/* It gets its name only once it is whole and on the disk. */
static bool publish(const char *folder, const char *destination, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_done =
        (fd >= 0 && syncfs(fd) == 0 && rename(folder, destination) == 0 && syncfs(fd) == 0) ||
        rt_fail_errno(error, "cannot finish the backup %s", destination);
    if (fd >= 0)
        close(fd);
    return is_done;
}

bool backup_store(Store *store, const char *destination, GPtrArray *changed, GError **error)
{
    if (access(destination, F_OK) == 0)
        return rt_fail_at(error, RT_ERROR_JOB, destination, 0, "this exists; name a new folder");
    g_autofree char *folder = g_strconcat(destination, ".partial-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return rt_fail_errno(error, "cannot make %s", destination);
    g_autofree char *notebook = g_build_filename(store_path(store), INPUT_STATE_NAME, NULL);
    Backup backup = {store, folder, access(notebook, F_OK) == 0 ? rt_db_open(notebook) : NULL,
                     changed, error};
    if (backup.notebook)
        rt_db_preserve(backup.notebook, true);
    bool is_done = fill(&backup) && publish(folder, destination, error);
    rt_db_close(backup.notebook);
    if (!is_done)
        remove_folder(folder);
    return is_done;
}
