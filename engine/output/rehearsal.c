#include "output/rehearsal.h"

#include "output/records.h"
#include "walk/walk.h"

typedef struct {
    RtStage stage;
    RtReporter *run;
    RtReporter silent;
    RtForecast *forecast;
    RtWalk *walk;
    RtTarget target;
    RtSavedRow keys;
    bool has_record;
} Rehearsal;

static bool note_fault(void *data, G_GNUC_UNUSED RtRow *first, G_GNUC_UNUSED const RtColumn *column,
                       G_GNUC_UNUSED const GError *fault)
{
    ((Rehearsal *)data)->silent.stopped = true;
    return false;
}

static bool goes_on(const Rehearsal *self)
{
    return !self->silent.stopped && rt_forecast_is_of_use(self->forecast);
}

static bool take_row(RtStage *stage, RtRow *row)
{
    Rehearsal *self = (Rehearsal *)stage;
    if (self->run->report.rejected > 0 || row->bad)
        return false;
    if (!self->has_record || !rt_record_continues(&self->run->job->output, &self->keys, row)) {
        if (self->has_record)
            rt_walk_end(self->walk);
        self->has_record = true;
        rt_saved_row_set(&self->keys, row);
        rt_walk_begin(self->walk, &self->target, row);
    }
    rt_walk_check(self->walk, row);
    if (!row->bad)
        rt_walk_row(self->walk, row);
    return !row->bad && goes_on(self);
}

static bool finish(RtStage *stage)
{
    Rehearsal *self = (Rehearsal *)stage;
    if (self->has_record)
        rt_walk_end(self->walk);
    if (self->has_record && goes_on(self))
        self->run->forecast = self->forecast;
    g_clear_pointer(&self->walk, rt_walk_free);
    return true;
}

static void free_rehearsal(RtStage *stage)
{
    Rehearsal *self = (Rehearsal *)stage;
    g_clear_pointer(&self->walk, rt_walk_free);
    rt_forecast_free(self->forecast);
    rt_saved_row_clear(&self->keys);
    rt_reporter_clear(&self->silent);
    g_free(self);
}

RtStage *rt_rehearsal_new(RtReporter *reporter)
{
    const RtJob *job = reporter->job;
    const RtOutput *output = &job->output;
    if (output->plan->documents->len > 1 || output->max_rows > 0 || output->max_bytes > 0)
        return NULL;
    const RtDocumentPlan *document = output->plan->documents->pdata[0];
    RtForecast *forecast = rt_forecast_new(document);
    if (!rt_forecast_is_of_use(forecast)) {
        rt_forecast_free(forecast);
        return NULL;
    }
    Rehearsal *self = g_new(Rehearsal, 1);
    *self = (Rehearsal){{take_row, finish, free_rehearsal},
                        reporter,
                        .forecast = forecast,
                        .target = {.reject_group = note_fault, .data = self}};
    rt_reporter_init(&self->silent, job, NULL, reporter->scratch_folder);
    rt_reporter_share_start(&self->silent, reporter);
    self->silent.skipping = true;
    self->silent.watcher = reporter->watcher;
    self->walk = rt_walk_new_rehearsal(&self->silent, document, forecast);
    rt_saved_row_init(&self->keys, job, output->record_keys, NULL);
    return &self->stage;
}
