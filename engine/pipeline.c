#include "pipeline.h"

#include "output/file_name.h"
#include "output/rehearsal.h"
#include "output/splitter.h"
#include "relate/relate.h"
#include "relate/units.h"
#include "run/writer.h"

static void free_stage(void *data)
{
    RtStage *stage = data;
    stage->free(stage);
}

static void prepend(RtPipeline *pipeline, RtStage *stage)
{
    g_ptr_array_add(pipeline->stages, stage);
    pipeline->first = stage;
}

void rt_pipeline_init(RtPipeline *pipeline, RtReporter *reporter)
{
    const RtJob *job = reporter->job;
    RtCheck *check = job->output.format->check_new(reporter);
    *pipeline = (RtPipeline){
        .records = rt_records_new(reporter),
        .check = rt_name_check_new(reporter, check),
        .stages = g_ptr_array_new_with_free_func(free_stage),
    };
    prepend(pipeline, rt_records_stage(pipeline->records));
    if (job->output.max_rows > 0 || job->output.max_bytes > 0)
        prepend(pipeline, rt_splitter_new(reporter, pipeline->records));
    if (reporter->watcher) {
        reporter->watcher->next = pipeline->first;
        pipeline->first = &reporter->watcher->stage;
    }
    if (rt_job_holds_rows(job) && !rt_join_order_suffices(job)) {
        RtStage *rehearsal = rt_rehearsal_new(reporter);
        if (rehearsal)
            g_ptr_array_add(pipeline->stages, rehearsal);
        prepend(pipeline, rt_sorter_new(reporter, rehearsal, pipeline->first));
    }
    if (job->once) {
        reporter->units = rt_units_new(reporter, pipeline->first);
        prepend(pipeline, rt_units_stage(reporter->units));
    }
    if (job->inputs->len > 1)
        prepend(pipeline, rt_join_new(reporter, pipeline->check, pipeline->first));
    else
        prepend(pipeline, rt_values_new(reporter, pipeline->check, pipeline->first));
}

void rt_pipeline_clear(RtPipeline *pipeline)
{
    if (!pipeline->stages)
        return;
    g_ptr_array_unref(pipeline->stages);
    pipeline->check->free(pipeline->check);
    *pipeline = (RtPipeline){0};
}
