#include "cli/run_report.h"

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

static bool fail_to_write(const CsvFile *csv, GError **error)
{
    return rt_fail_errno(error, "cannot write %s", csv->path);
}

static bool add_row(const CsvFile *csv, const GString *row, GError **error)
{
    return fwrite(row->str, row->len, 1, csv->file) == 1 || fail_to_write(csv, error);
}

static bool flush(const CsvFile *csv, GError **error)
{
    return !csv->file || (fflush(csv->file) == 0 && !ferror(csv->file)) ||
           fail_to_write(csv, error);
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

static bool open_csv(CsvFile *csv, const char *path, const char *header, GError **error)
{
    if (!path)
        return true;
    *csv = (CsvFile){path, open_to_write(path)};
    if (!csv->file)
        return fail_to_write(csv, error);
    fputs(header, csv->file);
    return flush(csv, error);
}

bool run_report_open(RunReport *self, const char *rejects_path, const char *status_path,
                     GError **error)
{
    return open_csv(&self->rejects, rejects_path, RT_REJECTS_HEADER, error) &&
           open_csv(&self->status, status_path, RT_STATUS_HEADER, error);
}

void run_report_close(RunReport *self)
{
    g_clear_pointer(&self->rejects.file, fclose);
    g_clear_pointer(&self->status.file, fclose);
}

bool run_report_reject(void *data, const RtReject *reject, GError **error)
{
    RunReport *self = data;
    if (self->bad_rows++ == 0)
        self->first_message = g_strdup(reject->message);
    if (!self->rejects.file || self->bad_rows <= BAD_ROWS_SHOWN) {
        progress_hide(self->progress);
        print_error(reject->message);
        g_free(self->last_shown);
        self->last_shown = g_strdup(reject->message);
        progress_show(self->progress);
    }
    if (!self->rejects.file)
        return true;
    g_autoptr(GString) row = g_string_new(NULL);
    rt_csv_append_reject(row, reject);
    return add_row(&self->rejects, row, error);
}

bool run_report_save_rejects(RunReport *self, GError **error)
{
    const CsvFile *csv = &self->rejects;
    if (!csv->file || self->bad_rows == 0)
        return true;
    /* A pipe or a terminal cannot be synced. */
    return flush(csv, error) &&
           (fsync(fileno(csv->file)) == 0 || errno == EINVAL || fail_to_write(csv, error));
}

static bool add_status(const CsvFile *csv, const char *input, const RtReport *report,
                       const GError *failure, GError **error)
{
    if (!csv->file)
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
    return add_row(csv, row, error) && flush(csv, error);
}

static void print_messages(const RunReport *self, const char *input, const RtReport *report,
                           const GError *failure)
{
    g_autofree char *name = rt_printable(input, strlen(input));
    if (self->rejects.file && self->bad_rows > BAD_ROWS_SHOWN) {
        g_autofree char *more = format_count(self->bad_rows - BAD_ROWS_SHOWN, "more bad row");
        g_autofree char *path = rt_printable(self->rejects.path, strlen(self->rejects.path));
        g_autofree char *message = g_strdup_printf("%s: %s; see %s", name, more, path);
        print_error(message);
    }
    for (const char *const *warning = report->warnings; warning && *warning; warning++)
        print_warning(*warning);
    if (failure && g_strcmp0(failure->message, self->first_message) != 0 &&
        g_strcmp0(failure->message, self->last_shown) != 0) {
        /* Among several runs, an error of the system must say which one it ended. */
        g_autofree char *message = strstr(failure->message, name)
                                       ? g_strdup(failure->message)
                                       : g_strdup_printf("%s: %s", name, failure->message);
        print_error(message);
    }
}

ExitStatus run_report_end_run(RunReport *self, const char *input, const RtReport *report,
                              const GError *failure)
{
    ExitStatus status = report->rejected > 0 ? EXIT_REJECTED : EXIT_DONE;
    if (failure)
        status = g_error_matches(failure, RT_ERROR, RT_ERROR_JOB) ? EXIT_USAGE : EXIT_FAILED;

    g_autoptr(GError) error = NULL;
    progress_hide(self->progress);
    print_messages(self, input, report, failure);
    if (!add_status(&self->status, input, report, failure, &error) ||
        !flush(&self->rejects, &error))
        status = worse_status(status, report_error(error));
    progress_show(self->progress);

    self->rows += report->rows;
    self->rejected += report->rejected;
    self->filtered += report->filtered;
    self->skipped_lines += report->skipped_lines;
    self->documents += failure ? 0 : report->documents;
    self->failed_runs += failure != NULL;
    self->bad_rows = 0;
    g_clear_pointer(&self->first_message, g_free);
    g_clear_pointer(&self->last_shown, g_free);
    return status;
}

static void append_count(GString *text, uint64_t count, const char *noun)
{
    g_autofree char *words = format_count(count, noun);
    g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", words);
}

char *run_report_totals(const RunReport *self)
{
    GString *text = g_string_new(NULL);
    append_count(text, self->rows, "row");
    if (self->rejected > 0)
        append_count(text, self->rejected, "bad row");
    if (self->filtered > 0)
        append_count(text, self->filtered, "filtered row");
    if (self->skipped_lines > 0)
        append_count(text, self->skipped_lines, "skipped line");
    append_count(text, self->documents, "document");
    if (self->failed_runs > 0)
        append_count(text, self->failed_runs, "failed run");
    return g_string_free(text, FALSE);
}
