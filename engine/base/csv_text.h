/* Cells of the CSV files that describe runs: paths, status and rejects. */
#pragma once

#include "rowtree.h"

#define RT_REJECTS_HEADER "input,line,column,reason,row\n"
#define RT_STATUS_HEADER "input,state,rows,rejected,documents,finished,message\n"

/* Whether a spreadsheet would run this text, unless an apostrophe leads it. */
bool rt_csv_is_formula(const char *text, size_t size);
/* Appends a cell and then `end`, a comma or a line feed. NULL is empty. */
void rt_csv_append(GString *out, const char *text, bool escape_formulas, char end);
/* Appends a row under RT_REJECTS_HEADER. */
void rt_csv_append_reject(GString *out, const RtReject *reject);
/* The status message of a run that succeeded: its warnings, and what `where` left out. Free it. */
char *rt_status_message(const RtReport *report);
