#include "walk/walk.h"

#include "base/error.h"
#include "walk/totals.h"

#include <inttypes.h>

/* A scope, and the state of its one open instance. */
typedef struct Level Level;
struct Level {
    const RtScope *scope;
    Level *parent;
    Level **children;
    size_t child_count;
    RtBacklog *backlog; /* NULL if it writes on its parent's output buffer */
    bool is_single_row; /* one row is all that an instance needs, so nothing is held */
    bool can_conflict;  /* here or below, several rows must agree on a value */

    bool is_open;
    bool checked_row_joins; /* kept by the check, so that keys are compared once */
    RtInstance instance;
    RtSavedRow saved;
    bool is_written;
    bool is_foreseen; /* its totals come from the forecast */
    bool has_totals;  /* to work out */
    RtTotals totals;
    size_t blamed;     /* the input whose first row answers for them; a table's never does */
    GString *raw;      /* that row's text, if one of them can fail */
    uint64_t start;    /* on its output buffer */
    uint64_t identity; /* for RtUnsortedWarning */
};

struct RtWalk {
    RtReporter *reporter;
    size_t cell;
    bool is_probe;
    RtRenderer *renderer; /* NULL in a rehearsal */
    RtForecast *notes;    /* NULL but in a rehearsal */
    uint64_t rows;
    const RtTarget *target;
    RtUnsortedWarning *unsorted;
    RtColumnEval *eval;
    RtOutputBuffer buffer;
    Level *levels; /* by scope */
    size_t level_count;
};

static void settle(Level *level)
{
    RtOutputBuffer *buffer = level->instance.buffer;
    if (rt_buffer_position(buffer) == level->start) {
        level->instance.position--; /* it was left out */
        return;
    }
    buffer->nodes++;
    rt_buffer_settle(buffer);
}

static void close_children(RtWalk *walk, Level *level);

static void finish_totals(RtWalk *walk, Level *level)
{
    RtRow first = {level->blamed, level->saved.cells, level->saved.origins, .clean = true};
    g_autoptr(GError) fault = NULL;
    const RtColumn *failed = rt_totals_finish(&level->totals, walk->eval, &first, &fault);
    RtWatcher *watcher = walk->reporter->watcher;
    if (watcher && !failed && !walk->is_probe)
        watcher->totalled(watcher, level->scope, first.cells);
    const RtTarget *target = walk->target;
    if (!failed || !target->reject_group)
        return;
    first.origins[first.input].raw = (RtCell){level->raw->str, level->raw->len};
    target->reject_group(target->data, &first, failed, fault);
}

static void close_instance(RtWalk *walk, Level *level)
{
    close_children(walk, level);
    if (level->has_totals)
        finish_totals(walk, level);
    if (walk->notes)
        rt_forecast_note(walk->notes, level->scope, level->saved.cells, walk->rows);
    if (level->parent && level->parent->has_totals)
        rt_totals_add(&level->parent->totals, level->instance.input, level->scope,
                      level->saved.cells);
    level->is_open = false;
    if (!level->is_written)
        return;
    walk->renderer->render(walk->renderer, &level->instance, RT_TAIL);
    settle(level);
}

static void close_children(RtWalk *walk, Level *level)
{
    for (size_t i = 0; i < level->child_count; i++)
        if (level->children[i]->is_open)
            close_instance(walk, level->children[i]);
}

static void open_instance(RtWalk *walk, Level *level, const RtRow *row)
{
    level->is_open = true;
    level->instance.position++;
    level->start = rt_buffer_position(level->instance.buffer);
    rt_saved_row_set(&level->saved, row);
    if (level->has_totals)
        rt_totals_reset(&level->totals);
    if (level->scope->formulas->len > 0 && row) {
        RtCell raw = row->origins[level->blamed].raw;
        g_string_append_len(g_string_truncate(level->raw, 0), raw.text ? raw.text : "",
                            (gssize)raw.size);
    }
    for (size_t i = 0; i < level->child_count; i++) {
        Level *child = level->children[i];
        child->instance.position = 0;
        if (child->backlog) {
            rt_spool_reset(child->backlog->spool);
            rt_buffer_rewind(&child->backlog->buffer, rt_spool_filter(child->backlog->spool));
            child->backlog->counted = false;
        }
    }
    level->instance.row = row;
    if (level->is_foreseen)
        rt_forecast_take(walk->reporter->forecast, level->scope, level->saved.cells);
    if (level->is_written)
        walk->renderer->render(walk->renderer, &level->instance, RT_HEAD);
}

static void write_single_row(RtWalk *walk, Level *level, const RtRow *row)
{
    level->instance.position++;
    level->instance.cells = row->cells;
    level->instance.origins = row->origins;
    level->instance.row = row;
    level->start = rt_buffer_position(level->instance.buffer);
    walk->renderer->render(walk->renderer, &level->instance, RT_HEAD_AND_TAIL);
    settle(level);
}

static inline bool is_for(const Level *level, const RtRow *row)
{
    const RtScope *scope = level->scope;
    if (row->pass) {
        const RtScope *step = row->pass->scope;
        while (step->depth > scope->depth)
            step = step->parent;
        if (step != scope)
            return false;
    }
    return !scope->condition.column ||
           rt_condition_holds(&scope->condition, row->cells[scope->condition.column->index]);
}

