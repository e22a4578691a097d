#include "ingest/readiness.h"

#include "base/error.h"

bool check_job_suits_mount(RtJob *job, const char *path, GError **error)
{
    for (size_t i = 0; i < rt_job_info(job)->input_count; i++)
        if (rt_job_input(job, i)->is_optional && !rt_job_input(job, 0)->ready)
            return rt_fail_at(error, RT_ERROR_JOB, path, 0,
                              "input %s is optional, so a mount cannot tell whether to wait for "
                              "it; give the first input ready=\".done\"",
                              rt_job_input(job, i)->name);
    return true;
}

size_t files_per_run(RtJob *job)
{
    size_t count = 0;
    for (size_t i = 0; i < rt_job_info(job)->input_count; i++)
        count += !rt_job_input(job, i)->is_table;
    return count;
}

static Tick touched_at(const Ingest *ingest, const char *name, const char *suffix)
{
    g_autofree char *path = g_strconcat(name, suffix, NULL);
    const File *marker = file_at(ingest, path);
    return marker ? marker->state->touched : 0;
}

/* When a pending file became ready, as far as its marker goes; or 0. */
static Tick marked_at(const Ingest *ingest, const File *file)
{
    const char *suffix = rt_job_input(ingest->job, file->input)->ready;
    if (!suffix)
        return file->state->closed;
    Tick touched =
        MAX(touched_at(ingest, file->name, suffix), touched_at(ingest, file->stem, suffix));
    return file->state->phase == PHASE_CLOSED && touched > file->state->closed &&
                   touched > file->history->marked
               ? touched
               : 0;
}

static bool has_gone_out(const History *history)
{
    return history->outcome == OUTCOME_DONE || history->outcome == OUTCOME_DUPLICATE;
}

/* When a file became fit to be one of several; or 0. After a run that failed or was empty, its rows
 * are still to go out. */
static Tick member_ready_at(const Ingest *ingest, const File *file)
{
    if (file->state->phase != PHASE_CLOSED || file->work)
        return 0;
    if (file_is_pending(file))
        return marked_at(ingest, file);
    return has_gone_out(file->history) ? 0 : file->history->change;
}

static File *find_member(const Ingest *ingest, File *file, int input)
{
    if (file->input == input)
        return member_ready_at(ingest, file) ? file : NULL;
    const GPtrArray *group = g_hash_table_lookup(ingest->groups, file->group);
    for (guint i = 0; i < group->len; i++) {
        File *other = group->pdata[i];
        if (other->input == input && member_ready_at(ingest, other))
            return other;
    }
    return NULL;
}

/* A file that is there must be waited for, even one that has gone out: it may be about to be
 * written anew. */
static bool is_left_out(const Ingest *ingest, const File *file, int input)
{
    const RtInputInfo *info = rt_job_input(ingest->job, input);
    const GPtrArray *group = g_hash_table_lookup(ingest->groups, file->group);
    for (guint i = 0; info->is_optional && i < group->len; i++)
        if (((const File *)group->pdata[i])->input == input)
            return false;
    return info->is_table || info->is_optional;
}

GPtrArray *ready_files(const Ingest *ingest, File *file, Tick *change)
{
    if (!file->name || !file_is_pending(file) || !(*change = marked_at(ingest, file)))
        return NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    if (files_per_run(ingest->job) == 1) {
        g_ptr_array_add(files, file);
        return g_steal_pointer(&files);
    }
    for (int input = 0; input < (int)rt_job_info(ingest->job)->input_count; input++) {
        if (is_left_out(ingest, file, input))
            continue;
        File *member = find_member(ingest, file, input);
        if (!member)
            return NULL;
        *change = MAX(*change, member_ready_at(ingest, member));
        g_ptr_array_add(files, member);
    }
    return g_steal_pointer(&files);
}

char *what_is_awaited(const Ingest *ingest, File *file)
{
    if (ingest->is_paused)
        return g_strdup("the store is a backup, and waits for rowtree store resume");
    if (!marked_at(ingest, file))
        return g_strdup_printf("waits for its marker file, %s%s", path_name(file->name),
                               rt_job_input(ingest->job, file->input)->ready);
    for (int input = 0; input < (int)rt_job_info(ingest->job)->input_count && !file->work;
         input++) {
        const RtInputInfo *info = rt_job_input(ingest->job, input);
        if (input != file->input && !is_left_out(ingest, file, input) &&
            !find_member(ingest, file, input))
            return g_strdup_printf("waits for the input %s (%s) to be written%s", info->name,
                                   info->match, info->is_optional ? ", or removed" : "");
    }
    return g_strdup("waits for its run");
}
