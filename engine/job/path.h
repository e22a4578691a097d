/* The subset of XPath that says where a value stands. */
#pragma once

#include "job/job.h"
#include "job/pool.h"

enum { RT_MOST_STEPS = 128 };

/* `text` is UTF-8, and `namespaces` maps prefixes ("" for the default) to URIs. "/" has no steps.
 * The error names a place in the text, but not the job's line. */
RtPath *rt_path_parse(RtPool *pool, const char *text, GHashTable *namespaces, GError **error);

/* The same for a path that is only read. Its steps may choose by their place or by what is below
 * them, and a namespace may end in *. */
RtPath *rt_path_parse_to_read(RtPool *pool, const char *text, GHashTable *namespaces,
                              GError **error);

/* Whether more than its start tag decides if an element fits the step. */
static inline bool rt_step_chooses(const RtStep *step)
{
    return step->tests || step->place > 0;
}

/* Whether a namespace is the one that is wanted, or one that its final * stands for. Either may be
 * NULL. */
bool rt_namespace_fits(const char *wanted, const char *uri);

/* Each is the same for two names, or two steps, just when they mean the same. Free it. */
char *rt_name_key(const RtName *name);
char *rt_step_key(const RtStep *step);

/* How many steps both paths start with. */
size_t rt_path_shared_steps(const RtPath *a, const RtPath *b);
/* Appends the step as a path would have it. */
void rt_step_append(GString *out, const RtStep *step);
void rt_step_test_append(GString *out, const RtStepTest *test);
