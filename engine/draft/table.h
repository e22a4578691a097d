/* A sample's rows and cells, and the guess at the dialect that they are written in. */
#pragma once

#include "base/row.h"

typedef struct {
    GPtrArray *cells; /* see rt_sample_cell(); a row whose quotes are wrong has one, its text */
    char *text;       /* of its first line */
    uint64_t line;
    bool is_broken;
    bool follows_blank;
} RtSampleRow;

typedef struct {
    GPtrArray *rows; /* RtSampleRow that are not blank: the first ones, and then the last few */
    bool has_end;    /* the last of them is the file's last */
    guint first_count;
    size_t first_cells;

    const char *separator;
    bool has_escapes;
    bool is_wrapped;       /* some cell is like ="007" */
    bool has_empty_quotes; /* some cell is "", and not every cell has quotes */
    uint64_t too_wide_line;
} RtSampleTable;

/* `is_whole`: the text is all of its file. */
RtSampleTable *rt_sample_table_parse(RtCell text, bool is_whole);
RtSampleTable *rt_sample_table_new(void);
void rt_sample_table_free(RtSampleTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtSampleTable, rt_sample_table_free)

/* Once the table has its first rows, each new one pushes out the oldest of the last few. */
RtSampleRow *rt_sample_table_add(RtSampleTable *table, uint64_t line, RtCell text,
                                 const RtCell *cells, size_t count);
/* Makes every row as wide as the widest, since a sheet has no short rows. */
void rt_sample_table_pad(RtSampleTable *table);
/* The number of cells that most rows have, and how many rows that is. Rows of one cell, as titles
 * are, count only if there are no others. */
guint rt_sample_table_width(const RtSampleTable *table, guint *row_count);

static inline const RtSampleRow *rt_sample_row(const RtSampleTable *table, guint i)
{
    return table->rows->pdata[i];
}

/* Empty past the row's end. */
static inline const char *rt_sample_cell(const RtSampleRow *row, guint i)
{
    return i < row->cells->len && row->cells->pdata[i] ? row->cells->pdata[i] : "";
}
