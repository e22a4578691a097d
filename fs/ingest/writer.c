#include "ingest/writer.h"

#include "base/file.h"
#include "ingest/phases.h"
#include "ingest/schedule.h"
#include "store/process.h"

#include <errno.h>
#include <unistd.h>

static bool has_user(const Writer *writer, pid_t process)
{
    for (size_t i = 0; i < writer->users->len; i++)
        if (g_array_index(writer->users, pid_t, i) == process)
            return true;
    return false;
}

static void add_user(Writer *writer, pid_t thread)
{
    enum { MOST_USERS = 256 };
    if (thread == writer->last_thread)
        return;
    writer->last_thread = thread;
    pid_t process = process_of(thread);
    if (has_user(writer, process))
        return;
    /* A shell's loop may send any number of short-lived programs through one handle. */
    if (writer->users->len == MOST_USERS)
        g_array_remove_index(writer->users, 1);
    g_array_append_val(writer->users, process);
}

static void set_closing(Ingest *ingest, Writer *writer, bool closing)
{
    ingest->closing += closing - writer->closing;
    writer->closing = closing;
    if (closing) {
        ingest->last_close = g_get_monotonic_time();
        ingest_warn_of_change(ingest);
    }
}

/* A writer that leaves in mid-row while others go on has ended that row. */
static void finish_row(Ingest *ingest, Writer *writer)
{
    File *file = writer->file;
    if (!appends_end_row(writer)) {
        phase_break(ingest, file, g_strerror(errno));
        appends_forget(file);
    } else if (file->writers->len > 1) {
        g_array_append_val(file->state->row_breaks, file->settled);
    }
}

/* Writing */

static bool write_at(Writer *writer, const char *bytes, size_t size, uint64_t offset)
{
    File *file = writer->file;
    if (file->tails->len)
        appends_forget(file);
    if (!rt_pwrite_all(file->fd, bytes, size, (off_t)offset))
        return false;
    if (offset != file->size)
        file->scattered = true;
    /* Whoever changes the middle of a file answers for all of it. */
    if (offset < file->size)
        file->settled = 0;
    file->size = MAX(file->size, offset + size);
    file->ends_row = false;
    appends_settle(file, writer, file->size);
    return true;
}

static bool another_is_writing(const Writer *writer)
{
    const GPtrArray *writers = writer->file->writers;
    for (size_t i = 0; i < writers->len; i++)
        if (writers->pdata[i] != writer && ((Writer *)writers->pdata[i])->changed)
            return true;
    return false;
}

static uint64_t true_offset(Writer *writer, uint64_t offset)
{
    if (offset != writer->next_offset)
        writer->shift = 0;
    return offset - writer->shift;
}

/* Follows a change to the bytes from `start` to `end`; `before` is the file's change before it.
 * A program that writes over all of the broken bytes has rewritten the file. */
static int follow_mending(Ingest *ingest, Writer *writer, Tick before, uint64_t start, uint64_t end)
{
    File *file = writer->file;
    bool goes_on = writer->mending && writer->mending == before && start <= writer->mended &&
                   file->state->phase == PHASE_BROKEN;
    writer->mending = goes_on ? file->changed : 0;
    writer->mended = MAX(writer->mended, end);
    return goes_on && writer->mended >= file->size ? phase_mend(ingest, file) : 0;
}

static int write_bytes(Ingest *ingest, Writer *writer, Write write)
{
    File *file = writer->file;
    bool appends = write.appends;
    uint64_t offset = appends ? file->size : true_offset(writer, write.offset);
    if (file->state->phase == PHASE_BROKEN && offset == file->size && !writer->changed &&
        !another_is_writing(writer)) {
        int failure = phase_set_aside(ingest, file);
        if (failure)
            return failure;
        writer->shift = offset - file->size;
        offset = file->size;
    }
    Tick before = file->changed;
    int failure = phase_begin_change(ingest, file, offset);
    if (failure)
        return failure;

    const RtInputInfo *input = rt_job_input(ingest->job, MAX(file->input, 0));
    bool by_rows =
        rt_job_file_grows(ingest->job, MAX(file->input, 0), file->name ? file->name : "") &&
        (appends || (input->live_ms && offset == file->size && !file->scattered &&
                     file->size - file->settled == writer->tail));
    if (by_rows ? appends_write(ingest, writer, write.bytes, write.size)
                : write_at(writer, write.bytes, write.size, offset))
        return follow_mending(ingest, writer, before, offset, offset + write.size);

    failure = errno;
    struct stat now;
    if (fstat(file->fd, &now) == 0)
        file->size = now.st_size;
    appends_forget(file);
    return failure;
}

