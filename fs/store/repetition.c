#include "store/repetition.h"

const char SENT_ALREADY[] =
    "these bytes have been published already, so nothing went out; with once=\"…\" in the job, "
    "rows are told apart by their key";

/* Where bytes decide, it is no matter how they got there, and the first file speaks for the run.
 * Otherwise every file must have grown in place. */
bool find_appends(GPtrArray *sources, const RtJobInfo *job, GError **error)
{
    bool by_bytes = goes_by_bytes(job), appends = true;
    for (size_t i = 0; i < sources->len; i++) {
        Source *source = sources->pdata[i];
        source->extends = false;
        /* One that was not rewritten is compared in any case, since that shows damage. */
        if (((appends && by_bytes) || source->generation == source->history->generation) && !*error)
            source_compare(source, &source->extends, error);
        if (!source->extends && (!by_bytes || i == 0))
            appends = false;
    }
    for (size_t i = 0; i < sources->len && !appends; i++)
        ((Source *)sources->pdata[i])->extends = false;
    return appends;
}

bool any_is_rewritten(const GPtrArray *sources)
{
    for (size_t i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        if (source->generation != source->history->generation)
            return true;
    }
    return false;
}

const char *why_repeated(const GPtrArray *sources, RtJob *job)
{
    bool all_same = true;
    for (size_t i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        bool grew = source->length > source->history->length;
        if (source->extends && grew &&
            !rt_job_file_grows(job, source->input, source->history->name))
            return "more bytes were added to a file that has been published and cannot grow; "
                   "remove the input first to send it again";
        all_same = all_same && source->extends && !grew;
    }
    return all_same && any_is_rewritten(sources) ? SENT_ALREADY : NULL;
}

bool check_boundaries(const GPtrArray *sources, RtJob *job, GError **error)
{
    for (size_t i = 0; i < sources->len; i++) {
        Source *source = sources->pdata[i];
        if (source->extends && source->generation != source->history->generation &&
            source->length > source->history->length && !source_check_boundary(source, job, error))
            return false;
    }
    return true;
}
