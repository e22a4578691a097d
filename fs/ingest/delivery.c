#include "ingest/delivery.h"

#include "base/error.h"
#include "base/file.h"
#include "store/command.h"
#include "store/damage.h"
#include "store/outgoing.h"
#include "store/output.h"
#include "store/process.h"
#include "store/watermark.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum { LAST_WORDS = 500, MOST_OUTPUT = 1 << 20, LONGEST_POLL_MS = 50, LONGEST_PAUSE_S = 15 * 60 };

struct Delivery {
    Ingest *ingest;
    char *folder; /* of ROWTREE_FILE */
    int nudge;    /* an eventfd that ends a pause */
    atomic_bool stopped;
    bool busy, has_news;

    /* While it is busy, these are the delivering thread's. */
    uint64_t inherited; /* an earlier daemon's command, while it may still run */
    int64_t inherited_deadline;
    int64_t put_off, pause_s, not_before; /* the document that waits for its next try */
    Waiting waiting;
    bool is_idle;      /* nothing waits */
    const char *state; /* the outcome, until the catalogue has it */
    char *words;
};

bool delivery_open(Ingest *ingest, GError **error)
{
    if (!ingest->options->deliver)
        return true;
    Delivery *delivery = ingest->delivery = g_new0(Delivery, 1);
    delivery->ingest = ingest;
    delivery->folder = g_build_filename(store_path(ingest->store), "delivery", NULL);
    delivery->inherited = watermark_get(store_watermarks(ingest->store), WATERMARK_DELIVERY);
    delivery->inherited_deadline = g_get_monotonic_time() + ingest->options->deliver_timeout;
    delivery->nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return delivery->nudge >= 0 || rt_fail_errno(error, "cannot start");
}

void delivery_free(Delivery *delivery)
{
    waiting_clear(&delivery->waiting);
    close(delivery->nudge);
    g_free(delivery->words);
    g_free(delivery->folder);
    g_free(delivery);
}

static void pause_for(Delivery *delivery, int64_t microseconds)
{
    eventfd_t count;
    poll(&(struct pollfd){delivery->nudge, POLLIN, 0}, 1, (int)(microseconds / 1000) + 1);
    eventfd_read(delivery->nudge, &count);
}

static void put_off(Delivery *delivery)
{
    bool is_again = delivery->put_off == delivery->waiting.document && delivery->pause_s > 0;
    delivery->put_off = delivery->waiting.document;
    delivery->pause_s = is_again ? MIN(2 * delivery->pause_s, LONGEST_PAUSE_S) : 1;
    delivery->not_before = g_get_monotonic_time() + delivery->pause_s * G_USEC_PER_SEC;
}

static void say(const Delivery *delivery, int level, const char *what, const char *words)
{
    const Waiting *waiting = &delivery->waiting;
    log_say(level, "run %" PRId64 ": %s: %s: %s%s%s", waiting->run,
            waiting->input ? waiting->input : "", waiting->path ? waiting->path : "", what,
            words && *words ? ": " : "", words ? words : "");
}

/* Takes the error. */
static void put_off_for(Delivery *delivery, GError *error)
{
    say(delivery, LOG_ERR, "the delivery waits", error->message);
    g_error_free(error);
    put_off(delivery);
}

/* The command */

/* The child records itself. It holds the store's lock until exec(), so no daemon can miss it. */
static void set_up_child(void *store)
{
    setsid();
    watermark_set(store_watermarks(store), WATERMARK_DELIVERY, process_own_identity());
    restore_signals();
}

static bool start_command(Delivery *delivery, const char *file, int output, GPid *command,
                          GError **error)
{
    const MountOptions *options = delivery->ingest->options;
    g_autofree char *attempt = g_strdup_printf("%" PRId64, delivery->waiting.attempts + 1);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "ROWTREE_FILE", file, true);
    environment = g_environ_setenv(environment, "ROWTREE_DOCUMENT", delivery->waiting.path, true);
    environment = g_environ_setenv(environment, "ROWTREE_ATTEMPT", attempt, true);
    const char *words[] = {"/bin/sh", "-c", options->deliver, NULL};
    const char *folder = access(options->on_run_folder, X_OK) == 0 ? options->on_run_folder : "/";
    int input = output >= 0 && fcntl(output, F_SETFL, O_APPEND) == 0
                    ? open(file, O_RDONLY | O_CLOEXEC)
                    : -1;
    if (input < 0)
        return rt_fail_errno(error, "cannot start the --deliver command");
    bool has_started = g_spawn_async_with_fds(
        folder, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD, set_up_child,
        delivery->ingest->store, command, input, output, output, error);
    close(input);
    return has_started;
}