static inline bool joins_instance(const Level *level, const RtRow *row)
{
    return level->is_open &&
           (level->scope->per_row ? rt_saved_row_matches(&level->saved, row, level->instance.input)
                                  : rt_saved_keys_match(&level->saved, row));
}

/* A row may come once for each pass, and only one of them counts for a scope. */
static inline bool counts_for(const Level *level, const RtRow *row)
{
    return !row->pass || level->scope->depth >= row->pass->counts_from;
}

static void add_row(RtWalk *walk, Level *level, const RtRow *row)
{
    if (level->has_totals && counts_for(level, row))
        rt_totals_add(&level->totals, row->input, NULL, row->cells);
    for (size_t i = 0; i < level->child_count; i++) {
        Level *child = level->children[i];
        if (!is_for(child, row))
            continue;
        if (child->is_single_row) {
            if (child->is_written)
                write_single_row(walk, child, row);
            continue;
        }
        if (child->can_conflict ? !child->is_open || !child->checked_row_joins
                                : !joins_instance(child, row)) {
            if (child->is_open)
                close_instance(walk, child);
            open_instance(walk, child, row);
            if (walk->unsorted)
                child->identity =
                    rt_unsorted_note(walk->unsorted, child->scope, &child->saved, level->identity);
        }
        add_row(walk, child, row);
    }
}

static char *describe(RtCell value)
{
    return value.text ? rt_quoted(value.text, value.size) : g_strdup("NULL");
}

static void reject_conflict(RtWalk *walk, const Level *level, const RtColumn *column, RtRow *row)
{
    g_autofree char *later = describe(row->cells[column->index]);
    g_autofree char *earlier = describe(level->saved.cells[column->index]);
    const RtScope *scope = level->scope;
    g_autofree char *name = rt_printable(scope->element, strlen(scope->element));
    g_autofree char *holder = g_strdup_printf(scope->is_hidden ? "group by %s" : "<%s>", name);
    rt_reject(walk->reporter, row, column->name,
              "%s differs from %s on line %" PRIu64 ", and one %s can hold only one value; "
              "correct a row, or add the column to %s",
              later, earlier, level->saved.origins[column->input->index].line, holder,
              scope->is_hidden                    ? "per"
              : walk->reporter->job->output.lines ? "an each"
                                                  : "an rt:each");
}

static void check_row(RtWalk *walk, const Level *level, RtRow *row)
{
    const GPtrArray *singles = level->scope->singles;
    if (row->input == level->instance.input && counts_for(level, row)) {
        for (guint i = 0; i < singles->len; i++) {
            const RtColumn *column = singles->pdata[i];
            if (!rt_cell_repeats(level->saved.cells[column->index], row->cells[column->index])) {
                reject_conflict(walk, level, column, row);
                return;
            }
        }
    }
    for (size_t i = 0; i < level->child_count; i++) {
        Level *child = level->children[i];
        child->checked_row_joins =
            child->can_conflict && is_for(child, row) && joins_instance(child, row);
        if (child->checked_row_joins)
            check_row(walk, child, row);
    }
}

void rt_walk_check(RtWalk *walk, RtRow *row)
{
    if (walk->levels->can_conflict)
        check_row(walk, walk->levels, row);
}

void rt_walk_begin(RtWalk *walk, const RtTarget *target, const RtRow *first)
{
    Level *record = walk->levels;
    for (size_t i = 0; i < walk->level_count; i++)
        walk->levels[i].is_open = false;
    walk->target = target;
    if (walk->renderer) {
        walk->renderer->target = target;
        rt_buffer_rewind(&walk->buffer, target->filters[walk->cell]);
    }
    record->instance.position = 0;
    record->identity++;
    open_instance(walk, record, first);
}

void rt_walk_row(RtWalk *walk, const RtRow *row)
{
    walk->rows++;
    add_row(walk, walk->levels, row);
}

void rt_walk_flush(RtWalk *walk)
{
    Level *record = walk->levels;
    rt_buffer_drain(&walk->buffer);
    if (!walk->is_probe)
        return;

    close_children(walk, record);
    RtBacklog *backlog = record->children[0]->backlog;
    GError *error = NULL;
    backlog->counted |= rt_buffer_position(&backlog->buffer) > 0;
    if (!rt_spool_replay(backlog->spool, walk->buffer.filter, &error))
        rt_stop(walk->reporter, error);
    backlog->buffer.filter = walk->buffer.filter;
    rt_buffer_drain_all(&backlog->buffer);
    rt_spool_reset(backlog->spool);
    rt_buffer_rewind(&backlog->buffer, rt_spool_filter(backlog->spool));
}

static void preview_level(RtWalk *walk, Level *level)
{
    for (size_t i = 0; i < level->child_count; i++)
        if (level->children[i]->is_open)
            preview_level(walk, level->children[i]);
    if (level->has_totals)
        finish_totals(walk, level);
    walk->renderer->render(walk->renderer, &level->instance, RT_TAIL);
    walk->buffer.nodes += rt_buffer_position(&walk->buffer) != level->start;
}

