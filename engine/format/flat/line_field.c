/* How a field of a <line> gets its value, and the bytes of a line. */
#include "base/error.h"
#include "filter/encode.h"
#include "format/flat/lines.h"
#include "value/overpunch.h"
#include "walk/renderer.h"

static RtCell column_text(RtFlat *flat, const RtLineField *field, const RtColumn *column,
                          const RtLineValues *values)
{
    RtCell value = values->cells[column->index];
    bool is_reworded = flat->formats_numbers && !field->drops_point && value.size > 0 &&
                       rt_type_is_number(column->rules.type);
    return is_reworded ? rt_flat_number(flat, value) : value;
}

static void append_piece(RtFlat *flat, const RtLineField *field, const RtPiece *piece,
                         const RtLineValues *values)
{
    GString *text = flat->text;
    if (piece->kind == RT_PIECE_COLUMN) {
        RtCell value = column_text(flat, field, piece->column, values);
        rt_text_append(text, value.text, value.size);
    } else if (piece->kind == RT_PIECE_TEXT) {
        rt_text_append(text, piece->text, strlen(piece->text));
    } else if (piece->kind == RT_PIECE_POSITION) {
        rt_append_number(text, values->position);
    } else if (piece->kind == RT_PIECE_LINE) {
        rt_append_number(text, values->line);
    } else if (piece->kind == RT_PIECE_LINES) {
        rt_append_number(text, values->lines);
    } else if (piece->kind == RT_PIECE_BLOCKS) {
        rt_append_number(text, values->blocks);
    } else {
        rt_append_record_piece(text, values->reporter, values->target, piece);
    }
}

static inline RtCell text_of(RtFlat *flat, const RtLineField *field, const RtLineValues *values)
{
    if (G_LIKELY(field->column))
        return column_text(flat, field, field->column, values);
    rt_text_clear(flat->text);
    for (guint i = 0; i < field->pieces->len; i++)
        append_piece(flat, field, &g_array_index(field->pieces, RtPiece, i), values);
    rt_text_reserve(flat->text, 0);
    return (RtCell){flat->text->str, flat->text->len};
}

/* Numbers */

static char *describe_misfit(const RtLineField *field, RtCell value, RtFit fit)
{
    g_autofree char *shown = rt_quoted(value.text, value.size);
    if (fit == RT_NOT_A_NUMBER)
        return g_strdup_printf("%s is not a number like 1234.50; correct it, or give the column a "
                               "type and its marks",
                               shown);
    if (fit == RT_TOO_PRECISE && field->storage.scale < 0)
        return g_strdup_printf("%s is not a multiple of 1%0*d, as its picture needs; correct it",
                               shown, -field->storage.scale, 0);
    if (fit == RT_TOO_PRECISE)
        return g_strdup_printf(
            "%s has more decimals than its field, which keeps %d; correct it, or "
            "give the column scale and round",
            shown, field->storage.scale);
    if (fit == RT_NO_SIGN)
        return g_strdup_printf("%s is negative, and its field has no sign; correct it, or put an S "
                               "in the picture",
                               shown);
    return g_strdup_printf("%s is too large for its field of size %zu; make the field wider", shown,
                           field->layout.size);
}

/* Sets the units of a value that is not empty. */
static inline char *find_number_fault(const RtLineField *field, RtCell value, RtScaled *units)
{
    if (value.size == 0)
        return field->storage.usage != RT_USAGE_BINARY || rt_cell_is_unknown(value)
                   ? NULL
                   : g_strdup("a binary field cannot be blank; give the column a default");
    RtFit fit = rt_scale_number(value, field->storage.scale, units);
    size_t size = field->layout.size;
    if (fit == RT_FITS && field->storage.usage != RT_USAGE_TEXT)
        fit = rt_storage_fit(&field->storage, units);
    else if (fit == RT_FITS && size > 0 &&
             units->count + (units->is_negative && !field->overpunches) > size)
        fit = RT_TOO_LARGE;
    return G_LIKELY(fit == RT_FITS) ? NULL : describe_misfit(field, value, fit);
}

