#include "ingest/ingest.h"

#include "base/error.h"
#include "ingest/claims.h"
#include "ingest/delivery.h"
#include "ingest/hook.h"
#include "ingest/phases.h"
#include "ingest/readiness.h"
#include "ingest/recovery.h"
#include "ingest/schedule.h"
#include "store/archive.h"
#include "store/outbox.h"
#include "store/runs.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { RUNNERS = 16, HELPERS = 4, POOL_COUNT = 5 };

static ThreadPool *pool_at(const Ingest *ingest, size_t number)
{
    return (ThreadPool *[POOL_COUNT]){ingest->runners, ingest->helpers, ingest->syncers,
                                      ingest->catalogue_writer, ingest->deliverer}[number];
}

static bool check_job(const MountOptions *options, RtJob *job, GError **error)
{
    return check_job_suits_mount(job, options->job_path, error) &&
           (!options->deliver || rt_job_info(job)->keeps_previous ||
            rt_fail_at(error, RT_ERROR_JOB, options->job_path, 0,
                       "--deliver sends each document once, so it needs an outbox; add "
                       "previous=\"keep\" to <output>"));
}

Ingest *ingest_open(const MountOptions *options, RtJob *job, GError **error)
{
    int wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    Ingest *ingest = g_new(Ingest, 1);
    *ingest = (Ingest){
        .options = options,
        .job = rt_job_ref(job),
        .wake = wake,
        .runners = thread_pool_new(RUNNERS, wake),
        .helpers = thread_pool_new(HELPERS, wake),
        .syncers = thread_pool_new(HELPERS, wake),
        .catalogue_writer = thread_pool_new(1, wake),
        .deliverer = thread_pool_new(1, wake),
        .job_loaded = g_get_real_time(),
        .last_change = g_get_real_time(),
        .files = g_hash_table_new(NULL, NULL),
        .paths = g_hash_table_new(g_str_hash, g_str_equal),
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                        (GDestroyNotify)g_ptr_array_unref),
        .stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify)g_ptr_array_unref),
        .claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if ((wake < 0 && !rt_fail_errno(error, "cannot start")) || !check_job(options, job, error) ||
        !(ingest->store = store_open(options->store_path, error)) || !recover(ingest, error) ||
        !outbox_open(ingest->store, rt_job_info(job), options->job_path, options->params, error) ||
        !hook_open(ingest, error) || !delivery_open(ingest, error))
        g_clear_pointer(&ingest, ingest_close);
    return ingest;
}

void ingest_close(Ingest *ingest)
{
    for (size_t i = 0; i < POOL_COUNT; i++)
        thread_pool_free(pool_at(ingest, i));
    g_clear_pointer(&ingest->hook, hook_free);
    g_clear_pointer(&ingest->delivery, delivery_free);
    files_free(ingest);
    g_hash_table_unref(ingest->files);
    g_hash_table_unref(ingest->paths);
    g_hash_table_unref(ingest->groups);
    g_hash_table_unref(ingest->stems);
    g_hash_table_unref(ingest->claims);
    g_clear_pointer(&ingest->input_states, input_state_close);
    g_clear_pointer(&ingest->store, store_close);
    close(ingest->wake);
    rt_job_unref(ingest->next_job);
    rt_job_unref(ingest->job);
    g_free(ingest);
}

void ingest_start(Ingest *ingest)
{
    ingest->is_paused = outbox_is_paused(ingest->store);
    if (ingest->is_paused)
        log_say(LOG_WARNING,
                "%s: the store is a backup, and runs nothing until rowtree store resume",
                store_path(ingest->store));
    claims_update_all(ingest);
    schedule_first(ingest);
    delivery_tend(ingest);
}

void ingest_refresh(Ingest *ingest)
{
    ingest->is_paused = ingest->is_paused && outbox_is_paused(ingest->store);
    ingest_note_change(ingest);
    ingest_warn_of_change(ingest);
    schedule_all(ingest);
    delivery_tend(ingest);
}

static void drop_all_work(Ingest *ingest)
{
    g_autoptr(GPtrArray) files = files_list(ingest);
    for (size_t i = 0; i < files->len; i++)
        schedule_drop(files->pdata[i]);
}

