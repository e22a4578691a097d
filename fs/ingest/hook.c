#include "ingest/hook.h"

#include "base/error.h"
#include "base/file.h"
#include "store/command.h"
#include "store/process.h"
#include "store/reports.h"
#include "store/watermark.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct Hook {
    Ingest *ingest;
    GQueue notices;
    bool stopped;
    bool busy; /* with the first notice */
    GPid running;
    int64_t since;      /* when the running or inherited command began to be timed */
    uint64_t inherited; /* an earlier daemon's command, while it may still run */

    /* For the thread that starts the command. */
    const Notice *notice;
    RtJob *job;
    GPid started;
};

bool hook_open(Ingest *ingest, GError **error)
{
    Hook *hook = ingest->hook = g_new0(Hook, 1);
    hook->ingest = ingest;
    hook->inherited = watermark_get(store_watermarks(ingest->store), WATERMARK_COMMAND);
    hook->since = g_get_monotonic_time();
    return !ingest->options->on_run || notices_load(ingest->store, &hook->notices, error);
}

void hook_free(Hook *hook)
{
    g_queue_clear_full(&hook->notices, (GDestroyNotify)notice_free);
    g_free(hook);
}

void hook_announce(Ingest *ingest, int64_t notice, const char *input, const char *state,
                   int64_t batch)
{
    if (!ingest->options->on_run)
        return;
    g_queue_push_tail(&ingest->hook->notices, notice_new(notice, input, state, batch));
    hook_tend(ingest);
}

/* A file rather than a pipe, so that a command which does not read it holds nothing up. */
static int open_records(const Hook *hook, GError **error)
{
    const Ingest *ingest = hook->ingest;
    g_autoptr(RtSpool) records =
        report_paths(ingest->store, rt_job_info(hook->job), ingest->options->mount_point,
                     hook->notice->batch, error);
    if (!records)
        return -1;
    int fd = records->fd >= 0 ? dup(records->fd) : memfd_create("records", MFD_CLOEXEC);
    if (fd >= 0 &&
        rt_pwrite_all(fd, records->tail->str, records->tail->len, (off_t)records->file_size))
        return fd;
    rt_fail_errno(error, "cannot write its standard input");
    if (fd >= 0)
        close(fd);
    return -1;
}

/* The child records itself. It holds the store's lock until exec(), so no daemon can miss it. */
static void set_up_child(void *data)
{
    const Ingest *ingest = data;
    if (ingest->options->on_run_timeout)
        setpgid(0, 0);
    watermark_set(store_watermarks(ingest->store), WATERMARK_COMMAND, process_own_identity());
    restore_signals();
}

static void start_command(void *data)
{
    Hook *hook = data;
    const MountOptions *options = hook->ingest->options;
    const Notice *notice = hook->notice;
    g_autofree char *run = g_strdup_printf("%" PRId64, notice->id ? notice->id : g_get_real_time());
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "ROWTREE_RUN", run, true);
    environment = g_environ_setenv(environment, "ROWTREE_INPUT", notice->input, true);
    environment = g_environ_setenv(environment, "ROWTREE_STATE", notice->state, true);
    environment = g_environ_setenv(environment, "ROWTREE_MOUNT", options->mount_point, true);
    const char *words[] = {"/bin/sh", "-c", options->on_run, NULL};
    const char *folder = access(options->on_run_folder, X_OK) == 0 ? options->on_run_folder : "/";

    g_autoptr(GError) error = NULL;
    hook->started = 0;
    int records = open_records(hook, &error);
    if (records >= 0) {
        g_spawn_async_with_fds(folder, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                               set_up_child, hook->ingest, &hook->started, records, -1, -1, &error);
        close(records);
    }
    if (error)
        log_say(LOG_ERR, "run %s: %s: cannot run the --on-run command: %s", run, notice->input,
                error->message);
}

static void command_started(void *data)
{
    Hook *hook = data;
    g_clear_pointer(&hook->job, rt_job_unref);
    hook->running = hook->started;
    hook->since = g_get_monotonic_time();
    if (!hook->running) {
        notice_free(g_queue_pop_head(&hook->notices));
        hook->busy = false;
    }
    hook_tend(hook->ingest);
}

typedef struct {
    Store *store;
    int64_t id;
} Receipt;

static void drop_notice(void *data)
{
    g_autofree Receipt *receipt = data;
    g_autoptr(GError) error = NULL;
    if (!notice_drop(receipt->store, receipt->id, &error))
        log_say(LOG_ERR, "%s", error->message);
}

static void reap(Hook *hook)
{
    int status;
    if (!hook->running || waitpid(hook->running, &status, WNOHANG) != hook->running)
        return;
    Notice *notice = g_queue_pop_head(&hook->notices);
    g_autoptr(GError) error = NULL;
    if (!g_spawn_check_wait_status(status, &error))
        log_say(LOG_WARNING, "run %" PRId64 ": %s: the --on-run command failed: %s", notice->id,
                notice->input, error->message);
    /* Once the mount has gone, the command may have ended without getting its documents. */
    if (!hook->stopped) {
        Receipt receipt = {hook->ingest->store, notice->id};
        thread_pool_submit(hook->ingest->catalogue_writer, drop_notice, NULL,
                           g_memdup2(&receipt, sizeof receipt));
    }
    notice_free(notice);
    hook->running = 0;
    hook->busy = false;
}

static void end_if_late(const Hook *hook, pid_t command)
{
    int64_t timeout = hook->ingest->options->on_run_timeout;
    /* One from a daemon that had no timeout leads no group. */
    if (timeout && g_get_monotonic_time() - hook->since > timeout && kill(-command, SIGKILL) < 0)
        kill(command, SIGKILL);
}

bool hook_tend(Ingest *ingest)
{
    Hook *hook = ingest->hook;
    reap(hook);
    if (hook->running)
        end_if_late(hook, hook->running);
    if (hook->busy || hook->stopped || !hook->notices.length)
        return hook->running && ingest->options->on_run_timeout;
    if (process_is_running(hook->inherited)) {
        end_if_late(hook, (pid_t)(hook->inherited & UINT32_MAX));
        return true;
    }
    hook->inherited = 0;
    hook->busy = true;
    hook->notice = g_queue_peek_head(&hook->notices);
    hook->job = rt_job_ref(ingest->job);
    thread_pool_submit(ingest->helpers, start_command, command_started, hook);
    return false;
}

void hook_stop(Ingest *ingest)
{
    reap(ingest->hook);
    ingest->hook->stopped = true;
}
