/* The tree of an XML target, and its template. */
#pragma once

#include "talend/output.h"

typedef enum { TALEND_ELEMENT, TALEND_ATTRIBUTE, TALEND_NAMESPACE } TalendBranchKind;

typedef struct TalendBranch {
    TalendBranchKind kind;
    const char *name;      /* of a namespace: its prefix */
    TalendValue value;     /* its `sql` is NULL if it has none */
    const xmlNode *schema; /* the value's name, date pattern and precision */
    const char *text;      /* without a value: fixed text, as it stands inside a string of Java */
    bool is_loop;          /* it is written for each row */
    bool is_group;         /* it is written for each combination of its own values */
    long place;            /* among its siblings */
    GPtrArray *children;

    /* Of the document, which is a nameless parent of the root. */
    bool keeps_empty;
    bool keeps_empty_attributes;
    bool keeps_unmapped_attributes;
} TalendBranch;

/* `parent` is NULL for a document. */
TalendBranch *talend_add_branch(RtPool *pool, TalendBranch *parent, TalendBranchKind kind,
                                const char *name);
void talend_write_template(TalendTarget *target, const TalendBranch *document);
