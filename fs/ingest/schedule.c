#include "ingest/schedule.h"

#include "ingest/appends.h"
#include "ingest/delivery.h"
#include "ingest/hook.h"
#include "ingest/readiness.h"
#include "once.h"
#include "store/conversion.h"

#include <inttypes.h>

enum {
    EARLY_STEP = 512 << 10, /* fewer new bytes than this wait for a close() */
    MOST_RESTING = 16,
    MOST_WAITING = 32, /* past their first EARLY_STEP, each of which holds a few MiB */
    MOST_ATTEMPTS = 2, /* at one run, by the mounts after the one at which it became due */
};

typedef struct Work {
    Ingest *ingest;
    GPtrArray *files;   /* NULL once it is dropped */
    GPtrArray *sources; /* the conversion's, one for each file */
    Conversion *conversion;
    GArray *lengths; /* at which the files were closed, if it is due */
    Tick due;
    int64_t attempts; /* by mounts that found it due, this one included */
    bool resting;     /* it has published, and can go on if the file grows */

    /* While it is busy, a runner has the conversion and these. */
    bool busy, finishing;
    GArray *stretches;
    Verdict verdict;
} Work;

static Work *work_new(Ingest *ingest, GPtrArray *files)
{
    Work *work = g_new0(Work, 1);
    work->ingest = ingest;
    work->files = g_ptr_array_ref(files);
    work->sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        file->work = work;
        Source *source =
            source_new(ingest->store, file->input, file->history, file->state->generation);
        source->owner = (uid_t)file->state->uid;
        g_ptr_array_add(work->sources, source);
    }
    const MountOptions *mount = ingest->options;
    ConversionOptions options = {mount->approver, mount->on_run != NULL, mount->archive > 0};
    work->conversion = conversion_new(ingest->store, ingest->job, options, work->sources);
    work->lengths = g_array_new(false, false, sizeof(uint64_t));
    work->stretches = g_array_new(false, false, sizeof(Stretch));
    return work;
}

static void work_free(void *data)
{
    Work *work = data;
    conversion_free(work->conversion);
    g_array_unref(work->stretches);
    g_array_unref(work->lengths);
    g_free(work);
}

static void wake_up(Work *work)
{
    if (work->resting)
        g_queue_remove(&work->ingest->resting, work);
    work->resting = false;
    g_queue_remove(&work->ingest->waiting, work);
}

static void drop(Work *work)
{
    wake_up(work);
    for (size_t i = 0; i < work->files->len; i++)
        ((File *)work->files->pdata[i])->work = NULL;
    g_clear_pointer(&work->files, g_ptr_array_unref);
    if (work->busy)
        conversion_cancel(work->conversion);
    else
        thread_pool_submit(work->ingest->helpers, work_free, NULL, work);
}

static void rest(Work *work)
{
    GQueue *resting = &work->ingest->resting;
    work->resting = true;
    g_queue_push_tail(resting, work);
    if (resting->length > MOST_RESTING)
        drop(g_queue_peek_head(resting));
}

static void wait_for_bytes(Work *work)
{
    GQueue *waiting = &work->ingest->waiting;
    g_queue_push_tail(waiting, work);
    if (waiting->length <= MOST_WAITING)
        return;
    Work *oldest = g_queue_peek_head(waiting);
    ((File *)oldest->files->pdata[0])->runs_late = true;
    drop(oldest);
}

static void log_verdict(int64_t run, const History *history)
{
    const Counts *counts = &history->shown;
    g_autofree char *name = g_strdup_printf("run %" PRId64 ": %s", run, history->name);
    if (history->outcome == OUTCOME_FAILED)
        log_say(LOG_ERR, "%s: failed: %s", name, history->message);
    else if (history->outcome == OUTCOME_DUPLICATE)
        log_say(LOG_WARNING, "%s: duplicate: %s", name, history->message);
    else
        log_say(counts->rejected ? LOG_WARNING : LOG_INFO,
                "%s: %s: rows %" PRIu64 ", rejected %" PRIu64 ", documents %" PRIu64, name,
                outcome_name(history->outcome), counts->rows, counts->rejected, counts->documents);
    if (history->outcome == OUTCOME_DONE && *history->message)
        log_say(LOG_WARNING, "%s: %s", name, history->message);
}