/* Runs that the system failed get another try, too. */
static void change_job_if_idle(Ingest *ingest)
{
    if (!ingest->next_job || ingest->due.length)
        return;
    drop_all_work(ingest);
    input_state_forget_attempts(ingest->input_states, 0);
    rt_job_unref(ingest->job);
    ingest->job = g_steal_pointer(&ingest->next_job);
    ingest->job_loaded = g_get_real_time();
    ingest_note_change(ingest);
    g_autoptr(GPtrArray) files = files_list(ingest);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        if (file->unrecorded && file->history)
            file->history->change = 0;
    }
    claims_update_all(ingest);
    schedule_all(ingest);
    log_say(LOG_INFO, "%s: the job is in force", ingest->options->job_path);
}

typedef struct {
    Store *store;
    RtJob *job;
    uid_t user;
} Reload;

static int put_reload(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    const Reload *reload = data;
    event_put(db, reload->user, "reload", NULL, rt_job_info(reload->job)->digest);
    return 0;
}

static void record_reload(void *data)
{
    g_autofree Reload *reload = data;
    g_autoptr(GError) error = NULL;
    if (!outbox_change_job(reload->store, rt_job_info(reload->job), &error) ||
        store_change(reload->store, put_reload, reload, &error) != 0)
        log_error(error);
    rt_job_unref(reload->job);
}

bool ingest_reload(Ingest *ingest, uid_t user, GError **error)
{
    GError *fault = NULL;
    RtJob *job = rt_job_load(ingest->options->job_path, ingest->options->params, &fault);
    if (!job || !check_job(ingest->options, job, &fault) ||
        !outbox_check_job(ingest->store, rt_job_info(job), &fault)) {
        rt_job_unref(job);
        log_say(LOG_ERR, "%s; the earlier job stays in force", fault->message);
        g_propagate_error(error, fault);
        return false;
    }
    Reload reload = {ingest->store, rt_job_ref(job), user};
    thread_pool_submit(ingest->catalogue_writer, record_reload, NULL,
                       g_memdup2(&reload, sizeof reload));
    for (const char *const *warning = rt_job_info(job)->warnings; warning && *warning; warning++)
        log_say(LOG_WARNING, "%s", *warning);
    rt_job_unref(ingest->next_job);
    ingest->next_job = job;
    change_job_if_idle(ingest);
    return true;
}

void ingest_collect(Ingest *ingest)
{
    eventfd_t count;
    eventfd_read(ingest->wake, &count);
    for (size_t i = 0; i < POOL_COUNT; i++)
        thread_pool_collect(pool_at(ingest, i));
    change_job_if_idle(ingest);
}

typedef struct {
    Ingest *ingest;
    bool has_removed;
} Expiry;

static void expire(void *data)
{
    Expiry *expiry = data;
    const Ingest *ingest = expiry->ingest;
    g_autoptr(GError) error = NULL;
    expiry->has_removed =
        archive_expire(ingest->store, g_get_real_time() - ingest->options->archive, &error);
    if (error)
        log_error(error);
}

static void end_expiry(void *data)
{
    g_autofree Expiry *expiry = data;
    Ingest *ingest = expiry->ingest;
    ingest->next_expiry = g_get_monotonic_time() + CLAMP(ingest->options->archive / 100,
                                                         G_TIME_SPAN_SECOND, G_TIME_SPAN_HOUR);
    if (expiry->has_removed) {
        ingest_note_change(ingest);
        ingest_warn_of_change(ingest);
    }
}

bool ingest_do_chores(Ingest *ingest)
{
    if (ingest->options->archive && g_get_monotonic_time() >= ingest->next_expiry) {
        ingest->next_expiry = INT64_MAX;
        thread_pool_submit(ingest->helpers, expire, end_expiry,
                           g_memdup2(&(Expiry){ingest, false}, sizeof(Expiry)));
    }
    bool again = hook_tend(ingest);
    for (GList *file = ingest->open_files.head; file; file = file->next)
        again = phase_go_live(ingest, file->data) || again;
    return again;
}

bool ingest_wait(Ingest *ingest)
{
    for (size_t i = 0; i < POOL_COUNT; i++) {
        if (!thread_pool_is_idle(pool_at(ingest, i))) {
            poll(&(struct pollfd){ingest->wake, POLLIN, 0}, 1, -1);
            ingest_collect(ingest);
            return true;
        }
    }
    return false;
}

void ingest_finish(Ingest *ingest)
{
    schedule_all(ingest);
    while (ingest_wait(ingest))
        continue;
    drop_all_work(ingest);
    while (ingest_wait(ingest))
        continue;
}
