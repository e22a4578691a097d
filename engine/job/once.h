/* <output once="…">: the columns that tell which rows have been sent. */
#pragma once

#include "job/loader.h"

/* Once the inputs are linked. */
void rt_load_once(RtLoader *loader);
/* Once the output is loaded: checks {sequence()}, and describes the key. */
void rt_complete_once(RtLoader *loader);

/* The type on one line of RtJobInfo's `once`. */
RtType rt_once_type(const char *line);
