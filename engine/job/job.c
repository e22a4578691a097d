/* A loaded job, as the library's users see it. */
#include "job/job.h"

#include "job/file_kind.h"
#include "job/pool.h"

RtJob *rt_job_ref(RtJob *job)
{
    g_atomic_ref_count_inc(&job->references);
    return job;
}

void rt_job_unref(RtJob *job)
{
    if (job && g_atomic_ref_count_dec(&job->references))
        rt_pool_free(job->pool);
}

const RtJobInfo *rt_job_info(const RtJob *job)
{
    return &job->info;
}

const RtInputInfo *rt_job_input(const RtJob *job, size_t input)
{
    return &((const RtInput *)job->inputs->pdata[input])->info;
}

bool rt_job_file_grows(const RtJob *job, size_t input, const char *name)
{
    return rt_job_input(job, input)->grows && rt_file_kind_by_name(name) == RT_FILE_TEXT;
}

/* Where two inputs fit, as order*.csv and order_lines*.csv can, the closer fit wins. */
int rt_job_match(const RtJob *job, const char *base_name, char **stem)
{
    int found = -1;
    g_autofree char *shortest = NULL;
    for (guint i = 0; i < job->inputs->len; i++) {
        g_autofree char *wild = NULL;
        if (rt_name_fits(rt_job_input(job, i)->match, base_name, &wild) &&
            (!shortest || strlen(wild) < strlen(shortest))) {
            g_free(shortest);
            shortest = g_steal_pointer(&wild);
            found = (int)i;
        }
    }
    if (stem)
        *stem = g_steal_pointer(&shortest);
    return found;
}
