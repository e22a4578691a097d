#include "format/flat/flat_field.h"

#include "base/csv_text.h"
#include "filter/encode.h"

static void mark_delimiters(RtFlat *flat)
{
    const RtOutput *output = flat->output;
    const char *newline = output->newline;
    bool csv = output->format->has_names;
    /* Those who read lines take any line end, not just the one that was chosen. */
    if (csv || (*newline && newline[strspn(newline, "\r\n")] == '\0')) {
        flat->traits['\r'] |= RT_BYTE_DELIMITS;
        flat->traits['\n'] |= RT_BYTE_DELIMITS;
    }
    if (*newline)
        flat->traits[(guchar)*newline] |= RT_BYTE_DELIMITS;
    if (csv)
        flat->traits[(guchar)output->separator] |= RT_BYTE_DELIMITS;
    if (csv && output->quote)
        flat->traits[(guchar)output->quote] |= RT_BYTE_DELIMITS;
}

void rt_flat_init(RtFlat *flat, const RtJob *job)
{
    const RtOutput *output = &job->output;
    bool counts_bytes = output->format->has_sizes && output->width_in_bytes;
    *flat = (RtFlat){
        .output = output,
        .is_utf8 = rt_charset_is_utf8(output->encoding),
        .escapes_formulas = job->info.escapes_formulas,
        .unshifts = counts_bytes && !rt_charset_is_stateless(output->encoding),
        .formats_numbers = output->thousands || strcmp(output->decimal, ".") != 0,
        .may_spell_newline = (output->format->has_sizes || !output->quote) &&
                             g_utf8_strlen(output->newline, -1) > 1 &&
                             strcmp(output->newline, "\r\n") != 0,
        .repertoire = rt_repertoire_new(output->encoding),
        .number = g_string_new(NULL),
        .text = g_string_new(NULL),
    };
    /* The bytes of UTF-8 need no looking at where they are what is counted, or nothing is. */
    if (!flat->is_utf8 || (output->format->has_sizes && !counts_bytes))
        memset(flat->traits + 0x80, RT_BYTE_MEASURED, 0x80);
    for (int code = 0; code < 0x80; code++) {
        char byte = (char)code;
        if (rt_repertoire_find_missing(flat->repertoire, &byte, 1) ||
            (counts_bytes && rt_repertoire_measure(flat->repertoire, &byte, 1) != 1))
            flat->traits[code] = RT_BYTE_MEASURED;
    }
    mark_delimiters(flat);
    flat->copies_numbers = !flat->formats_numbers && !output->null_text;
    for (const char *at = "-.{}" G_CSET_DIGITS G_CSET_A_2_Z; *at; at++)
        flat->copies_numbers &= !(flat->traits[(guchar)*at] & RT_BYTE_DELIMITS);
    for (int code = ' '; code < 0x80; code++)
        if (flat->traits[code])
            flat->odd_bytes[flat->odd_count++ % sizeof flat->odd_bytes] = (char)code;
}

void rt_flat_clear(RtFlat *flat)
{
    rt_repertoire_free(flat->repertoire);
    g_string_free(flat->number, TRUE);
    g_string_free(flat->text, TRUE);
}

RtCell rt_flat_number(RtFlat *flat, RtCell canonical)
{
    GString *number = g_string_truncate(flat->number, 0);
    const char *point = memchr(canonical.text, '.', canonical.size);
    size_t whole = point ? (size_t)(point - canonical.text) : canonical.size;
    for (size_t i = 0; i < whole; i++) {
        if (flat->output->thousands && i > 0 && (whole - i) % 3 == 0 &&
            g_ascii_isdigit(canonical.text[i - 1]))
            g_string_append(number, flat->output->thousands);
        g_string_append_c(number, canonical.text[i]);
    }
    if (point) {
        g_string_append(number, flat->output->decimal);
        g_string_append_len(number, point + 1, (gssize)(canonical.size - whole - 1));
    }
    size_t size = number->len;
    return (RtCell){g_string_set_size(number, size + RT_SLACK)->str, size};
}

/* Adds `size` bytes for the caller to fill, with slack for it to spill into. */
static inline char *extend(RtOutputBuffer *out, size_t size)
{
    char *start = rt_buffer_reserve(out, size);
    out->at += size;
    return start;
}

static inline void put(RtOutputBuffer *out, RtCell text)
{
    if (text.size > 0)
        memcpy(extend(out, text.size), text.text, text.size);
}

/* Moving a fixed number of bytes takes neither a call nor a branch on the size. */
static inline void copy(char *to, RtCell text, bool has_slack)
{
    if (has_slack && text.size - 1 < RT_SLACK)
        memcpy(to, text.text, RT_SLACK);
    else if (text.size > 0)
        memcpy(to, text.text, text.size);
}

static inline void fill(char *to, char byte, size_t size)
{
    if (size <= RT_SLACK)
        memset(to, byte, RT_SLACK);
    else
        memset(to, byte, size);
}

/* Fixed width */

static bool continues_character(char byte)
{
    return ((guchar)byte & 0xC0) == 0x80;
}

