/* The attributes that fit a reader to files as people have them: which lines are not rows, and
 * where a column's cell stands. */
#pragma once

#include "job/loader.h"

void rt_load_line_rules(RtLoader *loader, RtInput *input, const xmlNode *element);
/* position and fill. */
void rt_load_cell_source(RtLoader *loader, RtInput *input, RtColumn *column,
                         const xmlNode *element);
