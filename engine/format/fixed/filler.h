/* For `block-fill`: holds back lines of that one character until another line shows that they were
 * not the end of the file. */
#pragma once

#include "base/row.h"

typedef bool (*RtLineTaker)(void *data, RtCell line, uint64_t number);

typedef struct {
    RtCell fill; /* as the lines spell it; empty if the input has none */
    RtLineTaker take;
    void *data;
    GString *line; /* that all those held are equal to */
    uint64_t first, count;
} RtFiller;

void rt_filler_init(RtFiller *filler, RtCell fill, RtLineTaker take, void *data);
void rt_filler_clear(RtFiller *filler);
/* Says whether the run goes on. */
bool rt_filler_take(RtFiller *filler, RtCell line, uint64_t number);
