/* What the page asks of an RtExample. Each gives NULL for a value that is not known. */
#pragma once

#include "plan/plan.h"

struct RtExample;

/* As the file has it, or for a computed column, as it comes out. */
const char *rt_example_read(const struct RtExample *example, const RtColumn *column);
/* In the first instance of `scope`, or for NULL, in the first row. */
const char *rt_example_written(const struct RtExample *example, const RtScope *scope,
                               const RtColumn *column);
