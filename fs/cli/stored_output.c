#include "cli/stored_output.h"

#include "base/error.h"
#include "base/file.h"
#include "mount/mountinfo.h"
#include "once.h"
#include "store/approval.h"
#include "store/handover.h"
#include "store/outbox.h"
#include "store/reports.h"

#include <unistd.h>

Store *stored_output_open(const char *path, RtJob *job, const char *job_path, GStrv params,
                          GError **error)
{
    if (!rt_job_needs_outbox(rt_job_info(job))) {
        rt_fail_at(error, RT_ERROR_JOB, job_path, 0,
                   "--store remembers keys and numbers, and the job has neither once nor "
                   "{sequence()}; add one, or leave --store out");
        return NULL;
    }
    g_autofree char *absolute = resolve_path(path);
    g_autoptr(Store) store = store_open(absolute, error);
    if (!store || !store_sweep(store, error) || !handover_finish(store, error) ||
        !outbox_open(store, rt_job_info(job), job_path, (const char *const *)params, error))
        return NULL;
    if (!outbox_is_paused(store))
        return g_steal_pointer(&store);
    rt_fail_at(error, RT_ERROR_DATA, path, 0,
               "the store is a backup, and runs nothing until rowtree store resume");
    return NULL;
}

static bool print_bytes(G_GNUC_UNUSED RtFilter *filter, const char *bytes, size_t size,
                        GError **error)
{
    return rt_write_all(STDOUT_FILENO, bytes, size) ||
           rt_fail_errno(error, "the documents were published, but not their paths: cannot write "
                                "to standard output");
}

bool stored_output_move(Store *store, RtJob *job, const char *folder, GError **error)
{
    const RtJobInfo *info = rt_job_info(job);
    g_autofree char *shown =
        info->absolute_paths ? g_canonicalize_filename(folder, NULL) : g_strdup(folder);
    g_autoptr(RtSpool) paths = report_paths_in(store, info, shown, EVERY_BATCH, error);
    return paths && handover_move(store, folder, error) &&
           rt_spool_replay(paths, &(RtFilter){.write = print_bytes}, error);
}
