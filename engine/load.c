/* Loads a job: its parts in order, then what follows from all of them. */
#include "base/error.h"
#include "formats.h"
#include "job/column_names.h"
#include "job/once.h"
#include "plan/total_names.h"
#include "plan/totals.h"
#include "relate/table_cache.h"

static RtJob *new_job(RtPool *pool, const RtJob *model)
{
    RtJob *job = rt_pool_make(pool, RtJob);
    *job = (RtJob){
        .info = {.text = model->info.text, .digest = model->info.digest},
        .path = model->path,
        .params = model->params,
        .inputs = rt_pool_list(pool),
        .columns = rt_pool_list(pool),
        .pool = pool,
    };
    g_atomic_ref_count_init(&job->references);
    return job;
}

/* A loader for a new job with the text and parameters of the one that `model` loads. */
static RtLoader new_loader(const RtLoader *model)
{
    return (RtLoader){
        .formats = rt_formats,
        .job = new_job(model->pool, model->job),
        .pool = model->pool,
        .scratch = model->scratch,
        .error = model->error,
        .warnings = rt_pool_list(model->pool),
        .replaced_bytes = model->replaced_bytes,
        .namespaces = rt_pool_list(model->scratch),
        .declared = rt_pool_list(model->scratch),
        .cell_paths = rt_pool_list(model->scratch),
        .names = rt_column_names_new(model->scratch),
    };
}

/* Whether rows that are apart could belong together. If not, there is nothing to sort. */
static bool has_groups(const RtOutput *output)
{
    for (guint i = 0; i < output->plan->documents->len; i++) {
        const GPtrArray *scopes = ((RtDocumentPlan *)output->plan->documents->pdata[i])->scopes;
        for (guint j = 0; j < scopes->len; j++)
            if (((RtScope *)scopes->pdata[j])->keys->len > 0)
                return true;
    }
    return output->record_keys->len > 0 && !output->record_per_row;
}

static bool is_restartable(const RtJob *job)
{
    const RtInput *input = job->inputs->pdata[0];
    return job->inputs->len == 1 && input->info.grows && input->record_types->len == 0 &&
           input->skip_last == 0 && !job->index && !job->info.has_long_units;
}

static bool is_resumable(const RtJob *job)
{
    const RtInput *input = job->inputs->pdata[0];
    const RtOutput *output = &job->output;
    if (!is_restartable(job) || rt_job_holds_rows(job) || input->unique || job->uses_now)
        return false;
    if (output->schema || output->compress != RT_COMPRESS_NONE || output->max_rows ||
        output->max_bytes || !rt_charset_is_stateless(output->encoding))
        return false;
    return !output->plan->has_totals && rt_plan_streams(output->plan);
}

static void mark_output(RtJob *job, const RtColumn *column)
{
    if (column)
        ((RtColumn *)job->columns->pdata[column->index])->is_output = true;
}

/* Keys, conditions and totals shape a document without being written in it. */
static void mark_scope(RtJob *job, const RtScope *scope)
{
    mark_output(job, scope->condition.column);
    for (guint i = 0; i < scope->keys->len; i++)
        mark_output(job, scope->keys->pdata[i]);
    for (guint i = 0; i < scope->singles->len; i++)
        mark_output(job, scope->singles->pdata[i]);
    for (guint i = 0; i < scope->order->len; i++)
        mark_output(job, g_array_index(scope->order, RtSortKey, i).column);
    for (guint i = 0; i < scope->totals->len; i++)
        mark_output(job, g_array_index(scope->totals, RtTotal, i).column);
    for (guint i = 0; i < scope->children->len; i++)
        mark_scope(job, scope->children->pdata[i]);
}

static void mark_what_is_output(RtJob *job)
{
    const RtOutput *output = &job->output;
    for (guint i = 0; output->fields && i < output->fields->len; i++)
        mark_output(job, g_array_index(output->fields, RtField, i).column);
    for (guint i = 0; i < output->record_keys->len; i++)
        mark_output(job, output->record_keys->pdata[i]);
    for (guint i = 0; i < output->plan->documents->len; i++)
        mark_scope(job, ((RtDocumentPlan *)output->plan->documents->pdata[i])->scopes->pdata[0]);
    for (guint i = 0; i < output->pattern->len; i++)
        mark_output(job, g_array_index(output->pattern, RtPiece, i).column);
    for (guint i = 0; i < output->cells->len; i++) {
        const RtColumn *passes = g_array_index(output->cells, RtOutputCell, i).passes;
        mark_output(job, passes ? passes->shown : NULL);
    }
    for (guint i = 0; i < job->columns->len; i++) {
        RtColumn *column = job->columns->pdata[i];
        column->is_read_late = column->is_output && !column->is_total;
    }
    for (guint i = 1; i < job->inputs->len; i++) {
        const GArray *on = ((const RtInput *)job->inputs->pdata[i])->on;
        for (guint j = 0; j < on->len; j++)
            mark_output(job, g_array_index(on, RtJoinKey, j).parent);
    }
    for (guint i = job->columns->len; i-- > 0;) {
        RtColumn *column = job->columns->pdata[i];
        column->is_output |= column->in_content || column->in_attribute;
        if (!column->is_output)
            continue;
        mark_output(job, column->original);
        mark_output(job, column->nearer);
        for (guint j = 0; column->sql && j < column->sql->operands->len; j++)
            mark_output(job, g_array_index(column->sql->operands, RtOperand, j).column);
    }
}

