/* `rowtree init`: drafts a job from sample files. What is guessed or left open is said in the
 * draft's comments. */
#pragma once

#include <glib.h>

typedef struct {
    const char *sample;   /* CSV, XML or a workbook, packed or not; "-" is standard input */
    const char *encoding; /* of the sample; NULL: find it */
    /* At most one of these. With neither, the job is a flat one of paths. */
    const char *like;
    const char *schema;
    const char *root;     /* in the schema; NULL if it has one likely root */
    const char *copybook; /* the sample's layout, in place of all three; or NULL */
    const char *sheet;    /* of a workbook; NULL: the fullest */
} RtDraftRequest;

/* The job's text. Free it. */
char *rt_draft_job(const RtDraftRequest *request, GError **error);
