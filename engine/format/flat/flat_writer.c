/* Writes the header as the head of a record, and a line for each instance of the rows' scope. */
#include "format/flat/flat.h"
#include "format/flat/flat_field.h"
#include "walk/walk_writer.h"

typedef struct {
    RtRenderer base;
    RtReporter *reporter;
    RtFlat flat;
    bool is_probe;
    uint64_t unflushed_rows;
} Renderer;

static void flush_sink(RtOutputBuffer *buffer)
{
    RtReporter *reporter = buffer->reporter;
    RtSink *sink = reporter->sink;
    GError *error = NULL;
    rt_buffer_drain_all(buffer);
    if (!reporter->report.error && sink->flush && !sink->flush(sink, &error))
        rt_stop(reporter, error);
}

/* The format's check has seen the rows' own values, and no total. */
static void check_totals(Renderer *renderer, const RtRow *row)
{
    const GArray *fields = renderer->flat.output->fields;
    for (guint i = 0; i < fields->len && !renderer->is_probe; i++) {
        const RtField *field = &g_array_index(fields, RtField, i);
        if (!field->column || !field->column->is_total)
            continue;
        g_autofree char *fault = rt_flat_find_fault(&renderer->flat, &field->layout,
                                                    rt_flat_value(&renderer->flat, field, row));
        if (fault)
            rt_stop_at(renderer->reporter, &row->origins[0], field->column->name, "%s", fault);
    }
}

static void render_record(Renderer *renderer, const RtInstance *instance, RtInstancePart part)
{
    if (part == RT_HEAD && renderer->flat.output->header && !renderer->base.target->continues)
        rt_flat_append_header(&renderer->flat,
                              instance->row ? &instance->row->others : renderer->reporter->others,
                              instance->buffer);
    if (part == RT_TAIL && renderer->is_probe)
        rt_put_backlog(instance->buffer, &renderer->base.backlogs[1]);
}

static void render(RtRenderer *base, const RtInstance *instance, RtInstancePart part)
{
    Renderer *renderer = (Renderer *)base;
    if (instance->scope == 0) {
        render_record(renderer, instance, part);
    } else if (part == RT_TAIL) {
        RtRow row = {
            .cells = instance->cells, .origins = (RtOrigin *)instance->origins, .clean = true};
        check_totals(renderer, &row);
        if (!renderer->reporter->stopped)
            rt_flat_append_row(&renderer->flat, &row, instance->buffer);
    } else if (part == RT_HEAD_AND_TAIL) {
        rt_flat_append_row(&renderer->flat, instance->row, instance->buffer);
        if (++renderer->unflushed_rows == renderer->flat.output->flush_rows &&
            !renderer->is_probe) {
            renderer->unflushed_rows = 0;
            flush_sink(instance->buffer);
        }
    }
}

static void free_renderer(RtRenderer *base)
{
    rt_flat_clear(&((Renderer *)base)->flat);
    g_free(base);
}

static RtRenderer *renderer_new(RtReporter *reporter, G_GNUC_UNUSED const RtDocumentPlan *document,
                                bool is_probe)
{
    Renderer *renderer = g_new(Renderer, 1);
    *renderer =
        (Renderer){{.render = render, .free = free_renderer}, reporter, .is_probe = is_probe};
    rt_flat_init(&renderer->flat, reporter->job);
    return &renderer->base;
}

RtWriter *rt_flat_writer_new(RtReporter *reporter, bool is_probe)
{
    return rt_walk_writer_new(
        reporter, reporter->job->output.lines ? rt_lines_renderer_new : renderer_new, is_probe);
}