static bool is_put_to_use(const RtJob *job, const RtInput *input)
{
    const RtPlan *plan = job->output.plan;
    for (guint i = 0; i < plan->passes->len; i++)
        if (rt_input_is_within(g_array_index(plan->passes, RtPass, i).input, input))
            return true;
    for (guint i = 0; i < job->columns->len; i++) {
        const RtColumn *column = job->columns->pdata[i];
        if (column->original && rt_input_is_within(column->original->input, input) &&
            !rt_input_is_within(column->input, input))
            return true;
    }
    return input->required;
}

static void warn_of_idle_inputs(RtLoader *loader)
{
    for (guint i = 1; i < loader->job->inputs->len; i++) {
        const RtInput *input = loader->job->inputs->pdata[i];
        if (!is_put_to_use(loader->job, input))
            rt_load_warn(loader, input->line,
                         rt_pool_printf(loader->scratch,
                                        "nothing of this input is written; name a column of it in "
                                        "the output, as %s.COLUMN, or remove it",
                                        input->info.name));
    }
}

/* A header may have any name in it, even "Price/Unit", so this can be no more than a warning. */
static void warn_of_arithmetic(RtLoader *loader)
{
    g_autoptr(GRegex) arithmetic = NULL;
    for (guint i = 0; i < loader->job->columns->len; i++) {
        const RtColumn *column = loader->job->columns->pdata[i];
        if (column->source != RT_SOURCE_READ || column->is_declared ||
            !strpbrk(column->name, "*+|-/"))
            continue;
        if (!arithmetic)
            arithmetic = g_regex_new("[\\w)] *(\\*|\\+|\\|\\|) *[\\w(']"      /* A*B, A + 1 */
                                     "| [-/] |^[^/]*/[\\d.]+$"                /* A - B, A/100 */
                                     "|\\) *[-/]|[-/](sum|count|min|max)\\(", /* sum(A)-B */
                                     0, 0, NULL);
        if (g_regex_match(arithmetic, column->name, 0, NULL))
            rt_load_warn(loader, column->line,
                         rt_pool_printf(loader->scratch,
                                        "%s is taken as a column's name, since a placeholder "
                                        "cannot calculate; compute it with <column sql=\"…\">, or "
                                        "declare it if the header has that name",
                                        rt_load_quote(loader, column->name)));
    }
}

/* A record is cut between two instances of one element, so there must be just one to go by. */
static void check_limits(RtLoader *loader, const xmlNode *element)
{
    const GPtrArray *documents = loader->job->output.plan->documents;
    const RtScope *record = ((RtDocumentPlan *)documents->pdata[0])->scopes->pdata[0];
    const RtScope *outermost = record->children->pdata[0];
    rt_allow(loader, element, documents->len == 1, "max-rows max-bytes",
             "where a record has one document");
    for (guint i = 0; i < record->children->len; i++)
        rt_allow(
            loader, element, !((const RtScope *)record->children->pdata[i])->is_hidden,
            "max-rows max-bytes",
            "where each per outside the outermost repeating element names that element's columns");
    rt_allow(loader, element, record->children->len == 1 && outermost->input == record->input,
             "max-rows max-bytes",
             "where exactly one outermost element repeats, over the first input's rows");
}

/* `element` is <output> or <index>. */
static void load_output(RtLoader *loader, const xmlNode *element)
{
    RtJob *job = loader->job;
    if (!rt_load_failed(loader))
        rt_load_total_names(loader);
    if (!rt_load_failed(loader))
        rt_load_cells(loader, element);
    if (rt_load_failed(loader))
        return;
    RtPlan *plan = job->output.plan = rt_pool_make(loader->pool, RtPlan);
    plan->documents = rt_pool_list(loader->pool);
    job->output.format->load_output(loader, element);
    rt_build_control_totals(loader);
    if (rt_load_failed(loader))
        return;
    check_limits(loader, element);
    rt_plan_complete(plan);
    rt_pool_keep(loader->pool, plan->passes, (GDestroyNotify)g_array_unref);
    rt_order_columns(loader);
    rt_warn_of_unused_totals(loader);
    mark_what_is_output(job);
    warn_of_idle_inputs(loader);
    warn_of_arithmetic(loader);
    job->groups_anywhere &= has_groups(&job->output);
    job->info.warnings = (const char *const *)loader->warnings->pdata;
}