size_t rt_flat_width(RtFlat *flat, RtCell text)
{
    if (flat->output->width_in_bytes)
        return rt_repertoire_measure(flat->repertoire, text.text, text.size);
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += !continues_character(text.text[i]);
    return width;
}

/* The whole characters within `size` bytes of one end of a longer text. */
static RtCell end_of(RtCell text, size_t size, bool right)
{
    while (size > 0 && continues_character(text.text[right ? text.size - size : size]))
        size--;
    return (RtCell){right ? text.text + text.size - size : text.text, size};
}

/* The most of one end that fits. Shifts make a text's width more than a sum, so this searches. */
static RtCell fitting_end(RtFlat *flat, RtCell text, size_t width, bool right)
{
    if (rt_flat_width(flat, text) <= width)
        return text;
    /* Mostly a byte is a character. */
    if (width < text.size && end_of(text, width, right).size == width && !flat->unshifts &&
        rt_flat_width(flat, end_of(text, width, right)) == width)
        return end_of(text, width, right);
    size_t fits = 0;
    size_t too_much = text.size;
    for (size_t size = MIN(width, too_much - 1); too_much - fits > 1; size = (fits + too_much) / 2)
        *(rt_flat_width(flat, end_of(text, size, right)) <= width ? &fits : &too_much) = size;
    return end_of(text, fits, right);
}

static RtCell middle_of(RtFlat *flat, RtCell text, size_t text_width, size_t width)
{
    size_t offset = (text_width - width) / 2;
    RtCell before = fitting_end(flat, text, offset, false);
    const char *start = text.text + before.size;
    if (rt_flat_width(flat, before) < offset)
        start = g_utf8_next_char(start);
    return fitting_end(flat, (RtCell){start, text.size - (size_t)(start - text.text)}, width,
                       false);
}

RtCell rt_flat_kept(RtFlat *flat, const RtLayout *layout, RtCell value)
{
    if (layout->too_long == RT_TOO_LONG_ERROR || layout->too_long == RT_TOO_LONG_KEEP_ALL)
        return value;
    size_t width = rt_flat_width(flat, value);
    if (width <= layout->size)
        return value;
    if (layout->too_long == RT_TOO_LONG_KEEP_MIDDLE)
        return middle_of(flat, value, width, layout->size);
    return fitting_end(flat, value, layout->size, layout->too_long == RT_TOO_LONG_KEEP_RIGHT);
}

RtLayout rt_flat_heading(const RtField *field)
{
    RtLayout layout = field->layout;
    layout.too_long = RT_TOO_LONG_KEEP_LEFT;
    return layout;
}

static void put_unshifted(const RtFlat *flat, RtCell text, RtOutputBuffer *out)
{
    put(out, text);
    if (flat->unshifts)
        *extend(out, 1) = (char)RT_UNSHIFT_BYTE;
}

/* Bytes that are too few for one more pad become spaces. */
static void put_padding(RtFlat *flat, RtCell pad, size_t width, RtOutputBuffer *out)
{
    size_t pad_width = rt_flat_width(flat, pad);
    for (size_t i = 0; i < width / pad_width; i++)
        put_unshifted(flat, pad, out);
    size_t spaces = width % pad_width / rt_flat_width(flat, rt_cell_of(" "));
    memset(extend(out, spaces), ' ', spaces);
}

/* Whether padding goes between a number's sign and its digits. */
static inline bool pads_after_sign(const RtLayout *layout, RtCell value)
{
    return layout->pad[0] == '0' && value.size > 1 &&
           (value.text[0] == '-' || value.text[0] == '+') &&
           (g_ascii_isdigit(value.text[1]) || value.text[1] == '.' || value.text[1] == ',');
}

static inline size_t padding_before(const RtLayout *layout, size_t gap)
{
    return layout->align == RT_ALIGN_LEFT ? 0 : layout->align == RT_ALIGN_RIGHT ? gap : gap / 2;
}

static void put_measured(RtFlat *flat, const RtLayout *layout, RtCell value, RtOutputBuffer *out)
{
    value = rt_flat_kept(flat, layout, value);
    RtCell pad = rt_cell_of(layout->pad);
    size_t gap = layout->size - MIN(rt_flat_width(flat, value), layout->size);
    size_t before = padding_before(layout, gap);
    if (layout->align == RT_ALIGN_CENTER)
        before -= before % MAX(rt_flat_width(flat, pad), 1);
    if (pads_after_sign(layout, value)) {
        *extend(out, 1) = *value.text++;
        value.size--;
    }
    put_padding(flat, pad, before, out);
    put_unshifted(flat, value, out);
    put_padding(flat, pad, gap - before, out);
}

