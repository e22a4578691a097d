#include "format/fixed/fixed_layout.h"

static RtFixedShape shape_of(const char *tag, const GPtrArray *columns)
{
    size_t count = 0;
    RtFixedShape shape = {rt_cell_of(tag), rt_places_in_order(columns, &count), g_ptr_array_new()};
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(shape.places, RtPlace, i).field == shape.fields->len)
            g_ptr_array_add(shape.fields, columns->pdata[i]);
    return shape;
}

void rt_fixed_layout_init(RtFixedLayout *layout, const RtInput *input)
{
    size_t count = MAX(input->record_types->len, 1);
    *layout = (RtFixedLayout){.shapes = g_new(RtFixedShape, count), .count = count};
    for (size_t i = 0; i < count; i++) {
        const RtRecordType *kind =
            input->record_types->len > 0 ? input->record_types->pdata[i] : NULL;
        layout->shapes[i] = kind ? shape_of(kind->tag, kind->columns) : shape_of("", input->read);
    }
    layout->counts_utf8 = input->width_in_bytes && rt_charset_is_utf8(input->encoding);
    if (input->width_in_bytes && !layout->counts_utf8) {
        layout->repertoire = rt_repertoire_new(input->encoding);
        layout->shifts = !rt_charset_is_stateless(input->encoding);
    }
}

void rt_fixed_layout_clear(RtFixedLayout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        g_array_unref(layout->shapes[i].places);
        g_ptr_array_unref(layout->shapes[i].fields);
    }
    g_free(layout->shapes);
    rt_repertoire_free(layout->repertoire);
}

const RtFixedShape *rt_fixed_shape_of(const RtFixedLayout *layout, RtCell text)
{
    const RtFixedShape *best = NULL;
    for (const RtFixedShape *shape = layout->shapes; shape < layout->shapes + layout->count;
         shape++)
        if (rt_starts_with(text, shape->tag) && (!best || shape->tag.size > best->tag.size))
            best = shape;
    return best;
}

/* The bytes that a character took in the file. `before` is the size of the one before it in the
 * field, which may have paid for the shift already; it is set for the next one. */
static size_t encoded_width(const RtFixedLayout *layout, const char *at, size_t size,
                            size_t *before)
{
    RtRepertoire *repertoire = layout->repertoire;
    size_t shared = layout->shifts ? *before : 0;
    *before = 0;
    if (!g_utf8_validate_len(at, size, NULL) || rt_repertoire_find_missing(repertoire, at, size))
        return 1;
    *before = size;
    return rt_repertoire_measure(repertoire, at - shared, shared + size) -
           rt_repertoire_measure(repertoire, at - shared, shared);
}

RtSpan rt_fixed_span(const RtFixedLayout *layout, RtCell text, size_t width)
{
    RtSpan span = {0, 0};
    size_t before = 0;
    while (span.width < width && span.size < text.size) {
        const char *at = text.text + span.size;
        size_t size = (guchar)*at < 0x80 ? 1 : (size_t)(g_utf8_next_char(at) - at);
        if (size > text.size - span.size)
            break;
        span.size += size;
        if (layout->repertoire)
            span.width += encoded_width(layout, at, size, &before);
        else
            span.width += layout->counts_utf8 ? size : 1;
    }
    return span;
}

static bool ends_with(RtCell text, RtCell end)
{
    return text.size >= end.size &&
           memcmp(text.text + text.size - end.size, end.text, end.size) == 0;
}

/* 0042 is 42, -005 is -5, 000.5 is 0.5 and 000- is 0-. `spare` has room for the field. */
static RtCell drop_leading_zeros(RtCell field, char *spare)
{
    size_t sign = field.size > 0 && (field.text[0] == '-' || field.text[0] == '+');
    size_t at = sign;
    while (at + 1 < field.size && field.text[at] == '0' && !strchr(".,+- ", field.text[at + 1]))
        at++;
    if (!sign)
        return (RtCell){field.text + at, field.size - at};
    spare[0] = field.text[0];
    memmove(spare + 1, field.text + at, field.size - at);
    return (RtCell){spare, 1 + field.size - at};
}

RtCell rt_fixed_unpadded(const RtLayout *layout, RtCell field, char *spare)
{
    RtCell pad = rt_cell_of(layout->pad);
    bool zeros = pad.text[0] == '0';
    if (layout->align != RT_ALIGN_RIGHT)
        while (field.size > zeros && ends_with(field, pad))
            field.size -= pad.size;
    if (layout->align == RT_ALIGN_LEFT)
        return field;
    if (zeros)
        return drop_leading_zeros(field, spare);
    for (; rt_starts_with(field, pad); field.size -= pad.size)
        field.text += pad.size;
    return field;
}
