/* Compares the names of sheets, and lists them for a message. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts as zero. */
typedef struct {
    GString *text;
    size_t count;
} RtSheetNames;

void rt_sheet_names_add(RtSheetNames *names, const char *name, bool is_hidden);
const char *rt_sheet_names_text(const RtSheetNames *names);
void rt_sheet_names_clear(RtSheetNames *names);

/* Spreadsheet programs let no two names differ only in case. */
bool rt_same_sheet_name(const char *a, const char *b);
