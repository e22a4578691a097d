/* Writes each instance of a scope by its steps, and counts the lines.
 *
 * A line may ask for a number that is not known when its turn comes: {lines()} above the rows that
 * it counts, or {line()} in a backlog. Then the whole file is deferred. The values of its lines go
 * to a spool in place of their bytes, and are written out when the file ends. */
#include "base/row_codec.h"
#include "format/flat/flat.h"
#include "format/flat/lines.h"
#include "walk/renderer.h"

typedef struct {
    const RtLineStep *steps;
    size_t count;
    size_t head_length;
    const RtScope *streaming;
    bool is_direct;    /* no backlog lies between its lines and the file */
    uint64_t lines;    /* of its instances, in the open instance of its parent */
    GPtrArray *ranges; /* RtStepRange: its own that a deferred line counts */
} Scope;

typedef struct {
    RtSpool *spool;
    RtFilter *filter;    /* the document's own */
    RtRowCodec **codecs; /* by line */
    GArray *counts;      /* uint64_t: the lines of each instance of a range */
    size_t *open;        /* by range: where its open instance stands in `counts` */
} Deferred;

typedef struct {
    RtRenderer base;
    RtReporter *reporter;
    const RtFlatLines *all;
    RtFlat flat;
    bool is_probe;
    bool counts_lines;
    Scope *scopes;
    size_t scope_count;
    uint64_t written;   /* the lines that have their place in the file */
    Deferred *deferred; /* or NULL */
} Renderer;

/* What a deferred line's packed cells follow. */
typedef struct {
    size_t line, size, count;
    uint64_t position;
} DeferredLine;

/* The steps that follow a condition which does not hold are passed over. */
static inline size_t steps_skipped(const RtLineStep *step, const RtCell *cells)
{
    return rt_condition_holds(step->condition, cells[step->condition->column->index])
               ? 0
               : step->length;
}

/* Once the instance has had all its rows. */
static uint64_t count_lines(const Renderer *renderer, const RtInstance *instance, size_t first,
                            size_t end)
{
    const RtLineStep *steps = renderer->scopes[instance->scope].steps;
    uint64_t count = 0;
    for (size_t i = first; i < end; i++) {
        if (steps[i].condition)
            i += steps_skipped(&steps[i], instance->cells);
        else
            count += steps[i].line ? 1 : renderer->scopes[steps[i].instances->index].lines;
    }
    return count;
}

static uint64_t count_range(const Renderer *renderer, const RtInstance *instance,
                            const RtStepRange *range)
{
    return count_lines(renderer, instance, range->first, range->end);
}

static uint64_t blocks_for(const Renderer *renderer, uint64_t lines)
{
    size_t block = MAX(renderer->all->block, 1);
    return (lines + block - 1) / block;
}

static void put_line(Renderer *renderer, const RtFlatLine *line, RtLineValues *values,
                     const RtOrigin *origin, RtOutputBuffer *out)
{
    RtReporter *reporter = values->reporter = renderer->reporter;
    const char *name = NULL;
    values->target = renderer->base.target;
    g_autofree char *fault = rt_line_put(&renderer->flat, line, values, out, &name);
    if (G_UNLIKELY(fault) && !renderer->is_probe && !rt_documents_are_short(reporter))
        rt_stop_at(reporter, origin->file ? origin : &(RtOrigin){.file = reporter->input_name},
                   name, "%s", fault);
}

static void put_constant_line(Renderer *renderer, const RtFlatLine *line, RtOutputBuffer *out)
{
    put_line(renderer, line, &(RtLineValues){0}, &(RtOrigin){0}, out);
    rt_buffer_settle(out);
}

static void defer_line(Renderer *renderer, const RtFlatLine *line, const RtInstance *instance)
{
    Deferred *deferred = renderer->deferred;
    RtRow row = {instance->input, instance->cells, .origins = (RtOrigin *)instance->origins};
    RtCell packed = rt_row_pack(deferred->codecs[line->index], &row);
    DeferredLine head = {line->index, packed.size, deferred->open[line->range->index],
                         instance->position};
    rt_buffer_append(instance->buffer, &head, sizeof head);
    rt_buffer_append(instance->buffer, packed.text, packed.size);
}

static void write_line(Renderer *renderer, const RtFlatLine *line, const RtInstance *instance,
                       bool has_slack)
{
    renderer->written += renderer->scopes[instance->scope].is_direct;
    RtLineValues values = {instance->cells, has_slack, .position = instance->position,
                           .line = renderer->written};
    if (line->uses_lines && !renderer->is_probe)
        values.lines = count_range(renderer, instance, line->range);
    if (line->uses_blocks && !renderer->is_probe)
        values.blocks =
            blocks_for(renderer, count_range(renderer, instance, renderer->all->ranges->pdata[0]));
    put_line(renderer, line, &values, &instance->origins[instance->input], instance->buffer);
}

