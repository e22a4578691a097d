/* How one value stands in a row of fixed-width text or CSV. The writer and its check share this,
 * so that what passes the check is what gets written. */
#pragma once

#include "base/charset.h"
#include "job/job.h"

/* What a byte asks of whoever writes it. Most ask nothing. */
enum {
    RT_BYTE_MEASURED = 1, /* it is not a whole character of width 1 that the encoding has */
    RT_BYTE_DELIMITS = 2, /* it may end a row or a CSV cell, or is the quote */
};

typedef struct {
    const RtOutput *output;
    bool escapes_formulas;
    bool unshifts;        /* fields own their shifts: see RT_UNSHIFT_BYTE */
    bool formats_numbers; /* the separators are not those of a canonical number */
    RtRepertoire *repertoire;
    GString *number;
    uint8_t traits[256];
} RtFlat;

void rt_flat_init(RtFlat *flat, const RtJob *job);
void rt_flat_clear(RtFlat *flat);

static inline unsigned rt_flat_traits(const RtFlat *flat, RtCell value)
{
    unsigned traits = 0;
    for (size_t i = 0; i < value.size; i++)
        traits |= flat->traits[(unsigned char)value.text[i]];
    return traits;
}

static inline bool rt_field_is_number(const RtField *field)
{
    const RtColumn *column = field->column;
    return column &&
           (column->rules.type == RT_TYPE_DECIMAL || column->rules.type == RT_TYPE_INTEGER);
}

/* A canonical number with the output's separators. It lasts until the next call. */
RtCell rt_flat_number(RtFlat *flat, RtCell canonical);

/* The text of a field that has a column. */
static inline RtCell rt_flat_value(RtFlat *flat, const RtField *field, const RtRow *row)
{
    RtCell value = row->cells[field->column->shown->index];
    bool reworded = flat->formats_numbers && value.size > 0 && rt_field_is_number(field);
    return reworded ? rt_flat_number(flat, value) : value;
}

/* In characters or in encoded bytes, as the job counts. */
size_t rt_flat_width(RtFlat *flat, RtCell text);
/* The part of a value that its field holds: all of it, unless too-long says to cut. */
RtCell rt_flat_kept(RtFlat *flat, const RtLayout *layout, RtCell value);
/* The layout of a field's name in the header. */
RtLayout rt_flat_heading(const RtField *field);

/* Appends the row, or the header that goes with it, and the row separator. For a header, `row`
 * gives the names of the other fields, and may be NULL. */
void rt_flat_append_row(RtFlat *flat, const RtRow *row, GString *out);
void rt_flat_append_header(RtFlat *flat, const RtRow *row, GString *out);
