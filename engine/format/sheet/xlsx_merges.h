/* Which cells of a sheet are covered by a merged one. They may still hold values, which no one
 * sees. The list follows the rows, so it is fetched before them. */
#pragma once

#include "format/sheet/workbook.h"

typedef struct RtMerges RtMerges;

/* NULL if the sheet has none. */
RtMerges *rt_merges_read(RtWorkbook *book, const char *path);
void rt_merges_free(RtMerges *merges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtMerges, rt_merges_free)

/* Rows count from 1, and must be asked for in order. Columns count from 0. */
bool rt_merges_cover(RtMerges *merges, uint64_t row, uint64_t column);

/* Takes the letters from the start of a reference such as B17, and returns their column, from 1; 0
 * if there are none. */
static inline uint32_t rt_take_column(RtCell *reference)
{
    enum { MOST_LETTERS = 4 };
    uint32_t column = 0;
    for (int i = 0; i < MOST_LETTERS && reference->size > 0 && g_ascii_isalpha(*reference->text);
         i++) {
        column = column * 26 + (*reference->text++ & 0x1F);
        reference->size--;
    }
    return column;
}
