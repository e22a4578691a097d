/* Whether a run's rows may follow those that a file has already, for append="true". */
#pragma once

#include "job/job.h"

typedef struct RtAppending RtAppending;

RtAppending *rt_appending_new(const RtJob *job);
void rt_appending_free(RtAppending *appending);

/* Why rows with these other columns (NULL if there are no rows) must not be added to the file
 * `name`, or NULL. The file is open as `fd` unless its `size` is 0. */
const char *rt_appending_obstacle(RtAppending *appending, const char *name, int fd, off_t size,
                                  const RtOthers *others);
/* Ends a run. The columns of one that was published bind those after it. */
void rt_appending_settle(RtAppending *appending, bool was_published);
