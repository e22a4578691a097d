/* Where each line of a job stands on the page, and what joins it to which. Places count rows from
 * the top, and characters from the left of their side. */
#pragma once

#include "job/pool.h"
#include "job_lines.h"
#include "page/example.h"

enum { RT_LEFT_WIDTH = 54, RT_RIGHT_WIDTH = 84, RT_INDENT = 2 };

typedef enum { RT_SPAN_NAME, RT_SPAN_SOURCE, RT_SPAN_VALUE, RT_SPAN_NOTE } RtSpanKind;

typedef struct {
    RtSpanKind kind;
    guint row; /* from its entry's first */
    guint start;
    const char *text; /* printable */
} RtSpan;

typedef struct RtEntry {
    const RtJobLine *line;
    bool is_left;
    bool is_used;     /* a wire leaves it */
    bool gives_value; /* one that is written */
    guint depth;
    guint row;
    guint height;
    guint end;    /* the row after all that it holds */
    guint target; /* on the left: the first row that uses it, or G_MAXUINT */
    GArray *spans;
} RtEntry;

typedef enum { RT_WIRE_VALUE, RT_WIRE_TOTAL, RT_WIRE_CHOICE } RtWireKind;

/* From a column. `to` is on the left too if it is computed, a check, or joined by that column. */
typedef struct {
    RtWireKind kind;
    RtEntry *from;
    const RtEntry *to;
} RtWire;

typedef struct {
    GPtrArray *entries; /* RtEntry */
    GArray *wires;      /* RtWire */
    guint height;
    guint left_width, right_width; /* what their text needs */
} RtPageLayout;

RtPageLayout rt_page_layout(RtPool *pool, const RtJob *job, const struct RtExample *example);
