/* What the page says of a line beyond its note: whoever signs a mapping off does not read the job,
 * and must see each rule that changes a value or leaves out a row. */
#pragma once

#include "job_lines.h"

/* Adds to the note of each RtJobLine. */
void rt_page_add_details(const RtJob *job, const GPtrArray *lines);
/* What a trailer's column must equal, or NULL. */
const char *rt_page_control_of(const RtColumn *column);
