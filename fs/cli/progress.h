/* A progress bar on standard error, for work that takes over a second. It is drawn by a thread of
 * its own, so it moves while a run sorts or waits for input. A NULL bar does nothing. */
#pragma once

#include <stdint.h>

typedef struct Progress Progress;

/* `total_bytes` is 0 if it is not known. */
Progress *progress_start(uint64_t total_bytes);
void progress_update(Progress *progress, uint64_t bytes, uint64_t rows);
/* Takes the bar off the screen, so that lines can be printed, until progress_show(). */
void progress_hide(Progress *progress);
void progress_show(Progress *progress);
/* Takes it off for good, and frees it. */
void progress_stop(Progress *progress);

/* "1,234 rows". Free it. */
char *format_count(uint64_t count, const char *noun);
