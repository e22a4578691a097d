/* How one value stands in a row of fixed-width text or CSV. The writer and its check share this,
 * so that what passes the check is what gets written. */
#pragma once

#include "base/charset.h"
#include "base/vector.h"
#include "walk/output_buffer.h"

/* What a byte asks of whoever writes it. Most ask nothing. */
enum {
    RT_BYTE_MEASURED = 1, /* it is not a whole character of width 1 that the encoding has */
    RT_BYTE_DELIMITS = 2, /* it may end a row or a CSV cell, or is the quote */
};

typedef struct RtFlat {
    const RtOutput *output;
    bool is_utf8;
    bool escapes_formulas;
    bool unshifts;        /* fields own their shifts: see RT_UNSHIFT_BYTE */
    bool formats_numbers; /* the separators are not those of a canonical number */
    bool copies_numbers;  /* in CSV, no number needs quotes, even overpunched */
    bool may_spell_newline;
    RtRepertoire *repertoire;
    GString *number;
    GString *text; /* of a field that has several pieces */
    uint8_t traits[256];
    /* The bytes from 0x20 to 0x7F that have traits, such as a comma and a quote; and how many there
     * are, which may be more than are kept. */
    signed char odd_bytes[2];
    size_t odd_count;
} RtFlat;

void rt_flat_init(RtFlat *flat, const RtJob *job);
void rt_flat_clear(RtFlat *flat);

/* A bit for each of 16 bytes that may have traits. */
static inline uint64_t rt_flat_suspects(const RtFlat *flat, const char *text)
{
    typedef signed char Signed __attribute__((vector_size(sizeof(RtBytes))));
    Signed bytes = (Signed)rt_bytes_at(text);
    return rt_bytes_where(
        (RtBytes)((bytes == flat->odd_bytes[0]) | (bytes == flat->odd_bytes[1]) | (bytes < ' ')));
}

/* The traits of all the value's bytes. `has_slack` as for the cells of a clean row. */
static inline unsigned rt_flat_traits(const RtFlat *flat, RtCell value, bool has_slack)
{
    unsigned traits = 0;
    if (has_slack && value.size - 1 < RT_SLACK && flat->odd_count <= sizeof flat->odd_bytes) {
        uint64_t suspects =
            rt_flat_suspects(flat, value.text) | rt_flat_suspects(flat, value.text + 16) << 16;
        for (suspects &= (UINT64_C(1) << value.size) - 1; suspects; suspects &= suspects - 1)
            traits |= flat->traits[(unsigned char)value.text[__builtin_ctzll(suspects)]];
        return traits;
    }
    for (size_t i = 0; i < value.size; i++)
        traits |= flat->traits[(unsigned char)value.text[i]];
    return traits;
}

static inline bool rt_field_is_number(const RtField *field)
{
    return field->column && rt_type_is_number(field->column->rules.type);
}

/* A canonical number with the output's separators. It has slack, and lasts until the next call. */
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

/* Why a value cannot be written in this field, or NULL. Free it. */
char *rt_flat_find_fault(RtFlat *flat, const RtLayout *layout, RtCell value);

/* The same, and quick for most values. */
static inline char *rt_flat_check(RtFlat *flat, const RtLayout *layout, RtCell value,
                                  bool has_slack)
{
    bool fits = value.size <= layout->size || layout->too_long != RT_TOO_LONG_ERROR ||
                flat->output->format->has_names;
    /* UTF-8 lacks nothing, and a text has no more characters than bytes. */
    unsigned harmless = flat->is_utf8 ? RT_BYTE_MEASURED : 0;
    return fits && !(rt_flat_traits(flat, value, has_slack) & ~harmless)
               ? NULL
               : rt_flat_find_fault(flat, layout, value);
}

/* With "||" between rows, one field may end in "|" and the next begin with it. `row` has its end.
 */
static inline bool rt_flat_spells_newline(const RtFlat *flat, RtCell row)
{
    const char *newline = flat->output->newline;
    return flat->may_spell_newline && memmem(row.text, row.size - 1, newline, strlen(newline));
}
#define RT_SPELLS_NEWLINE "side by side, its fields spell the row separator; choose another newline"

/* Appends one field, and then the end of a row that began at the position `start`. */
void rt_flat_put_field(RtFlat *flat, const RtLayout *layout, bool is_number, RtCell value,
                       bool has_slack, RtOutputBuffer *out);
void rt_flat_end_row(const RtFlat *flat, uint64_t start, RtOutputBuffer *out);
/* Appends the row, or the header that goes with it, and the row separator. `others` may be NULL. */
void rt_flat_append_row(RtFlat *flat, const RtRow *row, RtOutputBuffer *out);
void rt_flat_append_header(RtFlat *flat, const RtOthers *others, RtOutputBuffer *out);