static off_t size_of(int fd)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 ? facts.st_size : 0;
}

/* Returns false if its time is up. The command is left to be reaped. */
static bool wait_for_end(const Delivery *delivery, GPid command, int output)
{
    int64_t start = g_get_monotonic_time();
    for (int64_t waited = 0; waited <= delivery->ingest->options->deliver_timeout;
         waited = g_get_monotonic_time() - start) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)command, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
            return true;
        if (size_of(output) > MOST_OUTPUT)
            fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      size_of(output) - LAST_WORDS);
        g_usleep((gulong)CLAMP(waited / 8, 200, LONGEST_POLL_MS * 1000));
    }
    return false;
}

static char *last_words(int output)
{
    char bytes[LAST_WORDS];
    off_t end = size_of(output);
    size_t size = MIN(sizeof bytes, (size_t)end);
    if (!rt_pread_all(output, bytes, size, end - (off_t)size))
        size = 0;
    g_autofree char *text = g_strstrip(g_utf8_make_valid(size ? bytes : "", (gssize)size));
    g_auto(GStrv) lines = g_regex_split_simple("\\s*\\n\\s*", text, 0, 0);
    g_autofree char *line = g_strjoinv("; ", lines);
    return rt_printable(line, strlen(line));
}

static void judge_end(Delivery *delivery, bool has_ended, int status, int output)
{
    int code = has_ended && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    delivery->state = code == EX_OK         ? "delivered"
                      : code == EX_TEMPFAIL ? "waiting"
                      : code == EX_DATAERR  ? "refused"
                                            : "unknown";
    g_autofree char *words = last_words(output);
    g_autofree char *end = !has_ended  ? g_strdup("--deliver-timeout passed")
                           : code >= 0 ? g_strdup_printf("exit status %d", code)
                                       : g_strdup_printf("signal %d", WTERMSIG(status));
    delivery->words = code == EX_OK ? (*words ? g_strdup(words) : NULL)
                                    : g_strconcat(end, *words ? ": " : "", words, NULL);
}

static void run_command(Delivery *delivery, const char *file)
{
    g_autoptr(GError) error = NULL;
    GPid command = 0;
    /* Not a pipe, so that a transfer can end in peace if the daemon dies. */
    int output = memfd_create("output", MFD_CLOEXEC);
    if (start_command(delivery, file, output, &command, &error)) {
        bool has_ended = wait_for_end(delivery, command, output);
        if (!has_ended)
            kill(-command, SIGKILL);
        int status = -1;
        while (waitpid(command, &status, 0) < 0 && errno == EINTR)
            continue;
        /* What a failed command left running must not send behind the next one's back. */
        if (status != 0)
            kill(-command, SIGKILL);
        judge_end(delivery, has_ended, status, output);
    } else {
        delivery->state = "waiting";
        delivery->words = g_strdup(error->message);
    }
    if (output >= 0)
        close(output);
}

/* The catalogue */

/* A command may have recalled it meanwhile. */
static int note_sending(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    const Delivery *delivery = data;
    g_auto(Waiting) next = outgoing_next(db, 0);
    if (next.document != delivery->waiting.document)
        return ENOENT;
    outgoing_set(db, next.document, "sending", NULL);
    return 0;
}

static int note_outcome(Store *store, RtDb *db, void *data)
{
    const Delivery *delivery = data;
    int64_t document = delivery->waiting.document;
    if (g_str_equal(delivery->state, "delivered"))
        outgoing_remove(store, db, document, delivery->state, getuid(), delivery->words);
    else if (g_str_equal(delivery->state, "waiting"))
        outgoing_set(db, document, delivery->state, delivery->words);
    else
        outgoing_hold(store, db, document, delivery->state, delivery->words);
    return 0;
}

