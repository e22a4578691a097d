/* A run: one reader after another, all feeding one pipeline. */
#include "run.h"

#include "base/error.h"
#include "index.h"
#include "once.h"
#include "packed_reader.h"
#include "pipeline.h"
#include "relate/relate.h"
#include "relate/table_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_SIZE = 128 * 1024, TABLE_SHIFT = 56 };

typedef struct {
    bool was_opened;
    uint64_t table_rows;
    RtSha256 digest; /* for {id()}; each input has its own, so that their order is no matter */
} Source;

struct RtRun {
    RtStage intake;
    RtJob *job;
    RtReporter reporter;
    RtPipeline pipeline;
    Source *sources; /* by input */
    GStringChunk *names;
    RtReader *reader; /* of the open file, or NULL */
    size_t input;
    bool reads_old_rows; /* for long units, in place of skipping them */
    bool counts_rows;    /* those of the open file */
    uint64_t serial;
};

static bool take_row(RtStage *stage, RtRow *row)
{
    RtRun *run = (RtRun *)stage;
    /* A table may serve other runs, so its rows are numbered apart. */
    row->origins[row->input].serial = run->counts_rows ? ++run->serial
                                                       : (uint64_t)row->input << TABLE_SHIFT |
                                                             ++run->sources[row->input].table_rows;
    if (G_UNLIKELY(run->reads_old_rows))
        run->reporter.last_old_rows[row->input] = run->serial;
    if (run->reporter.watcher)
        run->reporter.watcher->read(run->reporter.watcher, row);
    if (run->reporter.skipping) {
        run->reporter.skipped_rows = true;
        /* A join needs them all the same, since new rows may join them. */
        if (run->job->inputs->len == 1)
            return true;
        row->origins[row->input].serial |= RT_SKIPPED;
    } else {
        run->reporter.report.rows += run->counts_rows;
    }
    return run->pipeline.first->row(run->pipeline.first, row);
}

RtRun *rt_run_new(RtJob *job, RtSink *sink, const char *scratch_folder)
{
    RtRun *run = g_new0(RtRun, 1);
    run->intake.row = take_row;
    run->job = rt_job_ref(job);
    run->names = g_string_chunk_new(1024);
    run->sources = g_new0(Source, job->inputs->len);
    rt_reporter_init(&run->reporter, job, sink, scratch_folder);
    for (guint i = 0; i < job->inputs->len; i++)
        sha256_init(&run->sources[i].digest);
    if (!rt_job_needs_outbox(&job->info))
        rt_pipeline_init(&run->pipeline, &run->reporter);
    return run;
}

void rt_run_use_outbox(RtRun *run, RtOutbox *outbox)
{
    if (!rt_job_needs_outbox(&run->job->info))
        return;
    run->reporter.outbox = outbox;
    rt_pipeline_init(&run->pipeline, &run->reporter);
}

void rt_run_watch(RtRun *run, RtWatcher *watcher)
{
    run->reporter.watcher = watcher;
    if (run->pipeline.stages) {
        rt_pipeline_clear(&run->pipeline);
        rt_pipeline_init(&run->pipeline, &run->reporter);
    }
}

static bool has_its_outbox(RtRun *run)
{
    if (run->reporter.outbox || !rt_job_needs_outbox(&run->job->info))
        return true;
    GError *error = NULL;
    rt_fail_at(&error, RT_ERROR_JOB, run->job->path, 0,
               "%s needs a store to remember what has gone out; mount the job, or give convert "
               "--store DIR",
               run->job->once ? "once" : "{sequence()}");
    return rt_stop(&run->reporter, error);
}

void rt_run_free(RtRun *run)
{
    if (run->reader)
        run->reader->free(run->reader);
    rt_pipeline_clear(&run->pipeline);
    rt_reporter_clear(&run->reporter);
    g_free(run->sources);
    g_string_chunk_free(run->names);
    rt_job_unref(run->job);
    g_free(run);
}

static bool close_file(RtRun *run)
{
    RtReader *reader = g_steal_pointer(&run->reader);
    if (reader) {
        if (!run->reporter.stopped)
            reader->finish(reader);
        reader->free(reader);
    }
    return !run->reporter.stopped;
}

/* The names outlive the run. */
static bool open_file(RtRun *run, size_t input, const char *name, const char *path)
{
    if (!close_file(run) || !has_its_outbox(run))
        return false;
    if (input == 0 && !run->reporter.input_name)
        run->reporter.input_name = name;
    run->input = input;
    run->counts_rows = !rt_job_input(run->job, input)->is_table;
    run->sources[input].was_opened = true;
    run->reader = rt_file_reader_new(&run->reporter, run->job->inputs->pdata[input], name, path,
                                     &run->intake);
    return !run->reporter.stopped;
}

bool rt_run_open(RtRun *run, size_t input, const char *name, const char *path)
{
    g_return_val_if_fail(input < run->job->inputs->len, false);
    name = g_string_chunk_insert(run->names, name);
    return open_file(run, input, name, path ? g_string_chunk_insert(run->names, path) : name);
}

bool rt_run_feed(RtRun *run, const void *bytes, size_t size)
{
    if (run->reporter.stopped)
        return false;
    g_return_val_if_fail(run->reader, false);
    if (run->reporter.digest)
        sha256_update(&run->sources[run->input].digest, size, bytes);
    return run->reader->feed(run->reader, bytes, size);
}

static bool stop_reading(RtRun *run, const char *path)
{
    GError *error = NULL;
    rt_fail_errno(&error, "cannot read %s", path);
    return rt_stop(&run->reporter, error);
}