void rt_walk_preview(RtWalk *walk)
{
    /* The tails run on a copy of the output buffer. Nothing else that they touch outlasts them. */
    RtOutputBuffer kept = walk->buffer;
    RtOutputBuffer *copy = &walk->buffer;
    rt_buffer_init(copy, walk->reporter);
    rt_buffer_append(copy, kept.start, (size_t)(kept.at - kept.start));
    copy->drained = copy->settled = kept.drained;
    copy->nodes = kept.nodes;
    copy->filter = kept.filter;

    preview_level(walk, walk->levels);
    rt_buffer_drain_all(copy);
    rt_buffer_clear(copy);
    walk->buffer = kept;
}

void rt_walk_end(RtWalk *walk)
{
    close_instance(walk, walk->levels);
    rt_buffer_drain_all(&walk->buffer);
}

static void init_level(RtWalk *walk, const RtScope *scope, RtOutputBuffer *parent_buffer)
{
    Level *level = &walk->levels[scope->index];
    bool is_foreseen = rt_forecast_covers(walk->reporter->forecast, scope);
    *level = (Level){
        .scope = scope,
        .children = g_new(Level *, scope->children->len),
        .child_count = scope->children->len,
        .parent = scope->parent ? &walk->levels[scope->parent->index] : NULL,
        .is_single_row = scope->per_row && scope->children->len == 0 && !rt_scope_has_totals(scope),
        .is_written = walk->renderer && !scope->is_hidden,
        .is_foreseen = is_foreseen,
        /* Formulas are worked out again, for their warnings. */
        .has_totals = is_foreseen ? scope->formulas->len > 0 : rt_scope_has_totals(scope),
        .raw = g_string_new(NULL),
        .can_conflict = !walk->is_probe && !scope->per_row && scope->singles->len > 0,
        .instance = {scope->index, parent_buffer, .input = scope->input->index},
    };
    rt_saved_row_init(&level->saved, walk->reporter->job, scope->keys, scope->singles);
    level->instance.cells = level->saved.cells;
    level->instance.origins = level->saved.origins;
    rt_totals_init(&level->totals, scope, walk->reporter);
    const RtInput *blamed = scope->input;
    while (blamed->info.is_table)
        blamed = blamed->parent;
    level->blamed = blamed->index;
    if (scope->parent && walk->renderer && level->is_written &&
        rt_streaming_child(walk->reporter, scope->parent, walk->is_probe) != scope) {
        level->backlog = &walk->renderer->backlogs[scope->index];
        level->backlog->spool = rt_spool_new(walk->reporter->scratch_folder);
        rt_buffer_init(&level->backlog->buffer, walk->reporter);
        level->instance.buffer = &level->backlog->buffer;
    }
    for (guint i = 0; i < scope->children->len; i++) {
        const RtScope *child = scope->children->pdata[i];
        init_level(walk, child, level->instance.buffer);
        level->children[i] = &walk->levels[child->index];
        level->can_conflict |= level->children[i]->can_conflict;
    }
}

static void clear_level(Level *level)
{
    rt_totals_clear(&level->totals);
    g_string_free(level->raw, TRUE);
    if (level->backlog) {
        rt_buffer_clear(&level->backlog->buffer);
        rt_spool_free(level->backlog->spool);
    }
    rt_saved_row_clear(&level->saved);
    g_free(level->children);
}

RtWalk *rt_walk_new(RtReporter *reporter, const RtDocumentPlan *document,
                    RtRendererNew renderer_new, RtUnsortedWarning *unsorted, bool is_probe)
{
    RtWalk *walk = g_new(RtWalk, 1);
    *walk = (RtWalk){
        .reporter = reporter,
        .cell = document->cell,
        .is_probe = is_probe,
        .renderer = renderer_new ? renderer_new(reporter, document, is_probe) : NULL,
        .unsorted = unsorted,
        .eval = rt_column_eval_new(reporter),
        .levels = g_new0(Level, document->scopes->len),
        .level_count = document->scopes->len,
    };
    if (walk->renderer)
        walk->renderer->backlogs = g_new0(RtBacklog, document->scopes->len);
    rt_buffer_init(&walk->buffer, reporter);
    init_level(walk, document->scopes->pdata[0], &walk->buffer);
    walk->levels->identity = (uint64_t)document->cell << 48;
    return walk;
}

RtWalk *rt_walk_new_rehearsal(RtReporter *reporter, const RtDocumentPlan *document,
                              RtForecast *forecast)
{
    RtWalk *walk = rt_walk_new(reporter, document, NULL, NULL, false);
    walk->notes = forecast;
    return walk;
}

void rt_walk_free(RtWalk *walk)
{
    for (size_t i = 0; i < walk->level_count; i++)
        clear_level(&walk->levels[i]);
    g_free(walk->levels);
    rt_column_eval_free(walk->eval);
    rt_buffer_clear(&walk->buffer);
    if (walk->renderer) {
        g_free(walk->renderer->backlogs);
        walk->renderer->free(walk->renderer);
    }
    g_free(walk);
}
