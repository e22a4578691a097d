#include "ingest/phases.h"

#include "base/error.h"
#include "base/file.h"
#include "ingest/appends.h"
#include "ingest/readiness.h"
#include "ingest/schedule.h"
#include "store/repetition.h"

#include <errno.h>
#include <unistd.h>

/* Forgets what was known of the bytes from `offset` on. */
static void unsettle(File *file, uint64_t offset)
{
    schedule_drop(file);
    file->checked = file->to_check = 0;
    appends_forget(file);
    GArray *row_breaks = file->state->row_breaks;
    while (row_breaks->len && g_array_index(row_breaks, uint64_t, row_breaks->len - 1) > offset)
        g_array_set_size(row_breaks, row_breaks->len - 1);
}

static int begin_change(Ingest *ingest, File *file, uint64_t offset, bool mends)
{
    InputState *state = file->state, before = *state;
    if (offset < state->committed_size && schedule_needs(ingest, file))
        return WAIT;
    if (offset < file_published_length(file))
        state->generation = ingest_tick(ingest);
    if (offset < state->committed_size) {
        state->committed_size = file_published_length(file);
        state->closed = 0;
    }
    if (state->phase == PHASE_CLOSED || mends)
        state->phase = PHASE_CHANGING;

    bool is_news = state->phase != before.phase || state->generation != before.generation ||
                   state->committed_size != before.committed_size || state->closed != before.closed;
    int failure = is_news ? file_save_state(ingest, file) : 0;
    if (failure) {
        *state = before;
        return failure;
    }
    if (state->phase != PHASE_BROKEN)
        g_clear_error(&file->sync_failure);
    if (offset < file->size)
        unsettle(file, offset);
    file->changed = ingest_tick(ingest);
    if (!file->live_since)
        file->live_since = g_get_monotonic_time();
    return 0;
}

int phase_begin_change(Ingest *ingest, File *file, uint64_t offset)
{
    return begin_change(ingest, file, offset, false);
}

int phase_truncate(Ingest *ingest, File *file, uint64_t size)
{
    if (size == file->size && size > 0)
        return 0;
    int failure =
        begin_change(ingest, file, MIN(size, file->size), size <= file->state->committed_size);
    if (failure)
        return failure;
    appends_forget(file);
    if (ftruncate(file->fd, (off_t)size) < 0) {
        failure = errno;
        phase_break(ingest, file, g_strerror(failure));
        return failure;
    }
    file->scattered = size > file->size;
    file->size = file->settled = size;
    return 0;
}

void phase_close(Ingest *ingest, File *file)
{
    InputState *state = file->state;
    g_array_set_size(file->stretches, 0);
    file->scattered = file->runs_late = false;
    file->live_since = 0;
    if (state->phase != PHASE_CHANGING)
        return;
    state->phase = PHASE_CLOSED;
    state->closed = file->changed;
    state->committed_size = file->size;
    file_save_state(ingest, file);
    schedule(ingest, file);
    /* A file that must wait for its run is to be trusted after a power cut, too. */
    if (!schedule_is_due(file) && file_is_pending(file) && state->synced < state->closed)
        phase_sync(ingest, file, NULL, NULL);
}

void phase_break(Ingest *ingest, File *file, const char *cause)
{
    if (file->state->phase == PHASE_BROKEN)
        return;
    file->state->phase = PHASE_BROKEN;
    file_save_state(ingest, file);
    schedule(ingest, file);
    log_say(LOG_ERR, "%s: interrupted: %s", file_location(file), cause);
}

int phase_mend(Ingest *ingest, File *file)
{
    return begin_change(ingest, file, file->size, true);
}