static void add_record_column(RtLoader *loader, const RtInput *input, const char *name)
{
    RtColumn *column = rt_add_column(loader, input, name, RT_SOURCE_READ, input->line);
    if (!column)
        return;
    rt_declare_column(loader, column);
    g_ptr_array_add(loader->declared, column);
}

static void load_index(RtLoader *outer, const xmlNode *element)
{
    RtLoader loader = new_loader(outer);
    loader.is_index = true;
    loader.output = outer->output;
    loader.template = rt_only_child(&loader, element, "template");
    if (!loader.template) {
        rt_load_fail(&loader, rt_line(element), "<index> has no <template>; add one");
        return;
    }
    rt_load_style(&loader);
    RtInput *input = rt_add_input(&loader, rt_line(element));
    for (const char *const *name = outer->job->info.record_columns; *name; name++)
        add_record_column(&loader, input, *name);
    add_record_column(&loader, input, RT_INPUT_COLUMN);
    RT_FOR_CHILDREN (child, element, "column") {
        if (!rt_peek(child, "sql"))
            rt_load_fail(&loader, rt_line(child),
                         "a column of an <index> is computed; give it sql");
        rt_load_column(&loader, input, child, loader.job->output.namespaces);
    }
    rt_link_input(&loader, input, element);
    loader.job->groups_anywhere = true;
    load_output(&loader, element);
    outer->job->index = loader.job;
    outer->job->uses_id |= loader.job->uses_id;
}

static void load_elements(RtLoader *loader, const xmlNode *root)
{
    loader->output = rt_only_child(loader, root, "output");
    if (!loader->output) {
        rt_load_fail(loader, rt_line(root), "the job has no <output>; add <output/> after <input>");
        return;
    }
    loader->template = rt_only_child(loader, loader->output, "template");
    const xmlNode *index = rt_only_child(loader, loader->output, "index");
    rt_load_style(loader);
    rt_load_inputs(loader, root);
    if (!rt_load_failed(loader))
        rt_load_once(loader);
    load_output(loader, loader->output);
    if (index && !rt_load_failed(loader))
        load_index(loader, index);
    if (rt_load_failed(loader))
        return;
    rt_complete_once(loader);
    loader->job->info.restartable = is_restartable(loader->job);
    loader->job->info.resumable = is_resumable(loader->job);
}

RtJob *rt_job_parse(const char *path, GBytes *text, const char *const *params, bool reversed,
                    GError **error)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autoptr(RtPool) scratch = rt_pool_new();
    GError *fault = NULL;
    RtJob source = {
        .info.text = rt_pool_keep(pool, g_bytes_ref(text), (GDestroyNotify)g_bytes_unref),
        .path = rt_pool_copy(pool, path),
    };
    RtLoader loader =
        new_loader(&(RtLoader){.job = &source, .pool = pool, .scratch = scratch, .error = &fault});

    xmlNode *root = rt_parse_job(&loader, text);
    if (!fault)
        rt_load_params(&loader, root, params);
    if (!fault)
        rt_check_grammar(&loader, root);
    if (!fault)
        load_elements(&loader, root);
    if (!fault && reversed && (root = rt_reverse(&loader, root))) {
        loader = new_loader(&loader);
        loader.is_reversed = true;
        load_elements(&loader, root);
    }
    if (fault) {
        g_propagate_error(error, fault);
        return NULL;
    }
    rt_table_cache_init(loader.job);
    loader.job->pool = g_steal_pointer(&pool);
    return loader.job;
}

static RtJob *load_file(const char *path, const char *const *params, bool reversed, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GBytes) text = rt_read_small_file(path, &fault);
    if (text)
        return rt_job_parse(path, text, params, reversed, error);
    rt_fail_at(error, RT_ERROR_JOB, path, 0, "the job %s", fault->message);
    return NULL;
}

RtJob *rt_job_load(const char *path, const char *const *params, GError **error)
{
    return load_file(path, params, false, error);
}

RtJob *rt_job_load_reversed(const char *path, const char *const *params, GError **error)
{
    return load_file(path, params, true, error);
}
