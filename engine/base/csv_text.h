/* Cells of the CSV files that describe runs: paths, status and rejects. */
#pragma once

#include "rowtree.h"

#define RT_REJECTS_HEADER "input,line,column,reason,row\n"
#define RT_STATUS_HEADER "input,state,rows,rejected,documents,finished,message\n"

/* Whether a spreadsheet would run this text, unless an apostrophe leads it. */
bool rt_csv_is_formula(const char *text, size_t size);
/* Appends a cell and then `end`, a comma or a line feed. NULL is empty. */
void rt_csv_append(GString *out, const char *text, bool escape_formulas, char end);
/* All the cells of such a file, row after row, as they were before formulas were escaped. */
GPtrArray *rt_csv_split(const char *text, size_t size);
/* Appends a row under RT_REJECTS_HEADER. */
void rt_csv_append_reject(GString *out, const RtReject *reject);
/* The status message of a run that succeeded: its warnings, and what was left out. Free it. */
char *rt_status_message(const RtReport *report);