static void accept_verdict(Work *work)
{
    Ingest *ingest = work->ingest;
    Verdict *verdict = &work->verdict;
    g_autoptr(GPtrArray) histories = verdict->histories;
    const History *first = histories->pdata[0];
    log_verdict(verdict->run, first);
    delivery_tend(ingest);
    hook_announce(ingest, verdict->run, first->name, outcome_name(first->outcome), verdict->batch);
    for (size_t i = 0; i < work->files->len; i++) {
        File *file = work->files->pdata[i];
        history_free(file->history);
        file->history = g_steal_pointer(&histories->pdata[i]);
        file->unrecorded = !verdict->is_recorded;
        file->is_verified |= file->history->outcome == OUTCOME_DONE;
        file->state->committed_size = MAX(file->state->committed_size, file_published_length(file));
    }
    if (work->attempts && work->attempts <= MOST_ATTEMPTS)
        input_state_forget_attempts(ingest->input_states, work->due);
    work->attempts = 0;
    g_queue_remove(&ingest->due, work);
    work->due = 0;
    ingest_note_change(ingest);
    ingest_warn_of_change(ingest);
    if (verdict->can_resume)
        rest(work);
    else
        drop(work);
}

/* Of two files with one key the earlier must win, and documents are numbered in their order. */
static bool takes_turns(const Ingest *ingest)
{
    return rt_job_needs_outbox(rt_job_info(ingest->job));
}

static void run_step(void *data)
{
    Work *work = data;
    if (work->finishing)
        work->verdict = conversion_finish(work->conversion, work->stretches, work->due);
    else
        conversion_advance(work->conversion, work->stretches);
}

static void end_step(void *data)
{
    Work *work = data;
    Ingest *ingest = work->ingest;
    work->busy = false;
    if (!work->files) {
        thread_pool_submit(ingest->helpers, work_free, NULL, work);
        return;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_ref(work->files);
    File *first = files->pdata[0];
    first->checked = MAX(first->checked, ((Source *)work->sources->pdata[0])->length);
    appends_blame(first, work->stretches);
    if (work->finishing)
        accept_verdict(work);
    else if (!work->due && first->checked - first->state->committed_size >= EARLY_STEP)
        wait_for_bytes(work);
    for (size_t i = 0; i < files->len; i++)
        schedule(ingest, files->pdata[i]);
    if (takes_turns(ingest) && ingest->due.length)
        schedule(ingest, ((Work *)g_queue_peek_head(&ingest->due))->files->pdata[0]);
}

/* Why a run that is due must fail without running; or NULL. */
static GError *find_obstacle(const Work *work)
{
    for (size_t i = 0; i < work->files->len; i++) {
        const File *file = work->files->pdata[i];
        if (file->sync_failure)
            return g_error_copy(file->sync_failure);
    }
    if (work->attempts <= MOST_ATTEMPTS)
        return NULL;
    return g_error_new(G_FILE_ERROR, G_FILE_ERROR_FAILED,
                       "the daemon died %d times before this run ended, perhaps for lack of "
                       "memory; split the file, or send the daemon SIGHUP to try it again",
                       MOST_ATTEMPTS + 1);
}

/* A run commits only after the changes of names and the syncs that came before it. */
static bool may_finish(const Work *work)
{
    if (takes_turns(work->ingest) && g_queue_peek_head(&work->ingest->due) != work)
        return false;
    for (size_t i = 0; i < work->files->len; i++)
        if (((File *)work->files->pdata[i])->syncs)
            return false;
    return !work->busy && !work->ingest->saves;
}

static void begin_step(Work *work)
{
    const File *first = work->files->pdata[0];
    uint64_t seen = ((Source *)work->sources->pdata[0])->length;
    g_array_set_size(work->stretches, 0);
    for (size_t i = 0; i < first->stretches->len; i++)
        if (g_array_index(first->stretches, Stretch, i).end > seen)
            g_array_append_val(work->stretches, g_array_index(first->stretches, Stretch, i));

    for (size_t i = 0; i < work->files->len; i++) {
        const File *file = work->files->pdata[i];
        Source *source = work->sources->pdata[i];
        source->length = work->due ? g_array_index(work->lengths, uint64_t, i) : file->settled;
        g_array_unref(source->row_breaks);
        source->row_breaks = g_array_copy(file->state->row_breaks);
    }
    if (work->due)
        conversion_fail(work->conversion, find_obstacle(work));
    wake_up(work);
    work->busy = true;
    work->finishing = work->due;
    thread_pool_submit(work->ingest->runners, run_step, end_step, work);
}

static void make_due_if_ready(Ingest *ingest, File *file)
{
    Tick change;
    g_autoptr(GPtrArray) files = ingest->is_paused ? NULL : ready_files(ingest, file, &change);
    if (!files)
        return;
    Work *work = file->work ? file->work : work_new(ingest, files);
    wake_up(work);
    work->due = change;
    g_array_set_size(work->lengths, 0);
    for (size_t i = 0; i < files->len; i++)
        g_array_append_val(work->lengths, ((File *)files->pdata[i])->state->committed_size);
    /* A failed write-back is reported to each descriptor that was open by then. */
    for (size_t i = 0; i < files->len && !work->busy; i++)
        source_wake(work->sources->pdata[i], NULL);
    GList *before = ingest->due.tail;
    while (before && ((Work *)before->data)->due > change)
        before = before->prev;
    g_queue_insert_after(&ingest->due, before, work);
    ingest_warn_of_change(ingest);
    log_say(LOG_DEBUG, "%s: its run is due", file->name);
}

static bool can_start_early(const Ingest *ingest, const File *file)
{
    return file->name && file->state->phase == PHASE_CHANGING && files_per_run(ingest->job) == 1;
}

static bool should_advance(const Ingest *ingest, const File *file)
{
    if (!can_start_early(ingest, file) || ingest->next_job)
        return false;
    uint64_t done = MAX(file->checked, file->state->committed_size);
    return file->checked < MIN(file->to_check, file->settled) ||
           (!file->scattered && !file->runs_late && file->settled >= done + EARLY_STEP);
}

void schedule(Ingest *ingest, File *file)
{
    if (!schedule_is_due(file) && !ingest->next_job)
        make_due_if_ready(ingest, file);
    if (schedule_is_due(file)) {
        if (may_finish(file->work))
            begin_step(file->work);
    } else if (should_advance(ingest, file)) {
        if (!file->work) {
            g_autoptr(GPtrArray) alone = g_ptr_array_new();
            g_ptr_array_add(alone, file);
            file->work = work_new(ingest, alone);
        }
        if (!file->work->busy)
            begin_step(file->work);
    } else if (file->work && !file->work->resting && !can_start_early(ingest, file)) {
        drop(file->work);
    }
}

void schedule_all(Ingest *ingest)
{
    g_autoptr(GPtrArray) files = files_list(ingest);
    /* None starts until all have their places in the queue. */
    for (size_t i = 0; i < files->len && !ingest->next_job; i++)
        if (!schedule_is_due(files->pdata[i]))
            make_due_if_ready(ingest, files->pdata[i]);
    for (size_t i = 0; i < files->len; i++)
        schedule(ingest, files->pdata[i]);
}

void schedule_first(Ingest *ingest)
{
    g_autoptr(GPtrArray) files = files_list(ingest);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        if (schedule_is_due(file))
            continue;
        make_due_if_ready(ingest, file);
        if (schedule_is_due(file))
            file->work->attempts = input_state_count_attempt(ingest->input_states, file->work->due);
    }
    schedule_all(ingest);
}

