#include "cli/account.h"

#include "base/csv_text.h"
#include "base/error.h"
#include "cli/options.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* When a file has them all, more would only bury the other messages. */
enum { BAD_ROWS_SHOWN = 100 };

static bool fail_to_write(const Table *table, GError **error)
{
    return rt_fail_errno(error, "cannot write %s", table->path);
}

static bool add_row(const Table *table, const GString *row, GError **error)
{
    return fwrite(row->str, row->len, 1, table->file) == 1 || fail_to_write(table, error);
}

static bool flush(const Table *table, GError **error)
{
    return !table->file || (fflush(table->file) == 0 && !ferror(table->file)) ||
           fail_to_write(table, error);
}

/* The descriptor of standard output or error, if path is where that one writes; or else -1. */
static int standard_stream_at(const char *path)
{
    struct stat file, stream;
    if (stat(path, &file) != 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev &&
            stream.st_ino == file.st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

/* Opening /dev/stderr anew would empty a log that it leads to, and then write over the other
 * lines. A service's socket cannot be opened at all. */
static FILE *open_to_write(const char *path)
{
    int stream = standard_stream_at(path);
    if (stream < 0)
        return fopen(path, "we");
    int fd = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file)
        setlinebuf(file);
    else if (fd >= 0)
        close(fd);
    return file;
}

static bool open_table(Table *table, const char *path, const char *header, GError **error)
{
    if (!path)
        return true;
    *table = (Table){path, open_to_write(path)};
    if (!table->file)
        return fail_to_write(table, error);
    fputs(header, table->file);
    return flush(table, error);
}

bool account_open(Account *account, const char *rejects_path, const char *status_path,
                  GError **error)
{
    return open_table(&account->rejects, rejects_path, RT_REJECTS_HEADER, error) &&
           open_table(&account->status, status_path, RT_STATUS_HEADER, error);
}

void account_close(Account *account)
{
    g_clear_pointer(&account->rejects.file, fclose);
    g_clear_pointer(&account->status.file, fclose);
}

bool account_reject(void *data, const RtReject *reject, GError **error)
{
    Account *account = data;
    if (account->bad_rows++ == 0)
        account->first_message = g_strdup(reject->message);
    if (!account->rejects.file || account->bad_rows <= BAD_ROWS_SHOWN) {
        progress_hide(account->progress);
        print_error(reject->message);
        g_free(account->last_shown);
        account->last_shown = g_strdup(reject->message);
        progress_show(account->progress);
    }
    if (!account->rejects.file)
        return true;
    g_autoptr(GString) row = g_string_new(NULL);
    rt_csv_append_reject(row, reject);
    return add_row(&account->rejects, row, error);
}

bool account_save_rejects(Account *account, GError **error)
{
    const Table *table = &account->rejects;
    if (!table->file || account->bad_rows == 0)
        return true;
    /* A pipe or a terminal cannot be synced. */
    return flush(table, error) &&
           (fsync(fileno(table->file)) == 0 || errno == EINVAL || fail_to_write(table, error));
}

static bool add_status(const Table *table, const char *input, const RtReport *report,
                       const GError *failure, GError **error)
{
    if (!table->file)
        return true;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *finished = g_date_time_format(now, "%FT%TZ");
    g_autofree char *message = failure ? g_strdup(failure->message) : rt_status_message(report);
    g_autofree char *name = g_utf8_make_valid(input, -1);
    g_autoptr(GString) row = g_string_new(NULL);
    rt_csv_append(row, name, true, ',');
    g_string_append_printf(row, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s,",
                           failure ? "failed" : "done", report->rows, report->rejected,
                           failure ? 0 : report->documents, finished);
    rt_csv_append(row, message, true, '\n');
    return add_row(table, row, error) && flush(table, error);
}

static void print_messages(const Account *account, const char *input, const RtReport *report,
                           const GError *failure)
{
    g_autofree char *name = rt_printable(input, strlen(input));
    if (account->rejects.file && account->bad_rows > BAD_ROWS_SHOWN) {
        g_autofree char *more = format_count(account->bad_rows - BAD_ROWS_SHOWN, "more bad row");
        g_autofree char *path = rt_printable(account->rejects.path, strlen(account->rejects.path));
        g_autofree char *message = g_strdup_printf("%s: %s; see %s", name, more, path);
        print_error(message);
    }
    for (const char *const *warning = report->warnings; warning && *warning; warning++)
        print_warning(*warning);
    if (failure && g_strcmp0(failure->message, account->first_message) != 0 &&
        g_strcmp0(failure->message, account->last_shown) != 0) {
        /* Among several runs, an error of the system must say which one it ended. */
        g_autofree char *message = strstr(failure->message, name)
                                       ? g_strdup(failure->message)
                                       : g_strdup_printf("%s: %s", name, failure->message);
        print_error(message);
    }
}

ExitStatus account_end_run(Account *account, const char *input, const RtReport *report,
                           const GError *failure)
{
    ExitStatus status = report->rejected > 0 ? EXIT_REJECTED : EXIT_DONE;
    if (failure)
        status = g_error_matches(failure, RT_ERROR, RT_ERROR_JOB) ? EXIT_USAGE : EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    progress_hide(account->progress);
    print_messages(account, input, report, failure);
    if (!add_status(&account->status, input, report, failure, &error) ||
        !flush(&account->rejects, &error))
        status = worse_status(status, report_error(error));
    progress_show(account->progress);

    account->rows += report->rows;
    account->rejected += report->rejected;
    account->filtered += report->filtered;
    account->documents += failure ? 0 : report->documents;
    account->failed_runs += failure != NULL;
    account->bad_rows = 0;
    g_clear_pointer(&account->first_message, g_free);
    g_clear_pointer(&account->last_shown, g_free);
    return status;
}

static void append_count(GString *text, uint64_t count, const char *noun)
{
    g_autofree char *words = format_count(count, noun);
    g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", words);
}

char *account_totals(const Account *account)
{
    GString *text = g_string_new(NULL);
    append_count(text, account->rows, "row");
    if (account->rejected > 0)
        append_count(text, account->rejected, "bad row");
    if (account->filtered > 0)
        append_count(text, account->filtered, "filtered row");
    append_count(text, account->documents, "document");
    if (account->failed_runs > 0)
        append_count(text, account->failed_runs, "failed run");
    return g_string_free(text, FALSE);
}