static void put_raw(RtOutputBuffer *out, const guchar *bytes, size_t size)
{
    out->at = rt_escape_raw_bytes(rt_buffer_reserve(out, RT_RAW_BYTE_SIZE * size), bytes, size);
}

/* Code pages differ in where they have the braces, which stand for a signed 0. */
static void mend_signed_zero(const RtFlat *flat, RtOutputBuffer *out, size_t start)
{
    char *field = out->start + start;
    size_t size = (size_t)(out->at - field);
    char *brace = memchr(field, '{', size);
    brace = brace ? brace : memchr(field, '}', size);
    if (!brace || !flat->output->lines->is_ebcdic)
        return;
    guchar byte = *brace == '{' ? 0xC0 : 0xD0;
    size_t after = (size_t)(out->at - brace - 1);
    brace = rt_buffer_reserve(out, RT_RAW_BYTE_SIZE) - after - 1;
    memmove(brace + RT_RAW_BYTE_SIZE, brace + 1, after);
    out->at = rt_escape_raw_bytes(brace, &byte, 1) + after;
}

static inline void put_number(RtFlat *flat, const RtLineField *field, const RtScaled *units,
                              RtOutputBuffer *out)
{
    char text[1 + sizeof units->digits + RT_SLACK];
    size_t start = (size_t)(out->at - out->start);
    if (field->storage.usage == RT_USAGE_TEXT) {
        text[0] = '-';
        char *end = rt_copy(text + (units->is_negative && !field->overpunches), units->digits,
                            units->count);
        if (field->overpunches)
            end[-1] = rt_overpunch(units->digits[units->count - 1], units->is_negative);
        rt_flat_put_field(flat, &field->layout, true, (RtCell){text, (size_t)(end - text)}, true,
                          out);
    } else {
        rt_storage_write(&field->storage, units, (guchar *)text);
        if (field->storage.usage == RT_USAGE_ZONED)
            rt_buffer_append(out, text, field->storage.size);
        else
            put_raw(out, (guchar *)text, field->storage.size);
    }
    if (field->overpunches)
        mend_signed_zero(flat, out, start);
}

/* Tables */

/* Sets whether the line has the field. */
static char *find_count_fault(const RtLineField *field, const RtCell *cells, bool *is_there)
{
    *is_there = true;
    for (guint i = 0; field->occurrences && i < field->occurrences->len; i++) {
        const RtOccurrence *occurrence = &g_array_index(field->occurrences, RtOccurrence, i);
        const RtDataItem *table = occurrence->table;
        RtCell text = cells[occurrence->counter->index];
        RtScaled units;
        bool is_count = text.size > 0 && rt_scale_number(text, 0, &units) == RT_FITS &&
                        !units.is_negative && units.count < 10;
        size_t count = 0;
        for (size_t j = 0; is_count && j < units.count; j++)
            count = count * 10 + (size_t)(units.digits[j] - '0');
        *is_there &= count > occurrence->index;
        if ((is_count && count >= table->least && count <= table->most) || rt_cell_is_unknown(text))
            continue;
        g_autofree char *shown = rt_quoted(text.text ? text.text : "", text.size);
        return g_strdup_printf("its count, %s, is %s; give one from %zu to %zu",
                               table->counter->name, shown, table->least, table->most);
    }
    if (*is_there || !field->column || cells[field->column->index].size == 0)
        return NULL;
    return g_strdup(
        "this value is past the count of its table, and would be lost; raise the count");
}

/* Fields */

static inline char *find_text_fault(RtFlat *flat, const RtLineField *field, RtCell value,
                                    bool has_slack)
{
    size_t size = field->layout.size;
    if (field->is_number && size > 0 && value.size > size && rt_flat_width(flat, value) > size)
        return describe_misfit(field, value, RT_TOO_LARGE);
    return rt_flat_check(flat, &field->layout, value, has_slack);
}

