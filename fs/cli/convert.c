#include "base/error.h"
#include "base/file.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/run_report.h"
#include "cli/sources.h"
#include "cli/stored_output.h"
#include "once.h"
#include "sinks.h"
#include "store/direct_run.h"

#include <signal.h>
#include <unistd.h>

enum { PATHS_BUFFER_SIZE = 64 * 1024 };

typedef struct {
    GStrv words; /* the job, then the inputs */
    GStrv params;
    char *output;
    char *store;
    char *rejects;
    char *status;
    char *folder;
    char *match;
    char *list;
    ApprovalOptions approval;
    Approver *approver; /* or NULL */
    gboolean list_has_nuls;
    gboolean merge;
    gboolean in_cells;
    gboolean reverse;
    gboolean quiet;
} Request;

typedef struct {
    const Request *request;
    RtJob *job;
    RtSink *sink; /* NULL with a store */
    Store *store;
    RunReport run_report;
    RtRun *run;
    uint64_t bytes_read;
    uint64_t bytes_in_all;
    bool reads_pipe;
    GString *paths; /* not printed yet */
    GError *paths_error;
} Conversion;

static void clear_request(Request *request)
{
    g_strfreev(request->words);
    g_strfreev(request->params);
    g_free(request->output);
    g_free(request->store);
    g_free(request->rejects);
    g_free(request->status);
    g_free(request->folder);
    g_free(request->match);
    g_free(request->list);
    g_free(request->approval.command);
    g_free(request->approval.timeout);
    g_clear_pointer(&request->approver, approver_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static const char *find_conflict(const Request *request)
{
    if (request->output && request->in_cells)
        return "--inline writes no files, so it cannot go with -o";
    if (request->output && !*request->output)
        return "-o needs the name of a folder";
    if (request->approval.command && !request->output)
        return "--approve needs -o, since standard output cannot be held back";
    if (request->store && (!request->output || !*request->store))
        return "--store needs a folder of its own, and -o";
    if (request->match && !request->folder)
        return "--match needs --from-folder";
    if (request->list_has_nuls && !request->list)
        return "-0 needs --files-from";
    if (request->rejects && g_strcmp0(request->rejects, request->status) == 0)
        return "--rejects and --status need a file each";
    return NULL;
}

static bool parse_request(Request *request, int argc, char **argv)
{
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "Put the documents in DIR, and print their paths", "DIR"},
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &request->store,
         "Remember here what has gone out, for once and {sequence()}", "DIR"},
        {"inline", 0, 0, G_OPTION_ARG_NONE, &request->in_cells,
         "Print the records with the documents in their cells", NULL},
        {"rejects", 0, 0, G_OPTION_ARG_FILENAME, &request->rejects, "List the bad rows in FILE",
         "FILE"},
        {"status", 0, 0, G_OPTION_ARG_FILENAME, &request->status,
         "List each run's state and counts in FILE", "FILE"},
        APPROVAL_OPTIONS(request->approval),
        {"from-folder", 0, 0, G_OPTION_ARG_FILENAME, &request->folder,
         "Read the files in DIR, in sorted order", "DIR"},
        {"match", 0, 0, G_OPTION_ARG_FILENAME, &request->match,
         "Choose them by GLOB, not by the job's match", "GLOB"},
        {"files-from", 0, 0, G_OPTION_ARG_FILENAME, &request->list,
         "Read the files that FILE lists, one on each line", "FILE"},
        {"null", '0', 0, G_OPTION_ARG_NONE, &request->list_has_nuls,
         "The names in that list end in NUL", NULL},
        {"merge", 0, 0, G_OPTION_ARG_NONE, &request->merge, "Make all the inputs one run", NULL},
        {"reverse", 0, 0, G_OPTION_ARG_NONE, &request->reverse,
         "Run a path job backwards: XML in, CSV out", NULL},
        MEMORY_OPTION,
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request->quiet, "Show no progress bar and no totals",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "JOB [INPUT...]",
        .least = 1,
        .most = ANY_NUMBER,
        .summary = "Convert each INPUT by the job. An INPUT is a file, NAME=FILE for one of the\n"
                   "job's inputs, or - for standard input, which is the default.\n"
                   "Without -o or --inline, the one document goes to standard output.",
        .example = "rowtree convert orders.job.xml orders.csv -o out",
        .options = options,
        .params = &request->params,
    };
    request->words = parse_words(&usage, argc, argv);
    if (!request->words)
        return false;
    const char *conflict = find_conflict(request);
    if (conflict)
        usage_error("%s", conflict);
    return !conflict && load_approver(&request->approval, &request->approver);
}

