#include "store/approval.h"

#include "base/error.h"
#include "base/file.h"
#include "sinks.h"
#include "store/command.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_PREFIX "rowtree-approval-"

enum { FILES_PER_CALL = 500, LONGEST_OUTPUT = 4000, POLL_MS = 20 };

struct Approver {
    char *script, *folder, *timeout_text;
    int64_t timeout; /* microseconds */
    GMutex lock;
    GHashTable *sessions; /* each command leads one, so its id is the command's */
};

/* Document number N is the one file in the folder N. */
struct Approval {
    RtSink sink;
    RtSink *next;
    Approver *approver;
    char *folder;
    bool has_folder;
    uint64_t count;
    GArray *files; /* int: the open record's, by cell; or -1 */
};

Approver *approver_new(const char *command, const char *timeout, GError **error)
{
    int64_t microseconds;
    if (!parse_time(timeout, &microseconds) || !command[strspn(command, " \t\n")]) {
        rt_fail(error, RT_ERROR_JOB,
                microseconds ? "--approve needs a command"
                             : "--approve-timeout takes a time such as 500ms, 30s, 10m or 1h");
        return NULL;
    }
    Approver *approver = g_new(Approver, 1);
    *approver = (Approver){
        .script = g_strconcat(command, strpbrk(command, " \t\n$;&|#") ? "" : " \"$@\"", NULL),
        .folder = g_get_current_dir(),
        .timeout_text = g_strdup(timeout),
        .timeout = microseconds,
        .sessions = g_hash_table_new(NULL, NULL),
    };
    g_mutex_init(&approver->lock);
    return approver;
}

void approver_free(Approver *approver)
{
    g_mutex_clear(&approver->lock);
    g_hash_table_unref(approver->sessions);
    g_free(approver->timeout_text);
    g_free(approver->folder);
    g_free(approver->script);
    g_free(approver);
}

const char *approver_warning(const Approver *approver)
{
    return strchr(approver->script, '$') || strstr(approver->script, "for ")
               ? NULL
               : "the --approve command is given no documents; put \"$@\" where their names belong";
}

bool approver_owns(Approver *approver, pid_t thread)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&approver->lock);
    (void)locked;
    return thread > 0 && g_hash_table_contains(approver->sessions, GINT_TO_POINTER(getsid(thread)));
}

/* Copying */

static bool cannot_copy(const Approval *approval, GError **error)
{
    return rt_fail_errno(error, "cannot copy the documents to %s for --approve", approval->folder);
}

static int create_copy(Approval *approval, const RtRecordCell *cell)
{
    if (!approval->has_folder && !(approval->has_folder = g_mkdtemp(approval->folder)))
        return -1;
    const char *slash = strrchr(cell->stem, '/');
    g_autofree char *folder =
        g_strdup_printf("%s/%" G_GUINT64_FORMAT, approval->folder, approval->count++);
    g_autofree char *path =
        g_strconcat(folder, "/", slash ? slash + 1 : cell->stem, cell->extension, NULL);
    return mkdir(folder, 0700) == 0 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                                    : -1;
}

static bool begin(RtSink *sink, RtRecord *record, GError **error)
{
    Approval *approval = (Approval *)sink;
    for (size_t i = 0; i < record->cell_count; i++) {
        int fd = rt_holds_file(record, i) ? create_copy(approval, &record->cells[i]) : -1;
        if (fd < 0 && rt_holds_file(record, i))
            return cannot_copy(approval, error);
        g_array_append_val(approval->files, fd);
    }
    return approval->next->begin(approval->next, record, error);
}

static bool write_bytes(RtSink *sink, size_t cell, const void *bytes, size_t size, GError **error)
{
    Approval *approval = (Approval *)sink;
    if (!rt_write_all(g_array_index(approval->files, int, cell), bytes, size))
        return cannot_copy(approval, error);
    return approval->next->write(approval->next, cell, bytes, size, error);
}

static bool close_copies(Approval *approval)
{
    bool closed = true;
    for (guint i = 0; i < approval->files->len; i++)
        if (g_array_index(approval->files, int, i) >= 0)
            closed &= close(g_array_index(approval->files, int, i)) == 0;
    g_array_set_size(approval->files, 0);
    return closed;
}

static bool end(RtSink *sink, GError **error)
{
    Approval *approval = (Approval *)sink;
    return close_copies(approval) ? approval->next->end(approval->next, error)
                                  : cannot_copy(approval, error);
}

static bool reject(RtSink *sink, const RtReject *bad_row, GError **error)
{
    RtSink *next = ((Approval *)sink)->next;
    return next->reject(next, bad_row, error);
}

static bool list(RtSink *sink, RtRecordVisitor visit, void *data, GError **error)
{
    RtSink *next = ((Approval *)sink)->next;
    return next->list(next, visit, data, error);
}

Approval *approval_new(Approver *approver, RtSink *next, const char *parent)
{
    Approval *approval = g_new(Approval, 1);
    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    *approval = (Approval){
        .sink = {.begin = begin, .write = write_bytes, .end = end, .reject = reject, .list = list},
        .next = next,
        .approver = approver,
        .folder = g_build_filename(absolute, FOLDER_PREFIX "XXXXXX", NULL),
        .files = g_array_new(FALSE, FALSE, sizeof(int)),
    };
    return approval;
}

RtSink *approval_sink(Approval *approval)
{
    return &approval->sink;
}

void approval_free(Approval *approval)
{
    close_copies(approval);
    if (approval->has_folder)
        remove_folder(approval->folder);
    g_array_unref(approval->files);
    g_free(approval->folder);
    g_free(approval);
}

