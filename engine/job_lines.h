/* A job as trees of lines, from which both its drawings are made: the text and the page. */
#pragma once

#include "plan/plan.h"

typedef struct {
    char *margin; /* the branches that lead to it, three characters each; empty at a tree's top */
    GString *label;
    GString *note;

    /* What it shows. Any may be NULL. */
    const RtInput *input;   /* the top of an input's tree */
    const RtColumn *column; /* a column, a total or a check; in the output, a field's */
    const RtField *field;   /* of flat output with no <line> */
    const RtNode *node;
    const GArray *pieces; /* RtPiece: what is written there */
} RtJobLine;

/* RtJobLine: the inputs' trees, and then the others. Free it. Only the job's author cares which
 * columns it does not declare. */
GPtrArray *rt_job_lines(const RtJob *job, bool is_for_author);
/* Appends what an outbox remembers, if the job is one. */
void rt_job_print_outbox(GString *out, const RtJob *job);