static void run_steps(Renderer *renderer, const RtInstance *instance, RtInstancePart part)
{
    const Scope *scope = &renderer->scopes[instance->scope];
    size_t end = part == RT_HEAD ? scope->head_length : scope->count;
    for (size_t i = part == RT_TAIL ? scope->head_length : 0; i < end; i++) {
        const RtLineStep *step = &scope->steps[i];
        if (step->condition) {
            i += steps_skipped(step, instance->cells);
        } else if (step->line && renderer->deferred) {
            defer_line(renderer, step->line, instance);
        } else if (step->line) {
            write_line(renderer, step->line, instance,
                       part != RT_HEAD_AND_TAIL || instance->row->clean);
        } else if (step->instances != scope->streaming) {
            size_t child = step->instances->index;
            rt_put_backlog(instance->buffer, &renderer->base.backlogs[child]);
            renderer->written += scope->is_direct ? renderer->scopes[child].lines : 0;
        }
    }
}

/* Deferred files */

typedef struct {
    RtFilter filter;
    Renderer *renderer;
    RtOutputBuffer *out;
    GString *bytes; /* from the start of a line */
    RtUnpacked unpacked;
    uint64_t line, blocks;
} Replay;

static bool replay_lines(RtFilter *filter, const char *bytes, size_t size,
                         G_GNUC_UNUSED GError **error)
{
    Replay *replay = (Replay *)filter;
    Renderer *renderer = replay->renderer;
    const Deferred *deferred = renderer->deferred;
    GString *held = rt_text_append(replay->bytes, bytes, size);
    size_t at = 0;
    for (DeferredLine head; held->len - at >= sizeof head; at += sizeof head + head.size) {
        memcpy(&head, held->str + at, sizeof head);
        if (held->len - at - sizeof head < head.size)
            break;
        const RtFlatLine *line = renderer->all->lines->pdata[head.line];
        RtRow *row = rt_row_unpack(deferred->codecs[head.line], held->str + at + sizeof head,
                                   &replay->unpacked);
        RtLineValues values = {row->cells, .position = head.position, .line = ++replay->line,
                               .blocks = replay->blocks};
        if (line->uses_lines)
            values.lines = g_array_index(deferred->counts, uint64_t, head.count);
        put_line(renderer, line, &values, &row->origins[line->scope->input->index], replay->out);
        rt_buffer_settle(replay->out);
    }
    g_string_erase(held, 0, (gssize)at);
    return true;
}

static void write_deferred(Renderer *renderer, RtOutputBuffer *out, uint64_t lines)
{
    const RtJob *job = renderer->reporter->job;
    g_autoptr(GString) bytes = g_string_new(NULL);
    Replay replay = {
        {.write = replay_lines}, renderer, out, bytes, .blocks = blocks_for(renderer, lines)};
    rt_buffer_drain_all(out);
    rt_buffer_rewind(out, renderer->deferred->filter);
    rt_unpacked_init(&replay.unpacked, job->columns->len, job->inputs->len);
    GError *error = NULL;
    if (!renderer->reporter->stopped &&
        !rt_spool_replay(renderer->deferred->spool, &replay.filter, &error))
        rt_stop(renderer->reporter, error);
    rt_unpacked_clear(&replay.unpacked);
}

/* Instances */

static void open_file(Renderer *renderer, RtOutputBuffer *out)
{
    Deferred *deferred = renderer->deferred;
    renderer->written = 0;
    if (renderer->all->heading && !renderer->base.target->continues)
        put_constant_line(renderer, renderer->all->heading, out);
    if (!deferred)
        return;
    rt_buffer_drain_all(out);
    deferred->filter = out->filter;
    rt_spool_reset(deferred->spool);
    rt_buffer_rewind(out, rt_spool_filter(deferred->spool));
    g_array_set_size(deferred->counts, 0);
}

static void open_instance(Renderer *renderer, const RtInstance *instance)
{
    const Scope *scope = &renderer->scopes[instance->scope];
    for (size_t i = 0; i < scope->count; i++)
        if (scope->steps[i].instances)
            renderer->scopes[scope->steps[i].instances->index].lines = 0;
    for (guint i = 0; i < scope->ranges->len; i++) {
        GArray *counts = renderer->deferred->counts;
        renderer->deferred->open[((const RtStepRange *)scope->ranges->pdata[i])->index] =
            counts->len;
        g_array_set_size(counts, counts->len + 1);
    }
}

static void close_instance(Renderer *renderer, const RtInstance *instance)
{
    Scope *scope = &renderer->scopes[instance->scope];
    Deferred *deferred = renderer->deferred;
    uint64_t lines = count_lines(renderer, instance, 0, scope->count);
    scope->lines += lines;
    for (guint i = 0; deferred && i < scope->ranges->len; i++) {
        const RtStepRange *range = scope->ranges->pdata[i];
        g_array_index(deferred->counts, uint64_t, deferred->open[range->index]) =
            count_range(renderer, instance, range);
    }
    if (instance->scope > 0)
        return;
    if (deferred)
        write_deferred(renderer, instance->buffer, lines);
    for (; renderer->all->block > 0 && lines % renderer->all->block != 0; lines++)
        put_constant_line(renderer, renderer->all->filler, instance->buffer);
}

