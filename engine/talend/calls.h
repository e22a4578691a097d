/* The methods of Java, and Talend's routines, that have a counterpart in SQL. */
#pragma once

#include "talend/mapping.h"

typedef struct {
    TalendMapping *mapping;
    TalendInput *input; /* takes the columns that a call needs; NULL if there are no rows */
    TalendValue guard;  /* when Java would make the call at all */
    /* ".trim" for a method, whose object is the first argument; "Math.abs"; "new:Date" */
    const char *name;
    const TalendValue *arguments;
    size_t count;
} TalendCall;

/* TALEND_OTHER if there is no such call for these arguments. */
TalendValue talend_call(const TalendCall *call);
/* `word` is an operator of SQL. Null equals null, as in Java. TALEND_OTHER if the types differ. */
TalendValue talend_compare(RtPool *pool, TalendValue left, const char *word, TalendValue right);
/* Says that SQL goes on where Java would have failed. */
void talend_remark_on_failures(TalendMapping *mapping);
