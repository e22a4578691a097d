#include "mount/mount.h"

#include "base/error.h"
#include "ingest/delivery.h"
#include "ingest/hook.h"
#include "ingest/ingest.h"
#include "ingest/writer.h"
#include "mount/cache.h"
#include "mount/handle.h"
#include "mount/open_documents.h"
#include "mount/operations.h"
#include "mount/top_ops.h"
#include "store/process.h"
#include "store/watermark.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { CHORES_MS = 20, ARCHIVE_CHORES_MS = 1000, LAST_REQUESTS = 1000 };

/* Starting */

static void log_for_fuse(enum fuse_log_level level, const char *format, va_list values)
{
    g_autofree char *text = g_strdup_vprintf(format, values);
    log_say((int)level, "%s", text);
}

static bool mount_session(Daemon *daemon, GError **error)
{
    const MountOptions *options = daemon->options;
    g_autofree char *source = g_strconcat("fsname=", options->job_path, NULL);
    char *list = NULL;
    fuse_opt_add_opt_escaped(&list, source);
    fuse_opt_add_opt(&list, "subtype=rowtree");
    /* To check modes, the kernel asks for a folder's attributes before it takes the folder's lock.
     * So readers wait there, each on its own, and not behind a lock that no signal frees. */
    fuse_opt_add_opt(&list, "default_permissions");
    if (options->allow_other)
        fuse_opt_add_opt(&list, "allow_other");
    for (const char *const *option = options->kernel_options; *option; option++)
        fuse_opt_add_opt(&list, *option);

    struct fuse_args words = FUSE_ARGS_INIT(3, ((char *[]){"rowtree", "-o", list, NULL}));
    fuse_set_log_func(log_for_fuse);
    daemon->session = fuse_session_new(&words, &operations, sizeof operations, daemon);
    fuse_opt_free_args(&words);
    free(list);
    if (!daemon->session || fuse_session_mount(daemon->session, options->mount_point) != 0)
        return rt_fail_at(error, RT_ERROR_DATA, options->mount_point, 0,
                          "cannot mount; check that the package fuse3 is installed and that you "
                          "may open /dev/fuse");
    /* A request can be withdrawn between poll() and read(). */
    fcntl(fuse_session_fd(daemon->session), F_SETFL, O_NONBLOCK);
    return true;
}

static bool prepare_process(Daemon *daemon, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Each arena claims 64 MiB of addresses, which a memory limit may count. */
    mallopt(M_ARENA_MAX, 1);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sigset_t signals;
    sigemptyset(&signals);
    const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGCHLD, SIGUSR1};
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    daemon->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return daemon->signals >= 0 || rt_fail_errno(error, "cannot start");
}

static void daemon_free(Daemon *daemon)
{
    g_clear_pointer(&daemon->session, fuse_session_destroy);
    kept_reports_free(daemon->reports);
    open_documents_free(daemon->documents);
    cache_free(daemon->cache);
    g_hash_table_unref(daemon->handles);
    g_clear_pointer(&daemon->ingest, ingest_close);
    close(daemon->signals);
    g_free(daemon);
}

Daemon *daemon_start(const MountOptions *options, RtJob *job, GError **error)
{
    Daemon *daemon = g_new(Daemon, 1);
    *daemon = (Daemon){
        .options = options,
        .handles = g_hash_table_new(NULL, NULL),
        .cache = cache_new(),
        .documents = open_documents_new(),
        .reports = kept_reports_new(),
    };
    /* A dead mount goes last, since the folder beneath it would swallow a writer's files. */
    if (!prepare_process(daemon, error) || !check_mount_point(options->mount_point, false, error) ||
        !(daemon->ingest = ingest_open(options, job, error)) ||
        !check_mount_point(options->mount_point, true, error) || !mount_session(daemon, error))
        g_clear_pointer(&daemon, daemon_free);
    return daemon;
}

/* Serving */

typedef struct {
    Daemon *daemon;
    struct fuse_buf request;
    int64_t next_chores;
    bool has_chores, ending, unmounted, failed;
} Loop;