static inline char *check_field(RtFlat *flat, const RtLineField *field, const RtLineValues *values)
{
    bool is_there = true;
    char *fault = field->occurrences ? find_count_fault(field, values->cells, &is_there) : NULL;
    if (fault || !is_there)
        return fault;
    RtCell value = text_of(flat, field, values);
    RtScaled units;
    return field->drops_point ? find_number_fault(field, value, &units)
                              : find_text_fault(flat, field, value, values->has_slack);
}

static inline char *put_field(RtFlat *flat, const RtLineField *field, const RtLineValues *values,
                              RtOutputBuffer *out)
{
    bool is_there = true;
    char *fault = field->occurrences ? find_count_fault(field, values->cells, &is_there) : NULL;
    if (fault || !is_there)
        return fault;
    RtCell value = text_of(flat, field, values);
    if (field->drops_point) {
        RtScaled units;
        fault = find_number_fault(field, value, &units);
        if (!fault && value.size > 0) {
            put_number(flat, field, &units, out);
            return NULL;
        }
        if (field->storage.usage == RT_USAGE_BINARY) {
            put_raw(out, (const guchar[sizeof(uint64_t)]){0}, field->storage.size);
            return fault;
        }
    } else if (!field->is_of_row) {
        fault = find_text_fault(flat, field, value, values->has_slack);
    }
    rt_flat_put_field(flat, &field->layout, field->is_number, fault ? RT_NULL : value,
                      values->has_slack, out);
    return fault;
}

char *rt_line_field_put(RtFlat *flat, const RtLineField *field, const RtLineValues *values,
                        RtOutputBuffer *out)
{
    return put_field(flat, field, values, out);
}

/* Lines */

char *rt_line_check(RtFlat *flat, const RtFlatLine *line, const RtLineValues *values,
                    const char **name)
{
    for (guint i = 0; i < line->fields->len; i++) {
        const RtLineField *field = &g_array_index(line->fields, RtLineField, i);
        char *fault = field->is_of_row ? check_field(flat, field, values) : NULL;
        if (fault) {
            *name = field->name;
            return fault;
        }
    }
    return NULL;
}

static size_t width_of(const RtFlatLine *line, const RtCell *cells)
{
    size_t width = line->width;
    for (guint i = 0; line->varies && i < line->fields->len; i++) {
        const RtLineField *field = &g_array_index(line->fields, RtLineField, i);
        bool is_there = true;
        g_free(find_count_fault(field, cells, &is_there));
        width -= is_there ? 0 : field->layout.size;
    }
    return width;
}

char *rt_line_put(RtFlat *flat, const RtFlatLine *line, const RtLineValues *values,
                  RtOutputBuffer *out, const char **name)
{
    const RtFlatLines *lines = flat->output->lines;
    size_t width = width_of(line, values->cells);
    if (lines->has_length_words) {
        size_t size = MAX(width, lines->length) + 4;
        put_raw(out, (const guchar[]){(guchar)(size >> 8), (guchar)size, 0, 0}, 4);
    }
    uint64_t start = rt_buffer_position(out);
    char *first_fault = NULL;
    for (guint i = 0; i < line->fields->len; i++) {
        const RtLineField *field = &g_array_index(line->fields, RtLineField, i);
        if (field->before.size > 0)
            rt_buffer_put(out, field->before);
        char *fault = put_field(flat, field, values, out);
        if (G_UNLIKELY(fault) && first_fault) {
            g_free(fault);
        } else if (G_UNLIKELY(fault)) {
            first_fault = fault;
            *name = field->name;
        }
    }
    rt_buffer_put(out, line->after);
    if (lines->length > width)
        rt_flat_put_field(flat, &(RtLayout){lines->length - width, .pad = " "}, false, RT_NULL,
                          false, out);
    rt_flat_end_row(flat, start, out);
    size_t size = rt_buffer_position(out) - start;
    if (!first_fault && rt_flat_spells_newline(flat, (RtCell){out->at - size, size}))
        return g_strdup(RT_SPELLS_NEWLINE);
    return first_fault;
}