static void render(RtRenderer *base, const RtInstance *instance, RtInstancePart part)
{
    Renderer *renderer = (Renderer *)base;
    if (instance->scope == 0 && part == RT_HEAD)
        open_file(renderer, instance->buffer);
    if (renderer->counts_lines && part != RT_TAIL)
        open_instance(renderer, instance);
    run_steps(renderer, instance, part);
    if (renderer->counts_lines && part != RT_HEAD)
        close_instance(renderer, instance);
}

/* Setting up */

static void init_scope(Renderer *renderer, const RtScope *planned)
{
    const GArray *steps = renderer->all->steps->pdata[planned->index];
    const Scope *parent = &renderer->scopes[planned->parent ? planned->parent->index : 0];
    Scope *scope = &renderer->scopes[planned->index];
    *scope = (Scope){
        .steps = steps ? (const RtLineStep *)(void *)steps->data : NULL,
        .count = steps ? steps->len : 0,
        .streaming = rt_streaming_child(renderer->reporter, planned, renderer->is_probe),
        .is_direct = !planned->parent || (parent->is_direct && parent->streaming == planned),
        .ranges = g_ptr_array_new(),
    };
    for (size_t i = 0; scope->streaming && i < scope->count; i++)
        if (scope->steps[i].instances == scope->streaming)
            scope->head_length = i;
}

static bool must_defer(const Renderer *renderer)
{
    for (size_t i = 0; i < renderer->scope_count; i++) {
        const Scope *scope = &renderer->scopes[i];
        for (size_t j = 0; j < scope->count; j++) {
            const RtFlatLine *line = scope->steps[j].line;
            bool is_in_head = j < scope->head_length;
            if (line && ((line->uses_line && !scope->is_direct) ||
                         (line->uses_lines && (is_in_head || line->range->scope != line->scope)) ||
                         (line->uses_blocks && (is_in_head || i > 0))))
                return true;
        }
    }
    return false;
}

static RtRowCodec *new_codec(const RtJob *job, const RtFlatLine *line)
{
    g_autoptr(GArray) columns = g_array_sized_new(FALSE, FALSE, sizeof(size_t), 1);
    for (guint i = 0; i < line->fields->len; i++) {
        const GArray *pieces = g_array_index(line->fields, RtLineField, i).pieces;
        for (guint j = 0; j < pieces->len; j++)
            if (g_array_index(pieces, RtPiece, j).column)
                g_array_append_vals(columns, &g_array_index(pieces, RtPiece, j).column->index, 1);
    }
    return rt_row_codec_new((RtRowShape){(size_t *)(void *)columns->data, columns->len,
                                         .input_count = job->inputs->len, .drops_text = true});
}

static void init_deferred(Renderer *renderer)
{
    const GPtrArray *lines = renderer->all->lines;
    Deferred *deferred = renderer->deferred = g_new(Deferred, 1);
    *deferred = (Deferred){
        .spool = rt_spool_new(renderer->reporter->scratch_folder),
        .codecs = g_new(RtRowCodec *, lines->len),
        .counts = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
        .open = g_new0(size_t, renderer->all->ranges->len),
    };
    for (guint i = 0; i < lines->len; i++) {
        const RtFlatLine *line = lines->pdata[i];
        GPtrArray *ranges = renderer->scopes[line->range->scope->index].ranges;
        deferred->codecs[i] = new_codec(renderer->reporter->job, line);
        if (line->uses_lines && !g_ptr_array_find(ranges, line->range, NULL))
            g_ptr_array_add(ranges, (void *)line->range);
    }
}

static void free_renderer(RtRenderer *base)
{
    Renderer *renderer = (Renderer *)base;
    Deferred *deferred = renderer->deferred;
    if (deferred) {
        for (guint i = 0; i < renderer->all->lines->len; i++)
            rt_row_codec_free(deferred->codecs[i]);
        rt_spool_free(deferred->spool);
        g_array_unref(deferred->counts);
        g_free(deferred->codecs);
        g_free(deferred->open);
        g_free(deferred);
    }
    for (size_t i = 0; i < renderer->scope_count; i++)
        g_ptr_array_unref(renderer->scopes[i].ranges);
    g_free(renderer->scopes);
    rt_flat_clear(&renderer->flat);
    g_free(renderer);
}

RtRenderer *rt_lines_renderer_new(RtReporter *reporter, const RtDocumentPlan *document,
                                  bool is_probe)
{
    const RtOutput *output = &reporter->job->output;
    Renderer *renderer = g_new(Renderer, 1);
    *renderer = (Renderer){
        .base = {.render = render, .free = free_renderer},
        .reporter = reporter,
        .all = output->lines,
        .is_probe = is_probe,
        .counts_lines = output->plan->counts_lines,
        .scopes = g_new(Scope, document->scopes->len),
        .scope_count = document->scopes->len,
    };
    rt_flat_init(&renderer->flat, reporter->job);
    for (guint i = 0; i < document->scopes->len; i++)
        init_scope(renderer, document->scopes->pdata[i]);
    /* A probe only measures, and a field is as wide whatever its number. */
    if (!is_probe && must_defer(renderer))
        init_deferred(renderer);
    return &renderer->base;
}
