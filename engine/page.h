/* `rowtree check --html`: a job's mapping as one page, with no script and nothing to fetch. */
#pragma once

#include "rowtree.h"

#define RT_PAGE_START "<!DOCTYPE html>"

/* The values of the first row that a run writes, and of its totals. */
typedef struct RtExample RtExample;

/* Call it on a new run, and free it after that run. */
RtExample *rt_example_new(const RtJob *job, RtRun *run);
void rt_example_free(RtExample *example);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtExample, rt_example_free)

/* `example` may be NULL. `report` is plain text to stand below the drawing. Free the page. */
char *rt_job_page(const RtJob *job, const RtExample *example, const char *report);
