#include "output/records.h"

#include "output/open_record.h"
#include "output/record_rows.h"
#include "plan/plan.h"
#include "relate/column_eval.h"
#include "relate/units.h"

typedef enum { NO_RECORD, OPEN, PAUSED, ENDED } State;

struct RtRecords {
    RtStage stage;
    RtReporter *reporter;
    const RtOutput *output;
    RtWriter *writer;
    RtOpenRecord *open_record;
    RtRecordRows *rows_so_far; /* NULL if no row is ever rejected for what its document does */
    bool all_or_nothing;
    bool is_short; /* it lacks a bad row, so that its totals mean nothing */

    State state;
    bool must_break;
    RtSavedRow keys;
};

bool rt_require_keys(RtReporter *reporter, const RtSavedRow *keys, const RtRow *bad_row)
{
    return rt_saved_keys_are_known(keys, bad_row) ||
           rt_stop_at(reporter, &bad_row->origins[bad_row->input], NULL,
                      "this bad row does not show which document it belongs to, so any total "
                      "could be short; correct the row");
}

static bool is_rejected(const RtRecords *records)
{
    return records->all_or_nothing && rt_record_rows_has_bad_row(records->rows_so_far);
}

static bool reject_group(void *data, RtRow *first, const RtColumn *column, const GError *fault)
{
    RtRecords *records = data;
    RtReporter *reporter = records->reporter;
    RtOrigin *origin = &first->origins[first->input];
    if (rt_documents_are_short(reporter))
        return true;
    if (!origin->file || fault->code != RT_ERROR_DATA || fault->domain != RT_ERROR) {
        RtOrigin whole = {.file = reporter->input_name};
        return rt_stop_at(reporter, origin->file ? origin : &whole, rt_fault_name(column), "%s",
                          fault->message);
    }
    reporter->late_faults += !records->all_or_nothing;
    return records->all_or_nothing ? rt_record_rows_reject(records->rows_so_far, first,
                                                           rt_fault_name(column), fault->message)
                                   : rt_report_fault(reporter, first, column, fault);
}

static bool begin_record(RtRecords *records, const RtRow *first)
{
    /* Only now is it known whether the run has a forecast. */
    if (!records->writer)
        records->writer = records->output->format->writer_new(records->reporter, false);
    records->is_short = false;
    records->state = OPEN;
    records->must_break = false;
    rt_saved_row_set(&records->keys, first);
    if (records->rows_so_far)
        rt_record_rows_reset(records->rows_so_far);
    return rt_open_record_begin(records->open_record, first) &&
           ((first && first->bad) ||
            records->writer->begin(records->writer, rt_open_record_target(records->open_record),
                                   first));
}

static bool end_record(RtRecords *records)
{
    records->state = ENDED;
    if (!records->is_short && !records->writer->end(records->writer))
        return false;
    if (!is_rejected(records)) {
        if (!rt_open_record_finish(records->open_record))
            return false;
        const GArray *faults = rt_open_record_faults(records->open_record);
        if (faults && !rt_record_rows_blame(records->rows_so_far, faults))
            return false;
    }
    if (records->reporter->units)
        rt_units_end_record(records->reporter->units, !is_rejected(records));
    return is_rejected(records) ? rt_record_rows_reject_rest(records->rows_so_far)
                                : rt_open_record_end(records->open_record);
}

static bool find_record(RtRecords *records, const RtRow *row)
{
    bool continues = (records->state == OPEN || records->state == PAUSED) && !records->must_break &&
                     rt_record_continues(records->output, &records->keys, row);
    if (!continues)
        return (records->state != OPEN || end_record(records)) && begin_record(records, row);
    if (records->state == OPEN)
        return true;
    records->state = OPEN;
    return rt_open_record_reopen(records->open_record);
}

static bool take_row(RtStage *stage, RtRow *row)
{
    RtRecords *records = (RtRecords *)stage;
    if (row->bad && !records->output->record_per_row &&
        !rt_require_keys(records->reporter, &records->keys, row))
        return false;
    if (!find_record(records, row))
        return false;
    if (!row->bad && !records->is_short && !records->writer->row(records->writer, row))
        return false;
    records->is_short |= row->bad && records->all_or_nothing;
    RtUnits *units = records->reporter->units;
    if (G_UNLIKELY(units) && (!row->bad || records->all_or_nothing) && !rt_units_place(units, row))
        return false;
    return !records->rows_so_far || rt_record_rows_add(records->rows_so_far, row);
}

static bool owes_empty_record(const RtRecords *records)
{
    const RtOutput *output = records->output;
    return records->state == NO_RECORD && !records->reporter->skipped_rows &&
           !records->reporter->is_shuffled && !output->skip_empty && !output->record_per_row &&
           !rt_pattern_has_column(output);
}

static bool finish(RtStage *stage)
{
    RtRecords *records = (RtRecords *)stage;
    if (owes_empty_record(records) && !begin_record(records, NULL))
        return false;
    return records->state != OPEN || end_record(records);
}

void rt_records_break(RtRecords *records)
{
    records->must_break = true;
}

bool rt_records_pause(RtRecords *records)
{
    if (records->state != OPEN || records->all_or_nothing)
        return finish(&records->stage);
    records->state = PAUSED;
    return rt_open_record_pause(records->open_record, records->writer);
}

bool rt_records_can_resume(const RtRecords *records)
{
    return records->state != ENDED;
}

static void free_records(RtStage *stage)
{
    RtRecords *records = (RtRecords *)stage;
    if (records->writer)
        records->writer->free(records->writer);
    rt_open_record_free(records->open_record);
    g_clear_pointer(&records->rows_so_far, rt_record_rows_free);
    rt_saved_row_clear(&records->keys);
    g_free(records);
}

RtStage *rt_records_stage(RtRecords *records)
{
    return &records->stage;
}

RtRecords *rt_records_new(RtReporter *reporter)
{
    const RtJob *job = reporter->job;
    const RtPlan *plan = job->output.plan;
    /* A row that one branch has written cannot be rejected alone for what another finds. */
    bool writes_rows_twice =
        rt_job_holds_rows(job) && plan->passes->len > (job->once ? 1 : plan->documents->len);
    bool all_or_nothing = job->rejects_rows && (plan->has_totals || job->info.has_long_units ||
                                                job->output.schema || writes_rows_twice);

    RtRecords *records = g_new(RtRecords, 1);
    *records = (RtRecords){
        .stage = {take_row, finish, free_records},
        .reporter = reporter,
        .output = &job->output,
        .open_record = rt_open_record_new(reporter, all_or_nothing),
        .rows_so_far = all_or_nothing || job->output.schema ? rt_record_rows_new(reporter) : NULL,
        .all_or_nothing = all_or_nothing,
    };
    RtTarget *target = rt_open_record_target(records->open_record);
    target->reject_group = reject_group;
    target->data = records;
    rt_saved_row_init(&records->keys, job, job->output.record_keys, NULL);
    return records;
}
