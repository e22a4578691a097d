/* CSV by libcsv, a line at a time. This is what CSV means here; csv_scan.h is a short cut. */
#pragma once

#include "format/rows.h"

typedef enum {
    RT_CSV_WHOLE,
    RT_CSV_OPEN,             /* a quote or an escape takes the row on to the next line */
    RT_CSV_TEXT_AFTER_QUOTE, /* a bad row */
    RT_CSV_TOO_WIDE,         /* a bad row */
    RT_CSV_STRAY_QUOTE,      /* the same in a value that spans lines: where rows end is unknown */
    RT_CSV_TOO_LONG,
} RtCsvState;

typedef struct {
    RtCsvState state;
    uint64_t line;
    uint64_t quote_line; /* where the last value began */
    bool ends_in_escape;
    RtCell raw;
    /* Each has RT_SLACK readable bytes after it. In a dialect, one that stands for NULL is the
     * job's very `null_text` instead. */
    RtCell *cells;
    size_t count;
    size_t valid_count; /* the cells before the first fault */
} RtCsvRow;

typedef struct RtCsvParser RtCsvParser;

RtCsvParser *rt_csv_parser_new(const RtInput *input, char separator);
void rt_csv_parser_free(RtCsvParser *parser);

/* The row that this line is part of. It lasts until the next call, and has cells once it has
 * ended. After RT_CSV_STRAY_QUOTE or RT_CSV_TOO_LONG the parser is of no more use. */
const RtCsvRow *rt_csv_parse_line(RtCsvParser *parser, const RtLine *line);

static inline bool rt_csv_row_is_lost(const RtCsvRow *row)
{
    return row->state == RT_CSV_STRAY_QUOTE || row->state == RT_CSV_TOO_LONG;
}

static inline bool rt_cells_are_empty(const RtCell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i].size > 0)
            return false;
    return true;
}

/* What to add to a message about a row that may have been written with escapes; or nothing. */
const char *rt_csv_advise_escape(const RtInput *input, RtCell raw);
/* Fails the run for a row that is lost, or still open at the end of the file. */
bool rt_csv_stop_at_row(RtRows *rows, const RtCsvRow *row);
