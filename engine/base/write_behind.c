#include "base/write_behind.h"

#include "base/file.h"
#include "base/sync_behind.h"
#include "base/thread.h"

#include <errno.h>

enum {
    BUFFER_SIZE = 256 * 1024,
    BUFFER_COUNT = 8,
    BUFFERS_PER_WRITEBACK = 16,
};

/* The buffers are a ring. Those from `written` up to `filled` are the thread's, and all are full.
 * The caller fills the one after them. */
struct RtWriteBehind {
    int fd;
    bool will_sync;
    char *buffers[BUFFER_COUNT];
    size_t used; /* of the caller's buffer */
    bool has_thread;
    pthread_t thread;
    RtSyncBehind sync; /* belongs to whoever writes */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    size_t filled;
    size_t written;
    int failure; /* an errno */
    bool stopping;
};

RtWriteBehind *rt_write_behind_new(int fd, bool will_sync)
{
    RtWriteBehind *behind = g_new0(RtWriteBehind, 1);
    behind->fd = fd;
    behind->will_sync = will_sync;
    pthread_mutex_init(&behind->lock, NULL);
    pthread_cond_init(&behind->changed, NULL);
    return behind;
}

/* Returns an errno, or 0. */
static int write_buffer(RtWriteBehind *behind, size_t number, size_t size)
{
    if (!rt_write_all(behind->fd, behind->buffers[number % BUFFER_COUNT], size))
        return errno;
    if (behind->will_sync && size == BUFFER_SIZE && (number + 1) % BUFFERS_PER_WRITEBACK == 0)
        rt_sync_behind_nudge(&behind->sync, behind->fd);
    return 0;
}

static void *write_full_buffers(void *data)
{
    RtWriteBehind *behind = data;
    pthread_mutex_lock(&behind->lock);
    while (!behind->stopping && !behind->failure) {
        if (behind->written == behind->filled) {
            pthread_cond_wait(&behind->changed, &behind->lock);
            continue;
        }
        size_t number = behind->written;
        pthread_mutex_unlock(&behind->lock);
        int failure = write_buffer(behind, number, BUFFER_SIZE);
        pthread_mutex_lock(&behind->lock);
        behind->failure = failure;
        behind->written++;
        pthread_cond_signal(&behind->changed);
    }
    pthread_mutex_unlock(&behind->lock);
    return NULL;
}

/* Gives the thread `more` buffers, then waits until it holds `at_most`. */
static bool hand_over(RtWriteBehind *behind, size_t more, size_t at_most)
{
    pthread_mutex_lock(&behind->lock);
    behind->filled += more;
    if (more > 0)
        pthread_cond_signal(&behind->changed);
    while (!behind->failure && behind->filled - behind->written > at_most)
        pthread_cond_wait(&behind->changed, &behind->lock);
    int failure = behind->failure;
    pthread_mutex_unlock(&behind->lock);
    errno = failure;
    return failure == 0;
}

/* While the thread has nothing to write, the caller may write for itself. */
static bool write_here(RtWriteBehind *behind, size_t size)
{
    int failure = write_buffer(behind, behind->filled, size);
    if (failure == 0)
        failure = rt_sync_behind_wait(&behind->sync);
    pthread_mutex_lock(&behind->lock);
    behind->failure = failure;
    pthread_mutex_unlock(&behind->lock);
    errno = failure;
    return failure == 0;
}

bool rt_write_behind_flush(RtWriteBehind *behind)
{
    size_t size = behind->used;
    behind->used = 0;
    return hand_over(behind, 0, 0) && write_here(behind, size);
}

static bool send_full_buffer(RtWriteBehind *behind)
{
    if (!behind->has_thread)
        behind->has_thread = rt_thread_start(&behind->thread, write_full_buffers, behind);
    if (!behind->has_thread)
        return rt_write_behind_flush(behind);
    behind->used = 0;
    return hand_over(behind, 1, BUFFER_COUNT - 1);
}

bool rt_write_behind_write(RtWriteBehind *behind, const void *bytes, size_t size)
{
    if (!hand_over(behind, 0, BUFFER_COUNT))
        return false;
    for (size_t done = 0; done < size;) {
        char **buffer = &behind->buffers[behind->filled % BUFFER_COUNT];
        if (!*buffer)
            *buffer = g_malloc(BUFFER_SIZE);
        size_t part = MIN(size - done, BUFFER_SIZE - behind->used);
        memcpy(*buffer + behind->used, (const char *)bytes + done, part);
        behind->used += part;
        done += part;
        if (behind->used == BUFFER_SIZE && !send_full_buffer(behind))
            return false;
    }
    return true;
}

void rt_write_behind_switch(RtWriteBehind *behind, int fd)
{
    behind->fd = fd;
}

void rt_write_behind_free(RtWriteBehind *behind)
{
    if (!behind)
        return;
    if (behind->has_thread) {
        pthread_mutex_lock(&behind->lock);
        behind->stopping = true;
        pthread_cond_signal(&behind->changed);
        pthread_mutex_unlock(&behind->lock);
        pthread_join(behind->thread, NULL);
    }
    rt_sync_behind_wait(&behind->sync);
    pthread_cond_destroy(&behind->changed);
    pthread_mutex_destroy(&behind->lock);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        g_free(behind->buffers[i]);
    g_free(behind);
}