void approvals_sweep(const char *parent)
{
    g_autoptr(GDir) names = g_dir_open(parent, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        if (g_str_has_prefix(name, FOLDER_PREFIX))
            remove_folder(path);
    }
}

/* Asking */

typedef struct {
    Approval *approval;
    const char *input;
    bool (*goes_on)(const RtSink *next, GError **error);
    int64_t deadline;
    GString *output;
} Question;

static void set_up_child(G_GNUC_UNUSED void *data)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals();
}

/* Returns the pipe that has all its output, or -1. */
static int start_command(Approver *approver, const GPtrArray *words, GPid *command, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return -1;
    const char *folder = access(approver->folder, X_OK) == 0 ? approver->folder : "/";
    g_mutex_lock(&approver->lock);
    if (g_spawn_async_with_fds(folder, (char **)words->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                               set_up_child, NULL, command, -1, ends[1], ends[1], error))
        g_hash_table_add(approver->sessions, GINT_TO_POINTER(*command));
    else
        close(g_steal_fd(&ends[0]));
    g_mutex_unlock(&approver->lock);
    close(ends[1]);
    return ends[0];
}

/* Whether anything came within that time. The pipe is closed at its end. */
static bool take_output(Question *question, int *pipe, int wait_ms)
{
    char bytes[4096];
    if (poll(&(struct pollfd){*pipe, POLLIN, 0}, 1, *pipe < 0 ? MIN(wait_ms, 1) : wait_ms) <= 0)
        return false;
    ssize_t size = read(*pipe, bytes, sizeof bytes);
    if (size <= 0)
        close(g_steal_fd(pipe));
    else if (question->output->len <= LONGEST_OUTPUT)
        g_string_append_len(question->output, bytes, size);
    return size > 0;
}

static bool wait_for_end(Question *question, GPid command, int *pipe, GError **error)
{
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)command, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
            return true;
        if (question->goes_on && !question->goes_on(question->approval->next, error))
            return false;
        if (g_get_monotonic_time() > question->deadline) {
            g_autofree char *input = rt_printable(question->input, strlen(question->input));
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
                        "%s: the --approve command timed out after %s, so nothing was published; "
                        "raise --approve-timeout, and try again",
                        input, question->approval->approver->timeout_text);
            return false;
        }
        take_output(question, pipe, POLL_MS);
    }
}

/* The output goes on one line, with each copy under its document's name. */
static bool refuse(const Question *question, int status, GError **error)
{
    g_autofree char *text = g_utf8_make_valid(question->output->str,
                                              (gssize)MIN(question->output->len, LONGEST_OUTPUT));
    g_autofree char *folder = g_regex_escape_string(question->approval->folder, -1);
    g_autofree char *pattern = g_strdup_printf("(?:file:/*)?%s/\\d+/", folder);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
    g_autofree char *named = g_strstrip(g_strjoinv("", parts));
    g_auto(GStrv) lines = g_regex_split_simple("\\s*\\n\\s*", named, 0, 0);
    g_autofree char *line = g_strjoinv("; ", lines);
    g_autofree char *shown = rt_printable(line, strlen(line));
    return rt_fail_at(error, RT_ERROR_DATA, question->input, 0, "not approved (%s %d)%s%s%s",
                      WIFEXITED(status) ? "exit status" : "signal",
                      WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                      *shown ? ": " : "", shown, question->output->len > LONGEST_OUTPUT ? "…" : "");
}

static bool call(Question *question, const GPtrArray *words, GError **error)
{
    Approver *approver = question->approval->approver;
    GPid command = 0;
    int pipe = start_command(approver, words, &command, error);
    if (pipe < 0)
        return false;
    g_string_truncate(question->output, 0);
    bool has_ended = wait_for_end(question, command, &pipe, error);
    /* Until it is reaped, no other group can have its id. */
    kill(-command, SIGKILL);
    while (question->output->len <= LONGEST_OUTPUT && take_output(question, &pipe, 0))
        continue;
    if (pipe >= 0)
        close(pipe);
    int status = -1;
    while (waitpid(command, &status, 0) < 0 && errno == EINTR)
        continue;
    g_mutex_lock(&approver->lock);
    g_hash_table_remove(approver->sessions, GINT_TO_POINTER(command));
    g_mutex_unlock(&approver->lock);
    return has_ended && (status == 0 || refuse(question, status, error));
}

static char *find_copy(const Approval *approval, uint64_t number, GError **error)
{
    g_autofree char *folder = g_strdup_printf("%s/%" G_GUINT64_FORMAT, approval->folder, number);
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    const char *name = names ? g_dir_read_name(names) : NULL;
    if (!name)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "%s: a copy for --approve has been removed", folder);
    return name ? g_build_filename(folder, name, NULL) : NULL;
}

bool approval_ask(Approval *approval, const char *input,
                  bool (*goes_on)(const RtSink *next, GError **error), GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    Question question = {approval, input, goes_on,
                         g_get_monotonic_time() + approval->approver->timeout, output};
    const char *const shell[] = {"/bin/sh", "-c", approval->approver->script, "approve"};
    for (uint64_t first = 0; first < approval->count; first += FILES_PER_CALL) {
        g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
        for (size_t i = 0; i < G_N_ELEMENTS(shell); i++)
            g_ptr_array_add(words, g_strdup(shell[i]));
        for (uint64_t number = first; number < MIN(approval->count, first + FILES_PER_CALL);
             number++) {
            char *path = find_copy(approval, number, error);
            if (!path)
                return false;
            g_ptr_array_add(words, path);
        }
        if (!call(&question, words, error))
            return false;
    }
    return true;
}
