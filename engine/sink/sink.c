#include "sink/sink.h"

#include "base/csv_text.h"

static bool pass_reject(RtSink *sink, const RtReject *reject, GError **error)
{
    RtBaseSink *base = (RtBaseSink *)sink;
    return !base->on_reject || base->on_reject(base->reject_data, reject, error);
}

void *rt_sink_new(const RtBaseSink *methods, size_t size, RtJob *job)
{
    RtBaseSink *base = g_malloc0(size);
    *base = *methods;
    base->sink.reject = pass_reject;
    base->job = rt_job_ref(job);
    return base;
}

void rt_sink_on_reject(RtSink *sink, RtRejectVisitor visit, void *data)
{
    RtBaseSink *base = (RtBaseSink *)sink;
    base->on_reject = visit;
    base->reject_data = data;
}

bool rt_sink_commit(RtSink *sink, GError **error)
{
    return rt_sink_goes_on(sink, error) && ((RtBaseSink *)sink)->commit(sink, error);
}

void rt_sink_reset(RtSink *sink)
{
    ((RtBaseSink *)sink)->reset(sink);
}

void rt_sink_free(RtSink *sink)
{
    if (!sink)
        return;
    RtBaseSink *base = (RtBaseSink *)sink;
    base->reset(sink);
    base->destroy(sink);
    rt_job_unref(base->job);
    g_free(base);
}

bool rt_sink_interrupt(RtSink *sink)
{
    RtBaseSink *base = (RtBaseSink *)sink;
    base->interrupted = true;
    return base->holds_files;
}

bool rt_sink_goes_on(const RtSink *sink, GError **error)
{
    if (!((const RtBaseSink *)sink)->interrupted)
        return true;
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INTR,
                        "interrupted; nothing of this run was published");
    return false;
}

bool rt_holds_file(const RtRecord *record, size_t cell)
{
    return record->cells[cell].stem && record->cells[cell].holder == cell;
}

void rt_paths_append_header(GString *out, const RtJob *job)
{
    rt_paths_append_row(out, job, rt_job_info(job)->record_columns, "_input");
}

void rt_paths_append_row(GString *out, const RtJob *job, const char *const *cells,
                         const char *input)
{
    const RtJobInfo *info = rt_job_info(job);
    for (size_t i = 0; info->record_columns[i]; i++)
        rt_csv_append(out, cells[i], info->escapes_formulas, ',');
    rt_csv_append(out, input, info->escapes_formulas, '\n');
}
