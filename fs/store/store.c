#include "store/store.h"

#include "base/error.h"
#include "store/bodies.h"
#include "store/damage.h"
#include "store/lock.h"
#include "store/schema.h"
#include "store/watermark.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    RESERVE_SIZE = 256 << 10,
    SHORT_OF_SPACE = 64 << 20,
    IDLE_READERS = 4,
};

struct Store {
    char *path;
    char *catalogue_path;
    int folder, inputs, bodies, lock, watermarks;
    bool is_attached, is_exact, was_used, is_sound, changes_rejects;
    _Atomic uint64_t rejects_version;
    int catalogue; /* stays open, since closing it would drop SQLite's locks */
    _Atomic int64_t last_body;
    RecentBodies *recent_bodies;

    pthread_mutex_t readers_lock;
    GPtrArray *readers;

    pthread_mutex_t writer_lock; /* guards the rest */
    RtDb *writer;
    bool has_reserve;
    int64_t last_id;
    GArray *released;
};

const char *store_path(const Store *store)
{
    return store->path;
}

int store_watermarks(const Store *store)
{
    return store->watermarks;
}

bool store_is_exact(const Store *store)
{
    return store->is_exact;
}

bool store_was_used(const Store *store)
{
    return store->was_used;
}

int store_inputs(const Store *store)
{
    return store->inputs;
}

int error_number(const GError *error)
{
    return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC) ? ENOSPC : EIO;
}

