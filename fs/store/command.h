/* What the users' shell commands have in common: --approve, --on-run and --deliver. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIME_EXAMPLES "a time such as 500ms, 30s, 10m, 1h or 90d"

bool parse_time(const char *text, int64_t *microseconds);
/* Between fork() and exec(): undoes what rowtree has done to its signals. */
void restore_signals(void);
/* With all that is in it. */
void remove_folder(const char *folder);
