#include "page/example.h"

#include "page.h"
#include "plan/plan.h"
#include "run.h"
#include "run/stage.h"

/* Which row is written first is known only later, so the rows that are read are kept until this
 * much memory is used. */
enum { MOST_KEPT_BYTES = 16 << 20, LONGEST_VALUE = 400 };

struct RtExample {
    RtWatcher watcher;
    const RtJob *job;
    GStringChunk *texts;
    size_t kept_bytes;
    GHashTable *rows; /* a row's place → its cells, in the order of its input's `read` */
    const char **read, **written; /* by column */
    GPtrArray *waiting;           /* the RtScope that no row has been for */
    GHashTable *instances;        /* each other one → a table from its columns to their values */
    bool *has_row;                /* by input */
};

static const char *keep(RtExample *example, RtCell cell)
{
    size_t size = cell.text && !rt_cell_is_lacking(cell) ? MIN(cell.size, LONGEST_VALUE) : 0;
    example->kept_bytes += size + sizeof(char *);
    return size > 0 ? g_string_chunk_insert_len(example->texts, cell.text, (gssize)size) : "";
}

static char *place_of(const RtRow *row, size_t input)
{
    const RtOrigin *origin = &row->origins[input];
    return g_strdup_printf("%zu %" G_GUINT64_FORMAT, input, origin->serial);
}

static void see_read(RtWatcher *watcher, const RtRow *row)
{
    RtExample *example = (RtExample *)watcher;
    const RtInput *input = example->job->inputs->pdata[row->input];
    if (example->kept_bytes > MOST_KEPT_BYTES || example->has_row[row->input] || row->bad)
        return;
    const char **cells = g_new(const char *, input->read->len + 1);
    for (guint i = 0; i < input->read->len; i++)
        cells[i] = keep(example, row->cells[((const RtColumn *)input->read->pdata[i])->index]);
    example->kept_bytes += 100;
    g_hash_table_insert(example->rows, place_of(row, row->input), cells);
}

static void take_values(RtExample *example, const RtRow *row, const RtInput *input)
{
    example->has_row[input->index] = true;
    g_autofree char *place = place_of(row, input->index);
    const char **cells = g_hash_table_lookup(example->rows, place);
    for (guint i = 0; cells && i < input->read->len; i++)
        example->read[((const RtColumn *)input->read->pdata[i])->index] = cells[i];
    for (guint i = 0; i < input->columns->len; i++) {
        const RtColumn *column = input->columns->pdata[i];
        if (!column->is_read_late || column->is_packed)
            continue;
        const char *value = example->written[column->index] =
            keep(example, row->cells[column->index]);
        /* The row that a look-up found shows only in what was taken from it. */
        for (; column; column = column->original)
            if (!example->read[column->index] && (*value || !column->optional))
                example->read[column->index] = value;
    }
}

static bool is_for(const RtScope *scope, const RtRow *row)
{
    if (row->input != scope->input->index)
        return false;
    for (; scope; scope = scope->parent)
        if (!rt_scope_may_take(scope, row))
            return false;
    return true;
}

static void take_instance(RtExample *example, const RtScope *scope, const RtRow *row)
{
    GHashTable *values = g_hash_table_new(NULL, NULL);
    const GPtrArray *lists[] = {scope->keys, scope->singles};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i]->len; j++) {
            RtColumn *column = lists[i]->pdata[j];
            if (column->is_read_late)
                g_hash_table_insert(values, column,
                                    (char *)keep(example, row->cells[column->index]));
        }
    }
    g_hash_table_insert(example->instances, (void *)scope, values);
}

static bool see_written(RtStage *stage, RtRow *row)
{
    RtExample *example = (RtExample *)stage;
    for (const RtInput *input = example->job->inputs->pdata[row->input]; input && !row->bad;
         input = input->parent)
        if (!example->has_row[input->index])
            take_values(example, row, input);
    for (guint i = example->waiting->len; !row->bad && i-- > 0;)
        if (is_for(example->waiting->pdata[i], row))
            take_instance(example, g_ptr_array_steal_index_fast(example->waiting, i), row);
    return example->watcher.next->row(example->watcher.next, row);
}

static bool finish(RtStage *stage)
{
    RtStage *next = ((RtWatcher *)stage)->next;
    return next->finish(next);
}

static void take_total(RtExample *example, const RtColumn *column, const RtCell *cells)
{
    if (!example->written[column->index] && !column->is_packed && column->source != RT_SOURCE_CHECK)
        example->written[column->index] = keep(example, cells[column->index]);
}

static void see_totals(RtWatcher *watcher, const RtScope *scope, const RtCell *cells)
{
    for (guint i = 0; i < scope->totals->len; i++)
        take_total((RtExample *)watcher, g_array_index(scope->totals, RtTotal, i).result, cells);
    for (guint i = 0; i < scope->formulas->len; i++)
        take_total((RtExample *)watcher, scope->formulas->pdata[i], cells);
}

RtExample *rt_example_new(const RtJob *job, RtRun *run)
{
    RtExample *example = g_new(RtExample, 1);
    *example = (RtExample){
        .watcher = {{see_written, finish, NULL}, .read = see_read, .totalled = see_totals},
        .job = job,
        .texts = g_string_chunk_new(4096),
        .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .read = g_new0(const char *, job->columns->len),
        .written = g_new0(const char *, job->columns->len),
        .waiting = g_ptr_array_new(),
        .instances = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .has_row = g_new0(bool, job->inputs->len),
    };
    const GPtrArray *documents = job->output.plan->documents;
    for (guint i = 0; i < documents->len; i++)
        g_ptr_array_extend(example->waiting, ((RtDocumentPlan *)documents->pdata[i])->scopes, NULL,
                           NULL);
    rt_run_watch(run, &example->watcher);
    return example;
}

void rt_example_free(RtExample *example)
{
    g_string_chunk_free(example->texts);
    g_hash_table_unref(example->rows);
    g_ptr_array_unref(example->waiting);
    g_hash_table_unref(example->instances);
    g_free(example->read);
    g_free(example->written);
    g_free(example->has_row);
    g_free(example);
}

/* An <index> is a job of its own, whose columns have the same numbers. */
static bool knows(const RtExample *example, const RtColumn *column)
{
    return example && column->index < example->job->columns->len &&
           example->job->columns->pdata[column->index] == column;
}

const char *rt_example_read(const RtExample *example, const RtColumn *column)
{
    return knows(example, column) ? example->read[column->index] : NULL;
}

const char *rt_example_written(const RtExample *example, const RtScope *scope,
                               const RtColumn *column)
{
    if (!knows(example, column))
        return NULL;
    if (!scope || column->is_total)
        return example->written[column->index];
    for (GHashTable *values; scope && (values = g_hash_table_lookup(example->instances, scope));
         scope = scope->parent)
        if (g_hash_table_contains(values, column))
            return g_hash_table_lookup(values, column);
    return NULL;
}