static bool streams(const Request *request)
{
    return !request->output && !request->in_cells;
}

static RtSink *open_sink(const Request *request, RtJob *job, size_t run_count, GError **error)
{
    if (request->output)
        return rt_folder_sink_new(job, request->output);
    if (request->in_cells)
        return rt_inline_sink_new(job, STDOUT_FILENO, error);
    if (run_count > 1 && !rt_stream_sink_can_join(job)) {
        rt_fail(error, RT_ERROR_JOB,
                "each input makes a document of its own, and standard output takes only one; "
                "use -o DIR, or --merge");
        return NULL;
    }
    if (rt_job_info(job)->compresses && isatty(STDOUT_FILENO)) {
        rt_fail(error, RT_ERROR_JOB,
                "a compressed document would garble the terminal; use -o DIR, or redirect it");
        return NULL;
    }
    return rt_stream_sink_new(job, STDOUT_FILENO);
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

/* Nothing that the command writes may overwrite a file that it reads. */
static bool protect(const Conversion *self, const struct stat *file, GError **error)
{
    const Request *request = self->request;
    const char *const tables[] = {request->rejects, request->status};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (is_same_file(tables[i], file))
            return rt_fail_at(error, RT_ERROR_JOB, tables[i], 0,
                              "the run reads this file, and would overwrite it; name another");
    if (request->output && self->sink)
        rt_folder_sink_protect(self->sink, file);
    return true;
}

/* A file that is not there fails its own run, later. */
static bool survey_sources(Conversion *self, const GPtrArray *runs, GError **error)
{
    struct stat file;
    if (stat(self->request->words[0], &file) == 0 && !protect(self, &file, error))
        return false;
    for (size_t i = 0; i < rt_job_info(self->job)->input_count; i++) {
        const char *table = rt_job_input(self->job, i)->file;
        if (table && stat(table, &file) == 0 && !protect(self, &file, error))
            return false;
    }
    for (size_t i = 0; i < runs->len; i++) {
        const GPtrArray *sources = runs->pdata[i];
        for (size_t j = 0; j < sources->len; j++) {
            const Source *source = sources->pdata[j];
            if ((source->path ? stat(source->path, &file) : fstat(STDIN_FILENO, &file)) != 0)
                continue;
            self->bytes_in_all += (uint64_t)file.st_size;
            self->reads_pipe |= !S_ISREG(file.st_mode);
            if (S_ISREG(file.st_mode) && !protect(self, &file, error))
                return false;
        }
    }
    return true;
}

static bool flush_paths(Conversion *self)
{
    progress_hide(self->run_report.progress);
    if (!rt_write_all(STDOUT_FILENO, self->paths->str, self->paths->len))
        rt_fail_errno(&self->paths_error, "cannot write to standard output");
    progress_show(self->run_report.progress);
    g_string_truncate(self->paths, 0);
    return !self->paths_error;
}

static bool add_path(void *data, const char *const *cells, const char *input)
{
    Conversion *self = data;
    rt_paths_append_row(self->paths, self->job, cells, input);
    return self->paths->len < PATHS_BUFFER_SIZE || flush_paths(self);
}

static void print_paths(Conversion *self)
{
    if (rt_folder_sink_paths(self->sink, add_path, self, &self->paths_error))
        flush_paths(self);
}

static bool observe_feed(void *data, size_t size, GError **error)
{
    Conversion *self = data;
    self->bytes_read += size;
    progress_update(self->run_report.progress, self->bytes_read,
                    self->run_report.rows + rt_run_report(self->run)->rows);
    return !self->sink || rt_sink_goes_on(self->sink, error);
}

static ExitStatus convert_run(Conversion *self, const GPtrArray *sources)
{
    g_autoptr(GError) failure = NULL;
    const Source *first = sources->pdata[0];
    Approver *approver = self->request->approver;
    g_autoptr(DirectRun) direct = self->store
                                      ? direct_run_new(self->store, self->job, first->name, false,
                                                       run_report_reject, &self->run_report)
                                      : NULL;
    RtSink *sink = direct ? direct_run_sink(direct) : self->sink;
    Approval *approval = approver ? approval_new(approver, sink, g_get_tmp_dir()) : NULL;
    self->run = rt_run_new(self->job, approval ? approval_sink(approval) : sink, NULL);
    if (direct)
        rt_run_use_outbox(self->run, direct_run_outbox(direct));
    bool published = complete_run(self->run, sources, observe_feed, self, &failure) &&
                     (!approval || approval_ask(approval, first->name,
                                                direct ? NULL : rt_sink_goes_on, &failure)) &&
                     run_report_save_rejects(&self->run_report, &failure) &&
                     (direct || rt_sink_commit(sink, &failure));
    if (direct)
        direct_run_end(direct, rt_run_report(self->run), &failure);
    else if (published && self->request->output)
        print_paths(self);
    ExitStatus status =
        run_report_end_run(&self->run_report, first->name, rt_run_report(self->run), failure);
    rt_run_free(g_steal_pointer(&self->run));
    g_clear_pointer(&approval, approval_free);
    if (!direct)
        rt_sink_reset(sink);
    if (!published)
        die_if_signalled();
    return status;
}

static ExitStatus convert_runs(Conversion *self, const GPtrArray *runs)
{
    const Request *request = self->request;
    bool is_watched = !request->quiet && isatty(STDERR_FILENO);
    if (is_watched && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
        (request->output || !isatty(STDOUT_FILENO)))
        self->run_report.progress = progress_start(self->reads_pipe ? 0 : self->bytes_in_all);
    int64_t started = g_get_monotonic_time();

    ExitStatus status = EXIT_DONE;
    size_t done = 0;
    /* A failed run may leave half a row on standard output, which nothing must follow. */
    while (done < runs->len && !self->paths_error &&
           !(streams(request) && self->run_report.failed_runs > 0)) {
        die_if_signalled();
        status = worse_status(status, convert_run(self, runs->pdata[done++]));
    }
    progress_stop(g_steal_pointer(&self->run_report.progress));

    g_autoptr(GError) error = NULL;
    if (self->store && !stored_output_move(self->store, self->job, request->output, &error))
        status = worse_status(status, report_error(error));
    if (self->paths_error) {
        g_prefix_error(&self->paths_error, "the documents were published, but not their paths: ");
        status = worse_status(status, report_error(self->paths_error));
    }
    if (done < runs->len) {
        g_autofree char *rest = format_count(runs->len - done, "more run");
        g_autofree char *message = g_strdup_printf("stopped before %s", rest);
        print_error(message);
    }
    if (is_watched) {
        g_autofree char *totals = run_report_totals(&self->run_report);
        double seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
        fprintf(stderr, "%s in %.1f s\n", totals, seconds);
    }
    return status;
}

static ExitStatus convert(const Request *request, RtJob *job, const GPtrArray *runs)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store =
        request->store
            ? stored_output_open(request->store, job, request->words[0], request->params, &error)
            : NULL;
    g_autoptr(RtSink) sink = request->store ? NULL : open_sink(request, job, runs->len, &error);
    if (!sink && !store)
        return report_error(error);
    g_autoptr(GString) paths = g_string_new(NULL);
    rt_paths_append_header(paths, job);
    Conversion self = {
        .request = request, .job = job, .sink = sink, .store = store, .paths = paths};
    if (sink)
        rt_sink_on_reject(sink, run_report_reject, &self.run_report);

    /* These must come as errors, or staged files would be left behind. */
    signal(SIGXFSZ, SIG_IGN);
    if (request->output)
        signal(SIGPIPE, SIG_IGN);
    interrupt_on_signal(sink);
    bool is_ready = survey_sources(&self, runs, &error) &&
                    run_report_open(&self.run_report, request->rejects, request->status, &error);
    ExitStatus status = is_ready ? convert_runs(&self, runs) : report_error(error);
    interrupt_on_signal(NULL);
    run_report_close(&self.run_report);
    g_clear_error(&self.paths_error);
    return status;
}

ExitStatus command_convert(int argc, char **argv)
{
    g_auto(Request) request = {0};
    if (!parse_request(&request, argc, argv))
        return EXIT_USAGE;
    g_autoptr(RtJob) job =
        (request.reverse ? load_reversed_job : load_job)(request.words[0], request.params);
    if (!job)
        return EXIT_USAGE;

    const SourceOptions sources = {
        .words = request.words + 1,
        .folder = request.folder,
        .match = request.match,
        .list = request.list,
        .list_has_nuls = request.list_has_nuls,
        .merge = request.merge,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = plan_runs(job, &sources, &error);
    if (!runs)
        return report_error(error);
    if (runs->len == 0)
        print_warning("there is no file to convert");
    return convert(&request, job, runs);
}