void schedule_marked(Ingest *ingest, const char *marker, size_t stem_size)
{
    g_autofree char *stem = g_strndup(marker, stem_size);
    if (file_at(ingest, stem))
        schedule(ingest, file_at(ingest, stem));
    const GPtrArray *files = g_hash_table_lookup(ingest->stems, stem);
    for (guint i = 0; files && i < files->len; i++)
        schedule(ingest, files->pdata[i]);
}

void schedule_resume(Ingest *ingest)
{
    for (GList *link = ingest->due.head; link; link = link->next)
        if (may_finish(link->data))
            begin_step(link->data);
}

void schedule_drop(File *file)
{
    if (file->work && !file->work->due)
        drop(file->work);
}

bool schedule_is_due(const File *file)
{
    return file->work && file->work->due;
}

bool schedule_needs(const Ingest *ingest, const File *file)
{
    return schedule_is_due(file) || (ingest->next_job && file->name && file_is_pending(file));
}

bool schedule_holds_up(const Ingest *ingest, Tick moment)
{
    for (GList *link = ingest->due.head; link; link = link->next)
        if (((Work *)link->data)->due <= moment)
            return true;
    return ingest->next_job;
}

bool schedule_check(Ingest *ingest, File *file, uint64_t end)
{
    if (!can_start_early(ingest, file) || file->checked >= MIN(end, file->settled))
        return false;
    file->to_check = MAX(file->to_check, end);
    schedule(ingest, file);
    return true;
}