static bool sync_at(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT;
    bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

bool store_sync_names(Store *store, const char *folder, GError **error)
{
    if (!*folder)
        return (fsync(store->inputs) == 0 && sync_at(store->folder, INPUT_STATE_NAME "-wal")) ||
               rt_fail_errno(error, "cannot sync %s/input", store->path);
    g_autofree char *parent = path_folder(folder);
    if (!sync_at(store->inputs, folder))
        return rt_fail_errno(error, "cannot sync a folder of %s/input", store->path);
    return store_sync_names(store, parent, error);
}

/* Bodies */

int store_open_body(Store *store, int64_t number, int flags)
{
    return body_open(store->bodies, number, flags);
}

int store_create_body(Store *store, int64_t *number)
{
    *number = ++store->last_body;
    return store_open_body(store, *number, O_WRONLY | O_CREAT | O_TRUNC);
}

bool store_has_body(Store *store, int64_t number)
{
    return body_exists(store->bodies, number);
}

void store_remove_body(Store *store, int64_t number)
{
    body_remove(store->bodies, number);
}

bool store_sync_body_names(Store *store)
{
    return fsync(store->bodies) == 0;
}

RecentBodies *store_recent_bodies(Store *store)
{
    return store->recent_bodies;
}

void store_release_body(Store *store, int64_t number)
{
    g_array_append_val(store->released, number);
}

static void remove_body_if_unused(Store *store, int64_t number)
{
    bool used = rt_db_number(store->writer, "SELECT 1 FROM document WHERE body = ? AND body > 0",
                             "i", number);
    if (!rt_db_check(store->writer, NULL) || used)
        return;
    if (lock_is_held_by_another(store->lock, LOCK_COPYING))
        body_set_aside(store->bodies, number);
    else
        body_remove(store->bodies, number);
}

int store_keep_bodies(Store *store)
{
    return lock_wait(store->lock, LOCK_COPYING) ? store->bodies : -1;
}

void store_let_bodies_go(Store *store)
{
    store_begin(store); /* so that no commit sets another aside meanwhile */
    bodies_remove_those_aside(store->bodies);
    lock_release(store->lock, LOCK_COPYING);
    store_rollback(store);
}

bool store_sweep(Store *store, GError **error)
{
    store->is_sound = true;
    watermarks_mark_recovered(store->watermarks);
    rt_db_preserve(store->writer, false);
    /* Or runs that are killed again and again, each before its checkpoint, would fill the disk. */
    lock_wait(store->lock, LOCK_WRITING);
    rt_db_checkpoint(store->writer, false);
    lock_release(store->lock, LOCK_WRITING);
    g_autofree char *path = g_build_filename(store->path, "bodies", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        int64_t number = g_ascii_strtoll(name, NULL, 10);
        if (number > store->last_body)
            store->last_body = number;
        remove_body_if_unused(store, number);
    }
    if (!lock_is_held_by_another(store->lock, LOCK_COPYING))
        bodies_remove_those_aside(store->bodies);
    return folder;
}

/* Transactions */

static RtDb *connect_catalogue(Store *store)
{
    RtDb *db = rt_db_open(store->catalogue_path);
    rt_db_preserve(db, true);
    rt_db_script(db, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                     "PRAGMA journal_size_limit = 8000000");
    return db;
}

RtDb *store_borrow(Store *store)
{
    pthread_mutex_lock(&store->readers_lock);
    GPtrArray *idle = store->readers;
    RtDb *db = idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
    pthread_mutex_unlock(&store->readers_lock);
    return db ? db : connect_catalogue(store);
}

bool store_give_back(Store *store, RtDb *db, GError **error)
{
    bool sound = rt_db_check(db, error);
    rt_db_rollback(db);
    pthread_mutex_lock(&store->readers_lock);
    if (sound && store->readers->len < IDLE_READERS)
        g_ptr_array_add(store->readers, g_steal_pointer(&db));
    pthread_mutex_unlock(&store->readers_lock);
    rt_db_close(db);
    return sound;
}

static bool has_part(const Store *store, const char *name)
{
    return faccessat(store->folder, name, F_OK, 0) == 0;
}

static void drop_reserve(Store *store)
{
    unlinkat(store->folder, "reserve", 0);
    store->has_reserve = false;
}

static void restore_reserve(Store *store)
{
    /* A command may have given it up. Root must not make one that the daemon cannot open. */
    if (store->is_attached || (store->has_reserve && has_part(store, "reserve")))
        return;
    int fd = openat(store->folder, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0) {
        store->has_reserve = posix_fallocate(fd, 0, RESERVE_SIZE) == 0;
        close(fd);
    }
}

/* A log that cannot be moved into the database can only grow, and then no document could be taken
 * from a full disk. So a commit first claims the room that its checkpoint will need. */
static bool claim_room(Store *store, GError **error)
{
    int64_t size = rt_db_number(store->writer, "PRAGMA page_count", "") *
                   rt_db_number(store->writer, "PRAGMA page_size", "");
    struct stat now;
    if (fstat(store->catalogue, &now) == 0 && size > now.st_size &&
        fallocate(store->catalogue, FALLOC_FL_KEEP_SIZE, now.st_size, size - now.st_size) < 0 &&
        errno != EOPNOTSUPP)
        return rt_fail_errno(error, "%s", store->catalogue_path);
    return true;
}

bool store_is_short_of_space(const Store *store)
{
    struct statvfs disk;
    return fstatvfs(store->folder, &disk) == 0 && disk.f_bavail * disk.f_frsize < SHORT_OF_SPACE;
}

static void end_transaction(Store *store)
{
    rt_db_check(store->writer, NULL);
    rt_db_rollback(store->writer);
    g_array_set_size(store->released, 0);
    if (store_is_short_of_space(store))
        rt_db_checkpoint(store->writer, true);
    restore_reserve(store);
}

static bool commit(Store *store, GError **error)
{
    /* Each commit uses up an id, so that the counter also counts commits. */
    rt_db_run(store->writer, "UPDATE counter SET last_id = ?", "i", store_next_id(store));
    if (!claim_room(store, error))
        return false;
    rt_db_run(store->writer, "COMMIT", "");
    if (!rt_db_check(store->writer, error))
        return false;
    watermark_set(store->watermarks, WATERMARK_CATALOGUE, store->last_id);
    store->rejects_version += store->changes_rejects;
    store->changes_rejects = false;
    for (size_t i = 0; i < store->released->len; i++)
        remove_body_if_unused(store, g_array_index(store->released, int64_t, i));
    return true;
}

static void note_change(void *store, G_GNUC_UNUSED int kind, G_GNUC_UNUSED const char *database,
                        const char *table, G_GNUC_UNUSED sqlite3_int64 row)
{
    ((Store *)store)->changes_rejects |= g_str_equal(table, "reject");
}

uint64_t store_rejects_version(const Store *store)
{
    return store->rejects_version;
}

int store_take_turn(Store *store, GError **error)
{
    int turn = lock_open(store->folder);
    if (turn >= 0 && lock_wait(turn, LOCK_TURN))
        return turn;
    rt_fail_errno(error, "cannot lock the store %s", store->path);
    store_end_turn(turn);
    return -1;
}

void store_end_turn(int turn)
{
    /* A child that has yet to call exec() shares the open file. */
    if (turn >= 0) {
        lock_release(turn, LOCK_TURN);
        close(turn);
    }
}

RtDb *store_begin(Store *store)
{
    pthread_mutex_lock(&store->writer_lock);
    /* SQLite has a lock too, but waits for that only so long. */
    lock_wait(store->lock, LOCK_WRITING);
    rt_db_run(store->writer, "BEGIN IMMEDIATE", "");
    int64_t committed = rt_db_number(store->writer, "SELECT last_id FROM counter", "");
    store->last_id = MAX(store->last_id, committed);
    return store->writer;
}

void store_rollback(Store *store)
{
    end_transaction(store);
    lock_release(store->lock, LOCK_WRITING);
    pthread_mutex_unlock(&store->writer_lock);
}

bool store_commit(Store *store, GError **error)
{
    bool committed = commit(store, error);
    store_rollback(store);
    return committed;
}

int store_change(Store *store, int (*change)(Store *, RtDb *, void *), void *data, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int refusal = change(store, store_begin(store), data);
    if (rt_db_check(store->writer, &failure) && !refusal)
        commit(store, &failure);

    if (failure && error_number(failure) == ENOSPC) {
        g_clear_error(&failure);
        end_transaction(store);
        drop_reserve(store);
        rt_db_run(store->writer, "BEGIN IMMEDIATE", "");
        refusal = change(store, store->writer, data);
        if (rt_db_check(store->writer, &failure) && !refusal)
            commit(store, &failure);
    }
    store_rollback(store);
    if (!failure)
        return refusal;
    refusal = error_number(failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return refusal;
}

int64_t store_next_id(Store *store)
{
    return ++store->last_id;
}

/* Opening */

void store_wind_down(Store *store)
{
    lock_release(store->lock, LOCK_SERVING);
}

static bool open_folder(int parent, const char *name, int *fd)
{
    mkdirat(parent, name, 0700);
    *fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *fd >= 0;
}

static bool open_catalogue(Store *store, GError **error)
{
    /* The catalogue is made first. Without its memory, every input would be published again. */
    bool is_old = has_part(store, INPUT_STATE_NAME) || has_part(store, "input");
    if (is_old && !damage_check_present(store->path, CATALOGUE_NAME, error))
        return false;
    store->catalogue = open(store->catalogue_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->catalogue < 0)
        return rt_fail_errno(error, "cannot open %s", store->catalogue_path);
    RtDb *db = store->writer = connect_catalogue(store);
    rt_db_watch(db, note_change, store);
    if (!schema_prepare(db, store->path, is_old, error))
        return false;
    rt_db_set_cache(db, WRITER_CACHE_KIB);
    store->watermarks =
        watermarks_open(store->folder, store->is_attached ? NULL : &store->is_exact);
    if (store->watermarks < 0)
        return rt_fail_errno(error, "cannot open %s/" WATERMARKS_NAME, store->path);
    /* In this order, since another process may commit in between. */
    uint64_t watermark = watermark_get(store->watermarks, WATERMARK_CATALOGUE);
    store->last_id = rt_db_number(db, "SELECT last_id FROM counter", "");
    store->was_used = rt_db_number(db, "SELECT 1 FROM history", "");
    if (!(store->is_attached || damage_check_tables(db, store->path, CATALOGUE_NAME, error)) ||
        !damage_check_commits(db, store->path, CATALOGUE_NAME, store->last_id, watermark, error))
        return false;
    /* An older rowtree may be serving it. */
    return schema_is_current(db) ||
           ((!store->is_attached || lock_as_owner(store->lock, store->path, error)) &&
            schema_migrate(db, error));
}

static bool sync_folders_above(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    /* One that may not be read was not made just now. */
    return g_str_equal(parent, path) ||
           ((sync_at(AT_FDCWD, parent) || errno == EACCES || errno == EINVAL || errno == EROFS) &&
            sync_folders_above(parent));
}

static bool open_parts(Store *store, GError **error)
{
    if ((!store->is_attached && g_mkdir_with_parents(store->path, 0700) < 0) ||
        !open_folder(AT_FDCWD, store->path, &store->folder) ||
        (store->lock = lock_open(store->folder)) < 0)
        return rt_fail_errno(error, "cannot open the store %s", store->path);
    if (!store->is_attached && !lock_as_owner(store->lock, store->path, error))
        return false;
    /* Opening a database takes a little room, and the disk may be full. */
    if (!store->is_attached || store_is_short_of_space(store))
        drop_reserve(store);
    /* A process that was killed may have left a commit that is written and not synced. */
    if (!sync_at(store->folder, CATALOGUE_NAME "-wal") ||
        (!has_part(store, "bodies") && !sync_folders_above(store->path)))
        return rt_fail_errno(error, "cannot sync the store %s", store->path);
    if (!open_catalogue(store, error))
        return false;
    if (!open_folder(store->folder, "input", &store->inputs) ||
        !open_folder(store->folder, "bodies", &store->bodies) || fsync(store->folder) < 0)
        return rt_fail_errno(error, "cannot set up the store %s", store->path);
    store->recent_bodies = recent_bodies_new(store->bodies);
    return true;
}

static Store *open_store(const char *path, bool is_attached, GError **error)
{
    Store *store = g_new0(Store, 1);
    store->is_attached = is_attached;
    store->path = g_strdup(path);
    store->catalogue_path = g_build_filename(path, CATALOGUE_NAME, NULL);
    store->folder = store->inputs = store->bodies = store->lock = store->catalogue =
        store->watermarks = -1;
    store->readers = g_ptr_array_new_with_free_func((GDestroyNotify)rt_db_close);
    store->released = g_array_new(false, false, sizeof(int64_t));
    pthread_mutex_init(&store->readers_lock, NULL);
    pthread_mutex_init(&store->writer_lock, NULL);
    if (!open_parts(store, error))
        g_clear_pointer(&store, store_close);
    return store;
}

Store *store_open(const char *path, GError **error)
{
    return open_store(path, false, error);
}

Store *store_attach(const char *path, GError **error)
{
    g_autofree char *bodies = g_build_filename(path, "bodies", NULL);
    if (access(bodies, X_OK) == 0)
        return open_store(path, true, error);
    rt_fail_at(error, errno == EACCES ? RT_ERROR_DATA : RT_ERROR_JOB, path, 0,
               errno == EACCES ? "only the store's owner and root may do this"
                               : "this is neither a rowtree mount nor a store; name one");
    return NULL;
}

void store_close(Store *store)
{
    g_ptr_array_unref(store->readers);
    rt_db_close(store->writer);
    if (store->is_sound && store_sync_names(store, "", NULL))
        watermarks_mark_clean(store->watermarks);
    int fds[] = {store->watermarks, store->catalogue, store->bodies,
                 store->inputs,     store->folder,    store->lock};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    recent_bodies_free(store->recent_bodies);
    g_array_unref(store->released);
    g_free(store->catalogue_path);
    g_free(store->path);
    g_free(store);
}
