/* Finds what a sample's lines are: titles, the header if there is one, rows, rules and footers.
 *
 * To take a row for something else would lose it. So a line that could be a row stays one, and what
 * is left out is said in a note. */
#pragma once

#include "draft/notes.h"
#include "draft/table.h"

typedef struct {
    const RtSampleRow *header; /* or NULL */
    GPtrArray *rows;           /* RtSampleRow that are data */
    guint width;
    bool has_short_rows;

    uint64_t skip_first;
    guint skip_last;
    GPtrArray *skip_lines; /* patterns, each for the start of a line */
    char *stop_at;         /* likewise; or NULL */
} RtSampleLayout;

/* The table has rows, and loses those that are rules and page headings. It outlives the layout. */
void rt_sample_layout_find(RtSampleLayout *layout, RtSampleTable *table, RtNotes *notes);
void rt_sample_layout_clear(RtSampleLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RtSampleLayout, rt_sample_layout_clear)