static void break_off(Ingest *ingest, Writer *writer, const char *cause)
{
    writer->mending = 0;
    phase_break(ingest, writer->file, cause);
}

int writer_write(Ingest *ingest, Writer *writer, pid_t thread, Write write)
{
    add_user(writer, thread);
    int failure = write_bytes(ingest, writer, write);
    if (failure == WAIT)
        return WAIT;
    writer->changed = true;
    set_closing(ingest, writer, false);
    if (failure) {
        break_off(ingest, writer, g_strerror(failure));
        return failure;
    }
    writer->next_offset = write.offset + write.size;
    phase_touch(ingest, writer->file);
    return 0;
}

static int truncate_by(Ingest *ingest, File *file, Writer *writer, uint64_t size)
{
    Tick before = file->changed;
    int failure = phase_truncate(ingest, file, size);
    if (failure || file->changed == before)
        return failure;
    for (size_t i = 0; size == 0 && i < file->writers->len; i++)
        ((Writer *)file->writers->pdata[i])->changed = false;
    if (writer)
        writer->changed = true;
    phase_touch(ingest, file);
    return writer ? follow_mending(ingest, writer, before, 0, 0) : 0;
}

int writer_truncate(Ingest *ingest, File *file, Writer *writer, uint64_t size)
{
    int failure = file_hold(ingest, file);
    if (failure)
        return failure;
    failure = truncate_by(ingest, file, writer, writer ? true_offset(writer, size) : size);
    if (!failure && !file->writers->len)
        phase_close(ingest, file);
    file_let_go(ingest, file);
    return failure;
}

/* Opening and closing */

void writer_close(Ingest *ingest, Writer *writer)
{
    File *file = writer->file;
    if (writer->tail)
        finish_row(ingest, writer);
    g_ptr_array_remove(file->writers, writer);
    if (!file->writers->len)
        phase_close(ingest, file);
    set_closing(ingest, writer, false);
    g_clear_pointer(&writer->cutter, rt_cutter_free);
    g_array_unref(writer->users);
    g_free(writer);
    file_let_go(ingest, file);
}

int writer_open(Ingest *ingest, File *file, int flags, bool created, pid_t thread, Writer **opened)
{
    int failure = file_hold(ingest, file);
    if (failure)
        return failure;
    Writer *writer = g_new0(Writer, 1);
    writer->file = file;
    writer->id = ingest_tick(ingest);
    writer->changed = created;
    writer->users = g_array_new(false, false, sizeof(pid_t));
    bool truncates = flags & O_TRUNC && !created;
    writer->writes = created || truncates || (flags & O_ACCMODE) != O_RDONLY;
    if (writer->writes && file->state->phase == PHASE_BROKEN && !file->writers->len) {
        writer->mending = file->changed = ingest_tick(ingest);
        writer->mended = file->state->committed_size;
    }
    if (writer->writes) {
        g_ptr_array_add(file->writers, writer);
        add_user(writer, thread);
    }

    if (truncates && (failure = truncate_by(ingest, file, writer, 0)))
        writer_close(ingest, writer);
    else
        *opened = writer;
    return failure;
}

uint64_t writer_begin_flush(Ingest *ingest, Writer *writer, pid_t thread)
{
    if (writer->changed && thread_was_killed(thread) && has_user(writer, process_of(thread)))
        break_off(ingest, writer, "its writer was killed");
    return writer->file->settled;
}

int writer_flush(Ingest *ingest, Writer *writer, uint64_t end)
{
    File *file = writer->file;
    set_closing(ingest, writer, writer->writes && file->state->phase == PHASE_CHANGING);
    if (writer->changed && schedule_check(ingest, file, end))
        return WAIT;
    return writer->blamed ? EBADMSG : 0;
}

void writers_abandon(Ingest *ingest, bool unmounted)
{
    g_autoptr(GPtrArray) files = files_list(ingest);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        for (size_t j = 0; j < file->writers->len; j++) {
            const Writer *writer = file->writers->pdata[j];
            if (writer->changed && !(unmounted && writer->closing))
                phase_break(ingest, file, "it was open when the mount ended");
        }
    }
}