static char *unused_name(const Ingest *ingest, const char *path)
{
    char *name = g_strconcat(path, SET_ASIDE_SUFFIX, NULL);
    for (unsigned number = 2; file_at(ingest, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s.%u" SET_ASIDE_SUFFIX, path, number);
    }
    return name;
}

static int copy_broken_bytes(Ingest *ingest, const File *file, File *copy)
{
    off_t from = (off_t)file->state->committed_size;
    ssize_t copied;
    while ((copied = copy_file_range(file->fd, &from, copy->fd, NULL, INT32_MAX, 0)) > 0)
        copy->size += copied;
    if (copied < 0 || fdatasync(copy->fd) < 0)
        return errno;
    g_autofree char *folder = path_folder(file_location(copy));
    g_autoptr(GError) error = NULL;
    return store_sync_names(ingest->store, folder, &error) ? 0 : log_error(error);
}

int phase_set_aside(Ingest *ingest, File *file)
{
    const InputState *state = file->state;
    if (file->size <= state->committed_size || !file->paths->len)
        return phase_mend(ingest, file);

    g_autofree char *path = unused_name(ingest, file->name ? file->name : file_location(file));
    struct stat owner = {.st_mode = state->mode, .st_uid = state->uid, .st_gid = state->gid};
    File *copy;
    int failure = file_create(ingest, path, &owner, &copy);
    if (failure || (failure = file_hold(ingest, copy)))
        return failure;
    failure = copy_broken_bytes(ingest, file, copy);
    if (failure) {
        unlinkat(store_inputs(ingest->store), path, 0);
        file_remove_path(ingest, copy, path);
    } else {
        copy->settled = copy->size;
        phase_close(ingest, copy);
        log_say(LOG_WARNING, "%s: the broken bytes are now in %s", file_location(file), path);
    }
    file_let_go(ingest, copy);
    if (failure)
        return failure;

    /* Until the bytes are gone, the input state must go on saying that they are broken. */
    if (ftruncate(file->fd, (off_t)state->committed_size) < 0)
        return errno;
    unsettle(file, state->committed_size);
    file->size = file->settled = state->committed_size;
    return phase_mend(ingest, file);
}

/* Whether an outbox's input is being written anew, and may yet turn out to repeat what was sent. */
static bool may_repeat(const Ingest *ingest, const File *file)
{
    if (!goes_by_bytes(rt_job_info(ingest->job)) || file->settled >= file->history->length)
        return false;
    char head[HISTORY_HEAD_SIZE];
    size_t size;
    const void *sent = g_bytes_get_data(file->history->head, &size);
    size = MIN(MIN(size, sizeof head), file->settled);
    return !size || !rt_pread_all(file->fd, head, size, 0) || memcmp(head, sent, size) == 0;
}

bool phase_go_live(Ingest *ingest, File *file)
{
    InputState *state = file->state;
    const RtInputInfo *input = file->name ? rt_job_input(ingest->job, file->input) : NULL;
    if (!input || !input->live_ms || input->ready || files_per_run(ingest->job) > 1 ||
        state->phase != PHASE_CHANGING || !file->ends_row || file->settled <= state->committed_size)
        return false;
    if (g_get_monotonic_time() < file->live_since + input->live_ms * (int64_t)1000 ||
        schedule_is_due(file))
        return true;
    if (may_repeat(ingest, file))
        return false;
    state->closed = file->changed;
    state->committed_size = file->settled;
    if (file->size > file->settled)
        file->changed = ingest_tick(ingest);
    file->live_since = 0;
    file_save_state(ingest, file);
    schedule(ingest, file);
    return false;
}

void phase_touch(Ingest *ingest, File *file)
{
    for (size_t i = 0; i < file->paths->len; i++) {
        size_t stem_size = marker_stem_size(ingest->job, file->paths->pdata[i]);
        if (stem_size) {
            file->state->touched = ingest_tick(ingest);
            file_save_state(ingest, file);
            schedule_marked(ingest, file->paths->pdata[i], stem_size);
        }
    }
}

typedef struct {
    Ingest *ingest;
    File *file;
    Done done;
    void *data;
    int fd;
    char *folder;
    Tick change;
    bool delays_run; /* not so one that is due already, or busy writers could delay it for ever */
    GError *error;
} Sync;

static void run_sync(void *data)
{
    Sync *sync = data;
    if (fdatasync(sync->fd) < 0)
        rt_fail_errno(&sync->error, "cannot sync it to the store's disk");
    else
        store_sync_names(sync->ingest->store, sync->folder, &sync->error);
}

/* Linux reports a failed write-back once, and the next sync succeeds without writing anything. So
 * none of the bytes that are not published yet may run. */
static void distrust(Ingest *ingest, File *file, const GError *error, bool writer_hears)
{
    InputState *state = file->state;
    bool is_closed = state->phase == PHASE_CLOSED;
    if (is_closed && !file_is_pending(file))
        return;
    if (!file->sync_failure && (is_closed || !writer_hears || schedule_is_due(file)))
        file->sync_failure =
            g_error_new(G_FILE_ERROR, G_FILE_ERROR_IO, "%s; write the file again", error->message);
    if (state->synced < state->closed && file_is_pending(file)) {
        state->committed_size = file_published_length(file);
        state->closed = 0;
        file_save_state(ingest, file);
    }
    phase_break(ingest, file, error->message);
}

static void end_sync(void *data)
{
    g_autofree Sync *sync = data;
    g_autofree char *folder = sync->folder;
    g_autoptr(GError) error = sync->error;
    File *file = sync->file;
    if (!error) {
        file->state->synced = MAX(file->state->synced, sync->change);
        file_save_state(sync->ingest, file);
    } else {
        distrust(sync->ingest, file, error, sync->done);
    }
    file->syncs -= sync->delays_run;
    schedule(sync->ingest, file);
    if (sync->done)
        sync->done(sync->data, error ? error_number(error) : 0);
    file_let_go(sync->ingest, file);
}

void phase_sync(Ingest *ingest, File *file, Done done, void *data)
{
    int failure = file_hold(ingest, file);
    if (failure) {
        if (done)
            done(data, failure);
        return;
    }
    Sync sync = {ingest,        file,
                 done,          data,
                 file->fd,      path_folder(file_location(file)),
                 file->changed, !schedule_is_due(file),
                 NULL};
    file->syncs += sync.delays_run;
    thread_pool_submit(ingest->syncers, run_sync, end_sync, g_memdup2(&sync, sizeof sync));
}
