/* Writes to a file descriptor from a second thread, so that the caller need not wait for the
 * kernel. The thread starts with the first full buffer: a small document never needs one.
 * Failures set errno. One may be reported by a later call than caused it, and then by every call.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct RtWriteBehind RtWriteBehind;

/* Writes at the descriptor's position, and never closes it. With `will_sync`, the bytes are also
 * synced as they come, so that a later sync has little left to wait for. */
RtWriteBehind *rt_write_behind_new(int fd, bool will_sync);
/* Drops what has not been written yet. */
void rt_write_behind_free(RtWriteBehind *behind);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtWriteBehind, rt_write_behind_free)

/* Copies the bytes. */
bool rt_write_behind_write(RtWriteBehind *behind, const void *bytes, size_t size);
/* Returns once the kernel has all the bytes. */
bool rt_write_behind_flush(RtWriteBehind *behind);
/* After a flush: goes on with another descriptor, keeping the buffers and the thread. */
void rt_write_behind_switch(RtWriteBehind *behind, int fd);
