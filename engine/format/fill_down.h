/* fill="down": an empty cell takes the value above it in its file. */
#pragma once

#include "run/stage.h"

typedef struct RtFillDown RtFillDown;

/* NULL if no column of the input is filled. */
RtFillDown *rt_fill_down_new(const RtInput *input);
void rt_fill_down_free(RtFillDown *fill);

/* Says whether the run goes on. A row is bad if the value above it could not be read. */
bool rt_fill_down(RtFillDown *fill, RtReporter *reporter, RtRow *row);
