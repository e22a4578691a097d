/* A few numbers that the store keeps outside its databases, in the file `watermarks`.
 *
 * SQLite takes a write-ahead log that is lost or cut short for a log with fewer commits, and says
 * nothing. So each database counts its commits, and the count is copied here after each one. A
 * database that is behind its watermark has lost something.
 *
 * Watermarks are not synced as they change. One that is missing or damaged reads as 0, which
 * accuses nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WATERMARKS_NAME "watermarks"

typedef enum {
    WATERMARK_BOOT, /* the boot of the machine in which the store was last recovered */
    WATERMARK_CATALOGUE,
    WATERMARK_INPUT_STATE,
    WATERMARK_COMMAND,  /* the process of the latest --on-run command */
    WATERMARK_DELIVERY, /* that of the latest --deliver command */
    WATERMARK_DAEMON,   /* the process that has the store mounted */
} Watermark;

/* Returns the file's descriptor, or -1 with errno set. `is_exact` receives whether no power cut
 * can have undone a write since the store was last open. If one can, the watermarks that may be
 * ahead of the disk are cleared. With NULL, nothing is changed. */
int watermarks_open(int store_folder, bool *is_exact);
/* Until this is called, a power cut counts for each later opening, too. */
void watermarks_mark_recovered(int fd);
/* Call it last, when all else in the store is on the disk. */
void watermarks_mark_clean(int fd);

uint64_t watermark_get(int fd, Watermark which);
/* Safe between fork() and exec(). */
void watermark_set(int fd, Watermark which, uint64_t value);
