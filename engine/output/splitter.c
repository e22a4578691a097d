#include "output/splitter.h"

#include "output/size_probe.h"
#include "plan/plan.h"

typedef struct {
    RtStage stage;
    RtReporter *reporter;
    const RtOutput *output;
    RtRecords *records;
    const RtScope *outermost;
    RtSizeProbe *probe; /* NULL without max-bytes */

    bool has_record;
    RtSavedRow record_keys;
    uint64_t record_rows;

    RtRowQueue *waiting;
    RtSavedRow instance_keys;
    bool has_instance; /* else any rows that wait are those that the outermost filter drops */
    uint64_t instance_rows;
    RtSavedRow unit_keys; /* of the latest row; it has no keys unless a unit can be long */
} Splitter;

/* Sets `passed` to the limit that the waiting rows would take the record past, or to NULL. */
static bool find_passed_limit(Splitter *splitter, const char **passed)
{
    const RtOutput *output = splitter->output;
    uint64_t size = 0;
    if (output->max_rows > 0 &&
        splitter->record_rows + splitter->instance_rows > output->max_rows) {
        *passed = "max-rows";
        return true;
    }
    if (splitter->probe && !rt_size_probe_measure(splitter->probe, splitter->waiting, &size))
        return false;
    *passed = size > output->max_bytes ? "max-bytes" : NULL;
    return true;
}

static void start_record(Splitter *splitter)
{
    rt_records_break(splitter->records);
    splitter->record_rows = 0;
    if (splitter->probe)
        rt_size_probe_reset(splitter->probe);
}

static bool forward_row(void *data, RtRow *row)
{
    RtStage *next = data;
    return next->row(next, row);
}

static bool place_instance(Splitter *splitter)
{
    const char *passed = NULL;
    if (!find_passed_limit(splitter, &passed))
        return false;
    if (passed && splitter->record_rows > 0) {
        start_record(splitter);
        if (!find_passed_limit(splitter, &passed))
            return false;
    }
    if (passed && splitter->has_instance)
        return rt_stop_at(splitter->reporter, &splitter->instance_keys.origins[0], NULL,
                          "the %s that starts here passes %s even in a file of its own; raise %s",
                          splitter->outermost->element, passed, passed);

    splitter->record_rows += splitter->instance_rows;
    splitter->instance_rows = 0;
    splitter->has_instance = false;
    bool goes_on =
        rt_row_queue_visit(splitter->waiting, forward_row, rt_records_stage(splitter->records));
    rt_row_queue_reset(splitter->waiting);
    return goes_on;
}

static bool joins_instance(const Splitter *splitter, const RtRow *row)
{
    return splitter->outermost->per_row ? rt_saved_row_matches(&splitter->instance_keys, row, 0)
                                        : rt_saved_keys_match(&splitter->instance_keys, row);
}

static bool take_row(RtStage *stage, RtRow *row)
{
    Splitter *splitter = (Splitter *)stage;
    if (row->bad && !rt_require_keys(splitter->reporter, &splitter->instance_keys, row))
        return false;
    if (!splitter->has_record ||
        !rt_record_continues(splitter->output, &splitter->record_keys, row)) {
        if (!place_instance(splitter))
            return false;
        start_record(splitter);
        rt_saved_row_set(&splitter->record_keys, row);
        splitter->has_record = true;
    }
    if (rt_scope_may_take(splitter->outermost, row)) {
        bool joins = splitter->has_instance && joins_instance(splitter, row);
        bool is_same_unit = splitter->unit_keys.key_count > 0 && splitter->has_instance &&
                            rt_saved_keys_match(&splitter->unit_keys, row);
        if (splitter->has_instance && !joins && !is_same_unit && !place_instance(splitter))
            return false;
        if (!joins)
            rt_saved_row_set(&splitter->instance_keys, row);
        if (splitter->unit_keys.key_count > 0 && !is_same_unit)
            rt_saved_row_set(&splitter->unit_keys, row);
        splitter->has_instance = true;
        splitter->instance_rows += row->input == 0 && (!row->pass || row->pass->counts_from == 0);
    }
    return rt_row_queue_add(splitter->waiting, row);
}

static bool finish(RtStage *stage)
{
    Splitter *splitter = (Splitter *)stage;
    RtStage *next = rt_records_stage(splitter->records);
    return place_instance(splitter) && next->finish(next);
}

static void free_splitter(RtStage *stage)
{
    Splitter *splitter = (Splitter *)stage;
    g_clear_pointer(&splitter->probe, rt_size_probe_free);
    rt_row_queue_free(splitter->waiting);
    rt_saved_row_clear(&splitter->record_keys);
    rt_saved_row_clear(&splitter->instance_keys);
    rt_saved_row_clear(&splitter->unit_keys);
    g_free(splitter);
}

RtStage *rt_splitter_new(RtReporter *reporter, RtRecords *records)
{
    const RtJob *job = reporter->job;
    Splitter *splitter = g_new(Splitter, 1);
    *splitter = (Splitter){
        .stage = {take_row, finish, free_splitter},
        .reporter = reporter,
        .output = &job->output,
        .records = records,
        .probe = job->output.max_bytes > 0 ? rt_size_probe_new(reporter) : NULL,
        .waiting = rt_row_queue_new(reporter, job->columns->len),
    };
    const RtDocumentPlan *document = job->output.plan->documents->pdata[0];
    splitter->outermost = ((const RtScope *)document->scopes->pdata[0])->children->pdata[0];
    rt_saved_row_init(&splitter->record_keys, job, job->output.record_keys, NULL);
    rt_saved_row_init(&splitter->instance_keys, job, splitter->outermost->keys, NULL);
    g_autoptr(GPtrArray) key = g_ptr_array_new();
    for (guint i = 0; job->info.has_long_units && i < job->once->operands->len; i++)
        g_ptr_array_add(key, (void *)g_array_index(job->once->operands, RtOperand, i).column);
    rt_saved_row_init(&splitter->unit_keys, job, key, NULL);
    return &splitter->stage;
}
