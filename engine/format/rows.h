/* What every reader has: the row that it fills, and where that goes. */
#pragma once

#include "format/fill_down.h"
#include "format/input_text.h"
#include "run/reader.h"

typedef struct RtRows {
    RtReporter *reporter;
    const RtInput *input;
    RtStage *next;
    const char *file;
    const char *path; /* only to be shown; or NULL */
    RtCell null_text;
    bool states_separator; /* the file starts with a line like "sep=;" */
    bool marks_nulls;      /* a cell is NULL only if it points at `null_text` itself */
    bool is_on_trial;      /* see line_rules.h */
    bool has_label; /* the row on trial has a word in an unread cell, where all above had digits */
    RtFillDown *fill; /* or NULL */
    RtRow row;
    RtOrigin *origin; /* the row's own */
} RtRows;

void rt_rows_init(RtRows *rows, RtReporter *reporter, const RtInput *input, const char *file,
                  RtStage *next);
void rt_rows_clear(RtRows *rows);

/* For each row the reader sets `input`, `bad`, `clean`, `others`, the cells of `input->read`, and
 * its origin but for the serial. Bad rows go to `next` too, once they are reported, with
 * RT_UNKNOWN in each cell that cannot be trusted. `name` and `path` outlive the reader. */
RtReader *rt_reader_new(RtReporter *reporter, const RtInput *input, const char *name,
                        const char *path, RtStage *next);

/* end_row() for a format in which only the end of the file ends anything. */
static inline bool rt_end_no_row(G_GNUC_UNUSED RtReader *reader)
{
    return true;
}

/* Where a column's value stands among a line's fields. */
typedef struct {
    uint32_t cell;
    uint32_t field;
} RtPlace;

/* An RtPlace for each of `columns`, whose fields stand in the job's order. A column that repeats
 * a name shares that field, unless it has a size or a position of its own. */
GArray *rt_places_in_order(const GPtrArray *columns, size_t *field_count);

/* Gives each column that is read this value. */
void rt_rows_fill(RtRows *rows, RtCell value);
/* Fails the run for a row past max-row. */
bool rt_rows_stop_too_long(RtRows *rows, uint64_t line);

static inline void rt_rows_begin(RtRows *rows, uint64_t line, RtCell raw, bool clean)
{
    rows->origin->file = rows->file;
    rows->origin->line = line;
    rows->origin->raw = raw;
    rows->row.input = rows->input->index;
    rows->row.bad = false;
    rows->row.clean = clean;
}

static inline RtCell rt_rows_value(const RtRows *rows, RtCell text)
{
    bool is_null =
        rows->null_text.text && (rows->marks_nulls ? text.text == rows->null_text.text
                                                   : rt_same_bytes(text, rows->null_text));
    return is_null && !rt_cell_is_unknown(text) ? RT_NULL : text;
}

static inline void rt_rows_place(RtRows *rows, const GArray *places, const RtCell *fields)
{
    const RtPlace *place = (const RtPlace *)(void *)places->data;
    RtCell *cells = rows->row.cells;
    size_t count = places->len;
    for (size_t i = 0; i < count; i++)
        cells[place[i].cell] = fields[place[i].field];
    if (rows->null_text.text)
        for (size_t i = 0; i < count; i++)
            cells[place[i].cell] = rt_rows_value(rows, fields[place[i].field]);
}

static inline bool rt_rows_pass(RtRows *rows)
{
    if (G_UNLIKELY(rows->fill) && !rt_fill_down(rows->fill, rows->reporter, &rows->row))
        return false;
    return rows->next->row(rows->next, &rows->row);
}
