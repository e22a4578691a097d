#include "run/stage.h"

#include "base/error.h"
#include "plan/plan.h"
#include "run/sheet_places.h"

enum { MOST_BAD_ROWS_BEFORE_FAILING = 100, MOST_WARNINGS = 20 };

static GDateTime *start_time(void)
{
    const char *fixed = g_getenv("SOURCE_DATE_EPOCH");
    gint64 seconds = 0;
    GDateTime *time = NULL;
    if (fixed && g_ascii_string_to_signed(fixed, 10, 0, G_MAXINT64, &seconds, NULL))
        time = g_date_time_new_from_unix_utc(seconds);
    return time ? time : g_date_time_new_now_utc();
}

static void start_digest(RtReporter *reporter)
{
    if (!reporter->digest)
        return;
    sha256_init(reporter->digest);
    rt_sha256_add_text(reporter->digest, reporter->job->info.digest);
}

void rt_reporter_init(RtReporter *reporter, const RtJob *job, RtSink *sink,
                      const char *scratch_folder)
{
    *reporter = (RtReporter){
        .job = job,
        .sink = sink,
        .scratch_folder = g_strdup(scratch_folder ? scratch_folder : g_get_tmp_dir()),
        .warnings = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .bad_rows_travel = job->rejects_rows && (job->output.plan->has_totals || job->once),
        .last_old_rows = g_new0(uint64_t, job->inputs->len),
        .as_read = g_new0(RtCell, job->columns->len + 1),
        .started = start_time(),
    };
    reporter->report.warnings = (const char *const *)reporter->warnings->pdata;
    reporter->digest = job->uses_id ? g_new(RtSha256, 1) : NULL;
    start_digest(reporter);
}

void rt_reporter_restart(RtReporter *reporter)
{
    g_date_time_unref(reporter->started);
    reporter->started = start_time();
    reporter->skipped_rows = true;
    reporter->forecast = NULL;
    start_digest(reporter);
}

void rt_reporter_share_start(RtReporter *reporter, const RtReporter *run)
{
    g_date_time_unref(reporter->started);
    reporter->started = g_date_time_ref(run->started);
}

void rt_reporter_clear(RtReporter *reporter)
{
    g_free((char *)reporter->scratch_folder);
    g_ptr_array_unref(reporter->warnings);
    g_free(reporter->others);
    g_clear_pointer(&reporter->sheet_places, g_hash_table_unref);
    g_free(reporter->as_read);
    g_free(reporter->last_old_rows);
    g_date_time_unref(reporter->started);
    g_free(reporter->digest);
    g_clear_error((GError **)&reporter->report.error);
}

void rt_reporter_note_others(RtReporter *reporter, const RtCell *names, size_t count)
{
    if (reporter->others)
        return;
    size_t size = sizeof(RtOthers) + count * sizeof(RtCell);
    for (size_t i = 0; i < count; i++)
        size += names[i].size;
    reporter->others = g_malloc(size);
    RtCell *copies = (RtCell *)(reporter->others + 1);
    char *text = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (RtCell){text, names[i].size};
        text = mempcpy(text, names[i].text, names[i].size);
    }
    *reporter->others = (RtOthers){.count = count, .names = copies};
}

static void keep_first_cause(RtReporter *reporter, GError *error)
{
    if (reporter->report.error)
        g_error_free(error);
    else
        reporter->report.error = error;
}

bool rt_stop(RtReporter *reporter, GError *error)
{
    keep_first_cause(reporter, error);
    reporter->stopped = true;
    return false;
}

/* The text of the column with this name, if it stands in the row as it is; else RT_NULL. */
static RtCell find_in_row(const RtReporter *reporter, const RtRow *row, const char *name)
{
    const GPtrArray *read = ((const RtInput *)reporter->job->inputs->pdata[row->input])->read;
    RtCell raw = row->origins[row->input].raw;
    for (guint i = 0; name && row->cells && i < read->len; i++) {
        const RtColumn *column = read->pdata[i];
        RtCell cell = (column->is_plain ? row->cells : reporter->as_read)[column->index];
        uintptr_t start = (uintptr_t)cell.text - (uintptr_t)raw.text;
        if (g_str_equal(column->name, name) && start < raw.size && cell.size <= raw.size - start)
            return cell;
    }
    return RT_NULL;
}

/* Lists a fault among the rejects and, if it `fails` the run, makes it the cause. */
static bool report_fault(RtReporter *reporter, const RtOrigin *origin, const char *column,
                         RtCell cell, const char *text, bool fails)
{
    g_autofree char *reason = rt_with_sheet_place(reporter->sheet_places, origin, column, text);
    g_autofree char *name = column ? rt_printable(column, strlen(column)) : NULL;
    g_autofree char *place = column ? g_strdup_printf("column %s: ", name) : g_strdup("");
    g_autoptr(GError) fault = NULL;
    rt_fail_at(&fault, RT_ERROR_DATA, origin->file, origin->line, "%s%s", place, reason);
    if (fails)
        keep_first_cause(reporter, g_error_copy(fault));

    RtReject reject = {
        .input = origin->file,
        .line = origin->line,
        .column = column,
        .reason = reason,
        .row = origin->raw.text ? origin->raw.text : "",
        .row_size = origin->raw.size,
        .message = fault->message,
        .cell_start = cell.size > 0 ? (size_t)(cell.text - origin->raw.text) : 0,
        .cell_size = cell.size,
    };
    GError *error = NULL;
    if (reporter->sink->reject && !reporter->sink->reject(reporter->sink, &reject, &error))
        return rt_stop(reporter, error);
    return true;
}

bool rt_stop_at(RtReporter *reporter, const RtOrigin *origin, const char *column,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    report_fault(reporter, origin, column, RT_NULL, reason, true);
    reporter->stopped = true;
    return false;
}

bool rt_reject(RtReporter *reporter, RtRow *row, const char *column, const char *format, ...)
{
    bool reported = row->bad || reporter->skipping;
    row->bad = true;
    if (reported)
        return true;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    bool fails = !reporter->job->rejects_rows;
    reporter->report.rejected++;
    report_fault(reporter, &row->origins[row->input], column, find_in_row(reporter, row, column),
                 reason, fails);
    if (fails && reporter->report.rejected >= MOST_BAD_ROWS_BEFORE_FAILING)
        reporter->stopped = true;
    return !reporter->stopped;
}

void rt_warn(RtReporter *reporter, const char *file, uint64_t line, const char *format, ...)
{
    if (reporter->warning_count++ >= MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GError) warning = NULL;
    rt_fail_at(&warning, RT_ERROR_DATA, file, line, "warning: %s", text);
    g_ptr_array_add(reporter->warnings, g_strdup(warning->message));
    reporter->report.warnings = (const char *const *)reporter->warnings->pdata;
}

void rt_append_now(GString *out, const RtReporter *reporter, const char *format)
{
    g_autofree char *now = g_date_time_format(reporter->started, "%FT%TZ");
    g_autoptr(GString) buffer = g_string_new(NULL);
    RtCell text = rt_cell_of(now);
    if (!format || rt_format_date(format, &text, buffer, NULL))
        g_string_append_len(out, text.text, (gssize)text.size);
}