static bool feed_descriptor(RtRun *run, int fd, const char *path)
{
    g_autofree char *buffer = g_malloc(READ_SIZE);
    for (;;) {
        ssize_t size = read(fd, buffer, READ_SIZE);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return stop_reading(run, path);
        if (size > 0 && !rt_run_feed(run, buffer, (size_t)size))
            return false;
    }
}

bool rt_run_feed_file(RtRun *run, size_t input, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return stop_reading(run, path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *full_path = g_canonicalize_filename(path, NULL);
    bool goes_on = rt_run_open(run, input, name, full_path) && feed_descriptor(run, fd, path);
    close(fd);
    return goes_on;
}

bool rt_run_end_row(RtRun *run)
{
    return !run->reporter.stopped && (!run->reader || run->reader->end_row(run->reader));
}

void rt_run_relocate(RtRun *run, const char *file, uint64_t line)
{
    run->reporter.is_shuffled = true;
    run->reader->relocate(run->reader, file, line);
}

void rt_run_skip(RtRun *run, bool on)
{
    *(run->job->info.has_long_units ? &run->reads_old_rows : &run->reporter.skipping) = on;
}

/* A table that brought a warning or a bad row is not kept, so that each run reports those. */
static bool read_table(RtRun *run, const RtInput *input, int fd, RtCachedTable *read)
{
    const RtReport *report = &run->reporter.report;
    uint64_t filtered = report->filtered, remarks = report->rejected + run->reporter.warning_count;
    int64_t now = g_get_real_time();
    g_autofree char *whole_path = g_canonicalize_filename(input->info.file, NULL);
    const char *path = g_intern_string(whole_path);
    if (!open_file(run, input->index, strrchr(path, '/') + 1, path) ||
        !feed_descriptor(run, fd, path) || !close_file(run) ||
        !(read->table = rt_join_seal_table(run->pipeline.first, input)))
        return false;
    read->filtered = report->filtered - filtered;
    read->digest = rt_sha256_hex(run->sources[input->index].digest);
    if (remarks == report->rejected + run->reporter.warning_count && !run->job->uses_now)
        rt_table_cache_keep(run->job, input, read, now);
    return true;
}

static bool load_table(RtRun *run, const RtInput *input, RtSha256Hex *digest)
{
    int fd = open(input->info.file, O_RDONLY | O_CLOEXEC);
    RtCachedTable table = {0};
    bool goes_on = (fd >= 0 && fstat(fd, &table.file) == 0) || stop_reading(run, input->info.file);
    if (goes_on && rt_table_cache_find(run->job, input, &table)) {
        rt_join_use_table(run->pipeline.first, input, table.table);
        run->reporter.report.filtered += table.filtered;
    } else if (goes_on) {
        goes_on = read_table(run, input, fd, &table);
    }
    if (fd >= 0)
        close(fd);
    *digest = table.digest;
    return goes_on;
}

/* Reads the job's own tables, and makes sure that the caller brought every other input. */
static bool complete_inputs(RtRun *run)
{
    for (guint i = 0; i < run->job->inputs->len; i++) {
        const RtInput *input = run->job->inputs->pdata[i];
        Source *source = &run->sources[i];
        if (!source->was_opened && input->info.is_optional)
            continue;
        if (!source->was_opened && !input->info.file) {
            GError *error = NULL;
            rt_fail_at(&error, RT_ERROR_JOB, run->job->path, input->line,
                       "no file was given for this input; name one, as %s=FILE",
                       input->info.name ? input->info.name : "NAME");
            return rt_stop(&run->reporter, error);
        }
        RtSha256Hex digest = rt_sha256_hex(source->digest);
        if (!source->was_opened && !load_table(run, input, &digest))
            return false;
        if (run->reporter.digest)
            rt_sha256_add_text(run->reporter.digest, digest.text);
    }
    return true;
}

static bool finish_pipeline(RtRun *run)
{
    RtOutbox *outbox = run->reporter.outbox;
    GError *error = NULL;
    if (outbox && !outbox->begin(outbox, &error))
        return rt_stop(&run->reporter, error);
    return run->pipeline.first->finish(run->pipeline.first);
}

bool rt_run_finish(RtRun *run)
{
    RtReporter *reporter = &run->reporter;
    if (!close_file(run) || !has_its_outbox(run))
        return false;
    rt_run_skip(run, false);
    if (!complete_inputs(run))
        return false;
    /* After a bad row, only a join can still find more without writing everything. */
    if (rt_documents_are_short(reporter) && run->job->inputs->len == 1)
        return false;
    if (!finish_pipeline(run) || reporter->report.error)
        return false;
    return !run->job->index || rt_write_index(reporter);
}

bool rt_run_pause(RtRun *run)
{
    RtReporter *reporter = &run->reporter;
    g_return_val_if_fail(run->job->info.restartable && run->reader, false);
    if (!rt_run_end_row(run) || !run->reader->finish(run->reader) ||
        rt_documents_are_short(reporter))
        return false;
    if (run->job->info.resumable)
        return rt_records_pause(run->pipeline.records) && !reporter->report.error;
    /* Only the reader is kept, with its header and its count of lines. */
    rt_run_skip(run, false);
    bool is_done = complete_inputs(run) && finish_pipeline(run);
    rt_pipeline_clear(&run->pipeline);
    return is_done && !reporter->report.error;
}

bool rt_run_resume(RtRun *run, bool new_record)
{
    if (!run->job->info.resumable) {
        if (new_record && !run->pipeline.first) {
            rt_reporter_restart(&run->reporter);
            rt_pipeline_init(&run->pipeline, &run->reporter);
        }
        return new_record;
    }
    if (new_record)
        rt_records_break(run->pipeline.records);
    return rt_records_can_resume(run->pipeline.records);
}

const RtReport *rt_run_report(const RtRun *run)
{
    return &run->reporter.report;
}