static inline void put_fixed(RtFlat *flat, const RtLayout *layout, RtCell value, bool has_slack,
                             RtOutputBuffer *out)
{
    char pad = layout->pad[0];
    bool measured = rt_flat_traits(flat, value, has_slack) & RT_BYTE_MEASURED;
    size_t width = measured ? rt_flat_width(flat, value) : value.size;
    if (G_UNLIKELY(width > layout->size || flat->unshifts || (guchar)pad >= 0x80 ||
                   flat->traits[(guchar)pad])) {
        put_measured(flat, layout, value, out);
        return;
    }
    size_t gap = layout->size - width;
    size_t before = padding_before(layout, gap);
    char *field = extend(out, value.size + gap);
    fill(field, pad, before);
    copy(field + before, value, has_slack);
    fill(field + before + value.size, pad, gap - before);
    if (pads_after_sign(layout, value)) {
        field[before] = '0';
        field[0] = value.text[0];
    }
}

/* CSV */

static void put_quoted(char quote, bool defused, RtCell value, RtOutputBuffer *out)
{
    *extend(out, 1) = quote;
    if (defused)
        memset(extend(out, quote == '\'' ? 2 : 1), '\'', quote == '\'' ? 2 : 1);
    for (const char *at; value.size > 0 && (at = memchr(value.text, quote, value.size));) {
        size_t size = (size_t)(at + 1 - value.text);
        put(out, (RtCell){value.text, size});
        *extend(out, 1) = quote;
        value = (RtCell){at + 1, value.size - size};
    }
    put(out, value);
    *extend(out, 1) = quote;
}

/* Quotes keep a reader from trimming a value, or taking it for NULL. */
static inline bool could_be_misread(const RtOutput *output, RtCell value)
{
    if (value.size > 0 && (value.text[0] == ' ' || value.text[value.size - 1] == ' '))
        return true;
    return output->null_text && rt_cell_equal(value, rt_cell_of(output->null_text));
}

static inline void put_csv(RtFlat *flat, bool is_number, RtCell value, bool has_slack,
                           RtOutputBuffer *out)
{
    const RtOutput *output = flat->output;
    if (is_number && flat->copies_numbers) {
        copy(extend(out, value.size), value, has_slack);
        return;
    }
    bool is_null = !value.text;
    if (is_null) {
        value = rt_cell_of(output->null_text);
        has_slack = false;
    }
    bool defused = flat->escapes_formulas && !is_null && !is_number && value.size > 0 &&
                   !g_ascii_isalnum(value.text[0]) && rt_csv_is_formula(value.text, value.size);
    unsigned traits = rt_flat_traits(flat, value, has_slack) | (defused ? flat->traits['\''] : 0);
    if (output->quote &&
        ((traits & RT_BYTE_DELIMITS) || (!is_null && could_be_misread(output, value)))) {
        put_quoted(output->quote, defused, value, out);
        return;
    }
    if (defused)
        *extend(out, 1) = '\'';
    copy(extend(out, value.size), value, has_slack);
}

/* Rows */

static inline void put_field(RtFlat *flat, const RtLayout *layout, bool is_number, RtCell value,
                             bool has_slack, RtOutputBuffer *out)
{
    if (flat->output->format->has_sizes) {
        put_fixed(flat, layout, value, has_slack, out);
    } else {
        put_csv(flat, is_number, value, has_slack, out);
        *extend(out, 1) = flat->output->separator;
    }
}

void rt_flat_put_field(RtFlat *flat, const RtLayout *layout, bool is_number, RtCell value,
                       bool has_slack, RtOutputBuffer *out)
{
    put_field(flat, layout, is_number, value, has_slack, out);
}

void rt_flat_end_row(const RtFlat *flat, uint64_t start, RtOutputBuffer *out)
{
    const RtOutput *output = flat->output;
    if (output->format->has_names && rt_buffer_position(out) > start)
        out->at--;
    /* A blank line is no row to most readers. */
    if (output->format->has_names && rt_buffer_position(out) == start && output->quote)
        memset(extend(out, 2), output->quote, 2);
    put(out, rt_cell_of(output->newline));
}

void rt_flat_append_row(RtFlat *flat, const RtRow *row, RtOutputBuffer *out)
{
    const GArray *fields = flat->output->fields;
    uint64_t start = rt_buffer_position(out);
    for (guint i = 0; i < fields->len; i++) {
        const RtField *field = &g_array_index(fields, RtField, i);
        if (field->column) {
            RtCell value = rt_flat_value(flat, field, row);
            put_field(flat, &field->layout, rt_field_is_number(field), value, row->clean, out);
        } else {
            for (size_t other = 0; other < row->others.count; other++)
                put_field(flat, &field->layout, false, row->others.cells[other], row->clean, out);
        }
    }
    rt_flat_end_row(flat, start, out);
}

void rt_flat_append_header(RtFlat *flat, const RtOthers *others, RtOutputBuffer *out)
{
    const GArray *fields = flat->output->fields;
    uint64_t start = rt_buffer_position(out);
    size_t written = 0;
    for (guint i = 0; i < fields->len; i++) {
        const RtField *field = &g_array_index(fields, RtField, i);
        RtLayout layout = rt_flat_heading(field);
        size_t count = field->column ? 1 : others ? others->count : 0;
        for (size_t n = 0; n < count; n++, written++)
            put_field(flat, &layout, false,
                      field->column ? rt_cell_of(field->name) : others->names[n], false, out);
    }
    if (written > 0)
        rt_flat_end_row(flat, start, out);
}