static void take_signals(Loop *loop)
{
    struct signalfd_siginfo signal;
    while (read(loop->daemon->signals, &signal, sizeof signal) == sizeof signal) {
        if (signal.ssi_signo == SIGHUP)
            ingest_reload(loop->daemon->ingest, signal.ssi_uid, NULL);
        else if (signal.ssi_signo == SIGUSR1)
            ingest_refresh(loop->daemon->ingest);
        else if (signal.ssi_signo == SIGCHLD)
            hook_tend(loop->daemon->ingest);
        else
            loop->ending = true;
    }
}

/* Returns whether there was one. */
static bool take_request(Loop *loop)
{
    struct fuse_session *session = loop->daemon->session;
    int size = fuse_session_receive_buf(session, &loop->request);
    if (size > 0)
        fuse_session_process_buf(session, &loop->request);
    loop->unmounted = fuse_session_exited(session);
    loop->failed = size < 0 && size != -EAGAIN && size != -EINTR;
    loop->ending = loop->ending || loop->unmounted || loop->failed;
    loop->has_chores = true;
    return size > 0;
}

/* What no event announces. Returns whether to come back soon. */
static bool do_chores(Daemon *daemon)
{
    requests_release(daemon, false);
    bool again = open_documents_expire(daemon->documents) || daemon->waiting.length;
    return ingest_do_chores(daemon->ingest) || again;
}

static void turn(Loop *loop)
{
    Daemon *daemon = loop->daemon;
    enum { KERNEL, POOLS, SIGNALS };
    struct pollfd sources[] = {[KERNEL] = {fuse_session_fd(daemon->session), POLLIN, 0},
                               [POOLS] = {daemon->ingest->wake, POLLIN, 0},
                               [SIGNALS] = {daemon->signals, POLLIN, 0}};
    int idle_ms = daemon->options->archive ? ARCHIVE_CHORES_MS : -1;
    poll(sources, G_N_ELEMENTS(sources), loop->has_chores ? CHORES_MS : idle_ms);
    if (sources[SIGNALS].revents)
        take_signals(loop);
    if (sources[POOLS].revents) {
        ingest_collect(daemon->ingest);
        requests_retry(daemon);
        loop->has_chores = true;
    }
    if (sources[KERNEL].revents)
        take_request(loop);

    int64_t now = g_get_monotonic_time();
    if (now >= loop->next_chores) {
        loop->next_chores = now + CHORES_MS * 1000;
        loop->has_chores = do_chores(daemon);
    }
}

static void wind_down(Loop *loop)
{
    Ingest *ingest = loop->daemon->ingest;
    Daemon *daemon = loop->daemon;
    /* The delivery in flight may be using the mount. */
    while (delivery_stop(ingest) && !loop->unmounted && !loop->failed)
        turn(loop);
    /* A file that was closed just before the signal came may still have its RELEASE queued. */
    for (int i = 0; i < LAST_REQUESTS && !loop->unmounted && take_request(loop); i++)
        continue;
    hook_stop(ingest);
    /* `umount -f` cuts the connection even if open files then keep the mount in place. */
    bool all_closed =
        loop->unmounted && what_is_mounted(daemon->options->mount_point) != MOUNTED_DEAD;
    if (loop->unmounted)
        store_wind_down(ingest->store);
    while (ingest_wait(ingest))
        requests_retry(daemon);
    requests_release(daemon, true);
    fuse_session_unmount(daemon->session);
    store_wind_down(ingest->store);
    writers_abandon(ingest, all_closed);
    handles_close_all(daemon);
    ingest_finish(ingest);
}

bool daemon_serve(Daemon *daemon)
{
    log_say(LOG_INFO, "%s: mounted, with the store %s", daemon->options->mount_point,
            daemon->options->store_path);
    daemon->ingest->before_change = cache_recall;
    daemon->ingest->before_change_data = daemon;
    /* A command that has changed the store sends this process SIGUSR1. */
    watermark_set(store_watermarks(daemon->ingest->store), WATERMARK_DAEMON,
                  process_own_identity());
    ingest_start(daemon->ingest);
    Loop loop = {.daemon = daemon, .has_chores = true};
    while (!loop.ending)
        turn(&loop);
    wind_down(&loop);
    log_say(LOG_INFO, "%s: unmounted", daemon->options->mount_point);
    free(loop.request.mem);
    daemon_free(daemon);
    return !loop.failed;
}
