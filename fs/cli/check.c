#include "base/error.h"
#include "cli/options.h"
#include "cli/run_report.h"
#include "cli/sources.h"
#include "job_print.h"
#include "once.h"
#include "page.h"
#include "sinks.h"

#include <archive.h>
#include <sys/stat.h>

enum { HEAD_SIZE = 16 * 1024, SHOWN_LINES = 20, SHOWN_CHARACTERS = 200 };

/* A sink that keeps only the start of the first document. */
typedef struct {
    RtSink sink;
    RunReport run_report;
    char *name;
    size_t cell;
    bool is_open;
    GString *head;
} Preview;

static bool begin(RtSink *sink, RtRecord *record, G_GNUC_UNUSED GError **error)
{
    Preview *preview = (Preview *)sink;
    for (size_t i = 0; i < record->cell_count && !preview->name; i++) {
        if (rt_holds_file(record, i)) {
            preview->name = g_strconcat(record->cells[i].stem, record->cells[i].extension, NULL);
            preview->cell = i;
            preview->is_open = true;
        }
    }
    return true;
}

static bool write_bytes(RtSink *sink, size_t cell, const void *bytes, size_t size,
                        G_GNUC_UNUSED GError **error)
{
    Preview *preview = (Preview *)sink;
    size_t room = HEAD_SIZE - preview->head->len;
    if (preview->is_open && cell == preview->cell)
        g_string_append_len(preview->head, bytes, (gssize)MIN(size, room));
    return true;
}

static bool end(RtSink *sink, G_GNUC_UNUSED GError **error)
{
    ((Preview *)sink)->is_open = false;
    return true;
}

static bool reject(RtSink *sink, const RtReject *bad_row, GError **error)
{
    return run_report_reject(&((Preview *)sink)->run_report, bad_row, error);
}

/* There are no files for an <index> to list. */
static bool list(G_GNUC_UNUSED RtSink *sink, G_GNUC_UNUSED RtRecordVisitor visit,
                 G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void unpack(GString *head)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_zip_streamable(archive);
    archive_read_support_format_raw(archive);
    struct archive_entry *entry;
    char plain[HEAD_SIZE];
    la_ssize_t size = 0;
    if (archive_read_open_memory(archive, head->str, head->len) == ARCHIVE_OK &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK)
        size = archive_read_data(archive, plain, sizeof plain);
    archive_read_free(archive);
    g_string_truncate(head, 0);
    g_string_append_len(head, plain, MAX(size, 0));
}

/* Tabs indent a document, and are safe to show. */
static void print_document_line(GString *out, const char *line)
{
    bool is_long = g_utf8_strlen(line, -1) > SHOWN_CHARACTERS;
    g_autofree char *part = is_long ? g_utf8_substring(line, 0, SHOWN_CHARACTERS) : g_strdup(line);
    int tabs = (int)strspn(part, "\t");
    g_autofree char *shown = rt_printable(part + tabs, strlen(part + tabs));
    g_string_append_printf(out, "%.*s%s%s\n", tabs, part, shown, is_long ? "…" : "");
}

static void print_head(GString *out, Preview *preview, const RtJobInfo *job)
{
    if (job->compresses)
        unpack(preview->head);
    size_t decoded; /* asking for it allows the head to end inside a character */
    g_autofree char *text = g_convert(preview->head->str, (gssize)preview->head->len, "UTF-8",
                                      job->encoding, &decoded, NULL, NULL);
    if (!text || !*text)
        return;
    g_autofree char *name = rt_printable(preview->name, strlen(preview->name));
    g_string_append_printf(out, "\n%s begins:\n", name);
    g_auto(GStrv) lines = g_regex_split_simple("\\R", text, 0, 0);
    for (size_t i = 0; lines[i] && (*lines[i] || lines[i + 1]); i++) {
        if (i == SHOWN_LINES) {
            g_string_append(out, "…\n");
            break;
        }
        print_document_line(out, lines[i]);
    }
}

