/* Syncs a file in a thread of its own while it is still being written. A disk with a cache starts
 * on its real work only when it is told to sync, so this leaves little for the sync that counts. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts as zeroes. For one thread at a time. */
typedef struct {
    int fd;
    bool is_running;
    pthread_t thread;
    int failure; /* an errno */
} RtSyncBehind;

/* Sends the file's new bytes to the disk, and starts a sync unless one is running. */
void rt_sync_behind_nudge(RtSyncBehind *sync, int fd);
/* Returns the errno of any sync that failed, or 0. The kernel reports lost bytes only once, so a
 * later sync may well succeed: this failure must not be dropped. */
int rt_sync_behind_wait(RtSyncBehind *sync);