static void record_outcome(Delivery *delivery)
{
    GError *error = NULL;
    if (store_change(delivery->ingest->store, note_outcome, delivery, &error) != 0) {
        put_off_for(delivery, error);
        return;
    }
    if (g_str_equal(delivery->state, "waiting")) {
        put_off(delivery);
        g_autofree char *what =
            g_strdup_printf("not sent, next try in %" PRId64 " s", delivery->pause_s);
        say(delivery, LOG_WARNING, what, delivery->words);
    } else if (g_str_equal(delivery->state, "delivered")) {
        say(delivery, LOG_INFO, delivery->state, delivery->words);
    } else {
        g_autofree char *what = g_strconcat("held as ", delivery->state, NULL);
        say(delivery, LOG_ERR, what, delivery->words);
    }
    delivery->state = NULL;
    g_clear_pointer(&delivery->words, g_free);
}

static void attempt(Delivery *delivery)
{
    Store *store = delivery->ingest->store;
    const Waiting *waiting = &delivery->waiting;
    g_autofree char *file = g_build_filename(delivery->folder, path_name(waiting->path), NULL);
    GError *error = NULL;
    remove_folder(delivery->folder);
    mkdir(delivery->folder, 0700);
    if (!output_export(store, waiting->document, waiting->path, file, &error) &&
        strstr(error->message, DAMAGE_WORDS)) {
        delivery->state = "refused";
        delivery->words = g_strconcat("it was not sent: ", error->message, NULL);
        g_clear_error(&error);
    } else if (!error && store_change(store, note_sending, delivery, &error) == 0) {
        run_command(delivery, file);
    }
    remove_folder(delivery->folder);
    if (error)
        put_off_for(delivery, error);
}

static bool is_overlapped(Delivery *delivery)
{
    if (!process_is_running(delivery->inherited))
        delivery->inherited = 0;
    else if (g_get_monotonic_time() > delivery->inherited_deadline)
        kill(-(pid_t)(delivery->inherited & UINT32_MAX), SIGKILL);
    return delivery->inherited;
}

/* One attempt, or one pause. */
static void step(void *data)
{
    Delivery *delivery = data;
    Store *store = delivery->ingest->store;
    GError *error = NULL;
    delivery->is_idle = false;
    while (is_overlapped(delivery) && !delivery->stopped)
        pause_for(delivery, (int64_t)LONGEST_POLL_MS * 1000);
    if (!delivery->state) {
        RtDb *db = store_borrow(store);
        waiting_clear(&delivery->waiting);
        delivery->waiting = outgoing_next(db, 0);
        if (!store_give_back(store, db, &error))
            put_off_for(delivery, error);
        else if ((delivery->is_idle = !delivery->waiting.document))
            return;
    }
    int64_t left = delivery->not_before - g_get_monotonic_time();
    if (delivery->put_off == delivery->waiting.document && left > 0) {
        pause_for(delivery, left);
        return;
    }
    if (!delivery->state && !delivery->stopped)
        attempt(delivery);
    if (delivery->state)
        record_outcome(delivery);
}

static void end_step(void *data)
{
    Delivery *delivery = data;
    delivery->busy = false;
    if (!delivery->is_idle) {
        ingest_note_change(delivery->ingest);
        ingest_warn_of_change(delivery->ingest);
    }
    if (!delivery->is_idle || delivery->has_news)
        delivery_tend(delivery->ingest);
}

void delivery_tend(Ingest *ingest)
{
    Delivery *delivery = ingest->delivery;
    if (!delivery || delivery->stopped || ingest->is_paused)
        return;
    delivery->has_news = delivery->busy;
    if (delivery->busy) {
        eventfd_write(delivery->nudge, 1);
        return;
    }
    delivery->busy = true;
    thread_pool_submit(ingest->deliverer, step, end_step, delivery);
}

bool delivery_stop(Ingest *ingest)
{
    Delivery *delivery = ingest->delivery;
    if (!delivery)
        return false;
    delivery->stopped = true;
    eventfd_write(delivery->nudge, 1);
    return delivery->busy;
}
