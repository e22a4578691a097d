#include "base/sync_behind.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void *sync_once(void *data)
{
    RtSyncBehind *sync = data;
    /* EINVAL only says that this kind of file cannot be synced. */
    if (fdatasync(sync->fd) < 0 && errno != EINVAL)
        sync->failure = errno;
    return NULL;
}

void rt_sync_behind_nudge(RtSyncBehind *sync, int fd)
{
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (sync->is_running && pthread_tryjoin_np(sync->thread, NULL) != 0)
        return;
    sync->fd = fd;
    sync->is_running = rt_thread_start(&sync->thread, sync_once, sync);
}

int rt_sync_behind_wait(RtSyncBehind *sync)
{
    if (sync->is_running)
        pthread_join(sync->thread, NULL);
    sync->is_running = false;
    return sync->failure;
}
