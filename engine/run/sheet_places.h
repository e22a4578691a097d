/* Where a workbook's columns stand, so that a fault at any stage can name the sheet and the cell.
 */
#pragma once

#include "base/row.h"

/* `places` starts as NULL. `file` is the very pointer that the rows' origins have. A NULL column
 * stands for all those that have no note of their own. Fields count from 0. */
void rt_note_sheet_place(GHashTable **places, const char *file, const char *sheet,
                         const char *column, size_t field);
/* "book.xlsx[Sheet]", for the rows of one of several sheets. It lives as long as `places`. */
const char *rt_name_of_sheet(GHashTable **places, const char *file, const char *sheet);
/* The reason, with its place if the origin is a row of a workbook. Free it. */
char *rt_with_sheet_place(GHashTable *places, const RtOrigin *origin, const char *column,
                          const char *reason);

/* A, B, … AA. Free it. */
char *rt_column_letters(size_t field);