/* Appends to `out` what it prints. Unless `example` is NULL, it receives the values. */
static ExitStatus try_sample(RtJob *job, const GPtrArray *sources, GString *out,
                             RtExample **example)
{
    g_autoptr(GString) head = g_string_new(NULL);
    Preview preview = {
        .sink = {.begin = begin, .write = write_bytes, .end = end, .reject = reject, .list = list},
        .head = head,
    };
    RtOutbox outbox = rt_blank_outbox(rt_job_info(job));
    g_autoptr(RtRun) run = rt_run_new(job, &preview.sink, NULL);
    if (example)
        *example = rt_example_new(job, run);
    rt_run_use_outbox(run, &outbox);
    g_autoptr(GError) failure = NULL;
    complete_run(run, sources, NULL, NULL, &failure);
    const char *input = ((const Source *)sources->pdata[0])->name;
    ExitStatus status = run_report_end_run(&preview.run_report, input, rt_run_report(run), failure);

    g_autofree char *name = rt_printable(input, strlen(input));
    g_autofree char *totals = run_report_totals(&preview.run_report);
    size_t start = out->len;
    g_string_append_printf(out, "\n%s: %s\n", name, totals);
    if (!failure && preview.name)
        print_head(out, &preview, rt_job_info(job));
    fputs(out->str + start, stdout);
    g_free(preview.name);
    return status;
}

/* Who forgets the page's name gives the sample's in its place. */
static bool may_replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    char start[sizeof RT_PAGE_START] = "";
    FILE *file = fopen(path, "rbe");
    bool is_page = file && fgets(start, sizeof start, file) && g_str_equal(start, RT_PAGE_START);
    if (file)
        (void)fclose(file);
    return is_page;
}

static ExitStatus write_page(const char *path, const char *page)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(page, file) >= 0;
    if (file && fclose(file) == 0 && is_written)
        return EXIT_DONE;
    g_autoptr(GError) error = NULL;
    rt_fail_errno(&error, "%s: cannot write the page", path);
    return report_error(error);
}

ExitStatus command_check(int argc, char **argv)
{
    g_auto(GStrv) params = NULL;
    g_autofree char *html = NULL;
    const GOptionEntry options[] = {
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html,
         "Also draw the mapping as a page, to read or print", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "JOB [SAMPLE...]",
        .least = 1,
        .most = ANY_NUMBER,
        .summary = "Check a job and draw its tree. With a sample, also report its bad rows and\n"
                   "show the top of its first document. No document is written.",
        .example = "rowtree check orders.job.xml orders.csv",
        .options = options,
        .params = &params,
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    g_autoptr(RtJob) job = words ? load_job(words[0], params) : NULL;
    if (!job)
        return EXIT_USAGE;
    if (html && !may_replace(html))
        return usage_error("--html would replace a file that is no page; give it another name");
    g_autofree char *drawing = rt_job_draw(job);
    fputs(drawing, stdout);
    g_autofree char *names = words[1] ? NULL : rt_job_unconfirmed_names(job);
    if (names && *names)
        printf("\nOnly a sample can confirm that a header has these: %s\n", names);
    ExitStatus status = finish_output(EXIT_DONE);

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs =
        words[1] ? plan_runs(job, &(SourceOptions){.words = words + 1}, &error) : g_ptr_array_new();
    if (!runs)
        return report_error(error);
    g_autoptr(GString) report = g_string_new("");
    g_autoptr(RtExample) example = NULL;
    for (size_t i = 0; i < runs->len; i++) {
        ExitStatus own = try_sample(job, runs->pdata[i], report, html && i == 0 ? &example : NULL);
        status = finish_output(worse_status(status, own));
    }
    if (!html)
        return status;
    g_autofree char *page = rt_job_page(job, example, report->str);
    return worse_status(status, write_page(html, page));
}
