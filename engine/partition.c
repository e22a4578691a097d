#include "partition.h"

#include "base/error.h"
#include "plan/plan.h"
#include "relate/column_eval.h"

/* Whether the bytes can be cut at each LF, and the pieces decoded apart. */
static bool is_cut_at_line_feeds(const char *encoding)
{
    gsize size = 0;
    g_autofree char *line_feed = g_convert("\n", 1, encoding, "UTF-8", NULL, &size, NULL);
    bool has_shifts = g_regex_match_simple("2022|UTF-?7", encoding, G_REGEX_CASELESS, 0);
    return size == 1 && *line_feed == '\n' && !has_shifts;
}

static const char *find_obstacle(const RtJob *job, const RtInput *input)
{
    if (input->info.is_table)
        return NULL;
    if (!input->info.grows)
        return "its input is not made of lines";
    if (input->record_types && input->record_types->len > 0)
        return "with <record>, a row depends on the lines above it";
    if (rt_input_has_line_rules(input) || input->fills_down)
        return "with skip-first, skip-last, skip-lines, stop-at or fill, a file is read in order";
    if (input->cuts_bytes || input->block_fill)
        return "with a copybook, usage, length words or block-fill, a file is read in order";
    if (input->newline && !g_str_has_suffix(input->newline, "\n"))
        return "its rows do not end in a line feed";
    if (!is_cut_at_line_feeds(input->encoding))
        return "text in its encoding cannot be cut into lines as bytes; convert it to UTF-8 first";
    if (job->index)
        return "an <index> lists the documents of one run";
    if (job->info.keeps_previous || job->info.appends)
        return "it adds to earlier output, and a cluster's output is a new folder";
    return NULL;
}

static void keep_common(GPtrArray **common, GPtrArray *keys)
{
    if (!*common)
        *common = g_ptr_array_copy(keys, NULL, NULL);
    g_ptr_array_set_free_func(*common, NULL);
    for (guint i = (*common)->len; i-- > 0;)
        if (!g_ptr_array_find(keys, (*common)->pdata[i], NULL))
            g_ptr_array_remove_index(*common, i);
}

/* Narrows `common` to the columns by which all the outermost groups in `scope` go. */
static const char *find_groups(const RtScope *scope, GPtrArray **common)
{
    if (scope->singles->len > 0)
        return "it uses a column above its outermost repeating element";
    if (scope->children->len == 0)
        return "nothing in its document repeats";
    for (guint i = 0; i < scope->children->len; i++) {
        const RtScope *child = scope->children->pdata[i];
        if (child->per_row && child->order->len > 0)
            return "rt:order sorts its outermost elements";
        if (child->per_row)
            continue;
        const char *obstacle = child->keys->len == 0 ? find_groups(child, common) : NULL;
        if (obstacle)
            return obstacle;
        if (child->keys->len > 0)
            keep_common(common, child->keys);
    }
    return *common && (*common)->len == 0 ? "its outermost elements group by different columns"
                                          : NULL;
}

static const char *find_keys(RtPartition *partition, const RtOutput *output)
{
    partition->by_name = rt_pattern_has_column(output);
    if (partition->by_name || output->record_per_row)
        return NULL;
    if (output->record_keys->len > 0) {
        keep_common(&partition->keys, output->record_keys);
        return NULL;
    }
    const char *obstacle = NULL;
    for (guint i = 0; i < output->plan->documents->len && !obstacle; i++) {
        const RtDocumentPlan *document = output->plan->documents->pdata[i];
        obstacle = find_groups(document->scopes->pdata[0], &partition->keys);
    }
    return obstacle;
}

static bool has_all(const GPtrArray *columns, const GPtrArray *wanted)
{
    for (guint i = 0; i < wanted->len; i++)
        if (!g_ptr_array_find((GPtrArray *)columns, wanted->pdata[i], NULL))
            return false;
    return true;
}

static GPtrArray *side_of_join(const RtInput *child, bool is_parents)
{
    GPtrArray *columns = g_ptr_array_new();
    for (guint i = 0; i < child->on->len; i++) {
        const RtJoinKey *key = &g_array_index(child->on, RtJoinKey, i);
        g_ptr_array_add(columns, (RtColumn *)(is_parents ? key->parent : key->child));
    }
    return columns;
}

GPtrArray *rt_partition_columns(const RtPartition *partition, const RtInput *input)
{
    return input->parent ? side_of_join(input, false) : g_ptr_array_ref(partition->keys);
}

/* Rows that join must meet in one partition, so their key takes the place of any other. */
static const char *follow_join(RtPartition *partition, const RtJob *job, const RtInput *input)
{
    g_autoptr(GPtrArray) keys = side_of_join(input, true);
    const GPtrArray *groups = partition->by_name ? job->output.record_keys : partition->keys;
    bool is_same = keys->len == groups->len &&
                   memcmp(keys->pdata, groups->pdata, keys->len * sizeof(void *)) == 0;
    if (input->parent->parent || (partition->by_join && !is_same))
        return "its inputs are joined on different keys; make the smaller ones look-up tables, "
               "with file=\"…\"";
    if (groups->len > 0 && !job->output.record_per_row && !has_all(groups, keys))
        return "its documents or outermost groups do not go by the key of its join";
    g_ptr_array_unref(partition->keys);
    *partition = (RtPartition){.keys = g_steal_pointer(&keys), .by_join = true};
    return NULL;
}

static const char *check_keys(const RtPartition *partition, const RtJob *job, const RtInput *input)
{
    g_autoptr(GPtrArray) keys = rt_partition_columns(partition, input), sources = g_ptr_array_new(),
                         unique = g_ptr_array_new();
    const GPtrArray *needed = partition->by_name ? job->output.record_keys : keys;
    bool *seen = g_new0(bool, job->columns->len);
    for (guint i = 0; i < needed->len; i++)
        rt_list_sources(needed->pdata[i], seen, sources);
    g_free(seen);
    for (guint i = 0; i < sources->len; i++) {
        const RtColumn *column = sources->pdata[i];
        if (column->source == RT_SOURCE_LOOKUP || column->input != input)
            return "the columns that it groups or joins by come from another input";
    }
    for (guint i = 0; input->unique && i < input->unique->sql->operands->len; i++)
        g_ptr_array_add(unique, (RtColumn *)rt_operand(input->unique->sql, i));
    return input->unique && (needed->len == 0 || !has_all(unique, needed))
               ? "unique compares rows that would be in different partitions"
               : NULL;
}

bool rt_partition_find(RtPartition *partition, const RtJob *job, GError **error)
{
    *partition = (RtPartition){0};
    const RtInput *const *inputs = (const RtInput *const *)job->inputs->pdata;
    const char *obstacle = NULL;
    for (guint i = 0; i < job->inputs->len && !obstacle; i++)
        obstacle = find_obstacle(job, inputs[i]);
    if (!obstacle)
        obstacle = find_keys(partition, &job->output);
    if (!partition->keys)
        partition->keys = g_ptr_array_new();
    for (guint i = 1; i < job->inputs->len && !obstacle; i++)
        obstacle = inputs[i]->info.is_table ? NULL : follow_join(partition, job, inputs[i]);
    for (guint i = 0; i < job->inputs->len && !obstacle; i++)
        obstacle = inputs[i]->info.is_table ? NULL : check_keys(partition, job, inputs[i]);
    return !obstacle || rt_fail_at(error, RT_ERROR_JOB, job->path, 0,
                                   "this job cannot be partitioned: %s", obstacle);
}

void rt_partition_clear(RtPartition *partition)
{
    g_clear_pointer(&partition->keys, g_ptr_array_unref);
}
