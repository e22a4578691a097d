/* What /proc tells of the thread behind a request. Where it tells nothing: 0, or false. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

pid_t process_of(pid_t thread);
/* A number for the thread's process that a later one with the same id does not share. */
uint64_t process_identity(pid_t thread);
/* The same for the calling process. Safe between fork() and exec(). */
uint64_t process_own_identity(void);
bool process_is_running(uint64_t identity);
/* Whether it is closing its files because a signal has killed it. */
bool thread_was_killed(pid_t thread);
/* Whether a signal that asks it to end is pending. */
bool thread_is_told_to_end(pid_t thread);
