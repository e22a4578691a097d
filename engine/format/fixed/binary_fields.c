#include "format/fixed/binary_fields.h"

#include "base/vector.h"
#include "format/fixed/fixed_layout.h"

enum { MOST_BYTES_SHOWN = 40 };

static size_t convert(GIConv converter, RtCell bytes, char *room, size_t room_size)
{
    char *in = (char *)bytes.text, *out = room;
    bool is_sound = g_iconv(converter, &in, &bytes.size, &out, &room_size) != (gsize)-1;
    g_iconv(converter, NULL, NULL, &out, &room_size);
    return is_sound ? (size_t)(out - room) : SIZE_MAX;
}

void rt_binary_fields_init(RtBinaryFields *fields, const RtBinaryLayout *layout)
{
    const RtInput *input = layout->input;
    const GPtrArray *items = input->copybook ? input->copybook->items : NULL;
    *fields = (RtBinaryFields){
        .layout = layout,
        .is_line = !layout->has_bytes && (!input->newline || *input->newline),
        .places = g_new(RtItemPlace, items ? items->len : 0),
        .converter = g_iconv_open("UTF-8", input->encoding),
        .space = layout->is_ebcdic ? '\x40' : ' ',
        .shown = g_string_new(NULL),
    };
    for (guint i = 0; items && i < items->len; i++) {
        const RtDataItem *item = items->pdata[i];
        fields->places[i] = (RtItemPlace){item->offset, item->size, item->most, 0};
    }
    for (int code = 0; code < 256; code++) {
        char byte = (char)code, text[RT_MOST_UTF8_FOR_A_BYTE];
        size_t size = convert(fields->converter, (RtCell){&byte, 1}, text, sizeof text);
        if (size == 0 || size > sizeof *fields->letters ||
            size != (size_t)g_utf8_skip[(guchar)*text])
            continue;
        /* iconv may join a mark to its letter, or move it. */
        gunichar character = g_utf8_get_char(text);
        if (!g_unichar_isprint(character) || g_unichar_ismark(character))
            continue;
        memcpy(fields->letters[code], text, size);
        if (size == 1)
            fields->plain[code] = *text;
    }
}

void rt_binary_fields_clear(RtBinaryFields *fields)
{
    g_free(fields->places);
    g_iconv_close(fields->converter);
    g_string_free(fields->shown, TRUE);
}

char *rt_hex_of(RtCell bytes)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < MIN(bytes.size, MOST_BYTES_SHOWN); i++)
        g_string_append_printf(hex, "%s%02X", i > 0 ? " " : "", (guchar)bytes.text[i]);
    return g_string_free(g_string_append(hex, bytes.size > MOST_BYTES_SHOWN ? " …" : ""), FALSE);
}

/* Values */

/* As many of these bytes as the record has. */
static inline RtCell bytes_at(const RtBinaryFields *fields, size_t offset, size_t size)
{
    offset = MIN(offset, fields->record.size);
    return (RtCell){fields->record.text + offset, MIN(size, fields->record.size - offset)};
}

static bool decode_letters(const RtBinaryFields *fields, RtCell bytes, char *room, size_t *size)
{
    char *at = room;
    for (size_t i = 0; i < bytes.size; i++) {
        const char *letter = fields->letters[(guchar)bytes.text[i]];
        if (!*letter)
            return false;
        memcpy(at, letter, sizeof *fields->letters);
        at += g_utf8_skip[(guchar)*letter];
    }
    *size = (size_t)(at - room);
    return true;
}

static inline bool decode(RtBinaryFields *fields, RtCell bytes, char *room, RtCell *text)
{
    size_t done = 0;
    while (done < bytes.size && (room[done] = fields->plain[(guchar)bytes.text[done]]))
        done++;
    *text = (RtCell){room, bytes.size};
    if (G_LIKELY(done == bytes.size) || decode_letters(fields, bytes, room, &text->size))
        return true;
    text->size = convert(fields->converter, bytes, room, RT_MOST_UTF8_FOR_A_BYTE * bytes.size);
    RtTextGrade grade = text->size == SIZE_MAX ? RT_TEXT_BROKEN : rt_text_grade(*text);
    fields->is_clean &= grade == RT_TEXT_CLEAN;
    return grade != RT_TEXT_BROKEN;
}

static inline RtCell without_trailing_blanks(RtCell bytes, char space)
{
    uint64_t spaces = UINT64_C(0x0101010101010101) * (guchar)space, last = 0;
    /* A space is a single bit in both families, so this passes spaces and low-values alike. */
    for (; bytes.size >= sizeof last; bytes.size -= sizeof last) {
        memcpy(&last, bytes.text + bytes.size - sizeof last, sizeof last);
        if (last & ~spaces)
            break;
    }
    while (bytes.size > 0 && !(bytes.text[bytes.size - 1] & ~space))
        bytes.size--;
    return bytes;
}

static inline bool read_text(RtBinaryFields *fields, const RtByteField *field, RtCell bytes,
                             RtCell *value)
{
    const RtLayout *padding = field->padding;
    bool trims = padding ? fields->layout->input->trim : field->field->item->is_justified;
    if (!padding || (trims && *padding->pad == ' '))
        bytes = without_trailing_blanks(bytes, fields->space);
    if (!decode(fields, bytes, field->room, value))
        return false;
    if (padding)
        *value = rt_fixed_unpadded(padding, *value, field->room);
    if (trims)
        *value = rt_trim_spaces(*value);
    return true;
}

static RtCell with_all_digits(const RtByteField *field, RtCell number)
{
    size_t digits = field->storage->digits;
    if (!number.text || number.size >= digits || field->storage->scale != 0 || *number.text == '-')
        return number;
    memmove(field->room + digits - number.size, number.text, number.size);
    memset(field->room, '0', digits - number.size);
    return (RtCell){field->room, digits};
}

/* False if the record has no such occurrence. */
static bool locate(const RtBinaryFields *fields, const RtByteField *field, size_t *offset)
{
    *offset = field->offset;
    if (!field->moves)
        return true;
    *offset = fields->places[field->field->item->index].offset;
    for (size_t i = 0; i < field->field->depth; i++) {
        const RtItemPlace *table = &fields->places[field->field->subscripts[i].table->index];
        size_t index = field->field->subscripts[i].index;
        index = index == RT_EACH_OCCURRENCE ? table->index : index;
        if (index >= table->count)
            return false;
        *offset += index * table->size;
    }
    return true;
}

bool rt_binary_read(RtBinaryFields *fields, const RtByteField *field, RtCell *value)
{
    const RtStorage *storage = field->storage;
    size_t offset = 0;
    *value = RT_NULL;
    if (field->is_absent || !locate(fields, field, &offset))
        return true;
    RtCell bytes = bytes_at(fields, offset, storage->size);
    if (G_UNLIKELY(bytes.size < storage->size)) {
        if (!fields->is_line)
            return false;
        if (storage->usage != RT_USAGE_TEXT)
            return without_trailing_blanks(bytes, fields->space).size == 0;
    }
    if (storage->usage == RT_USAGE_TEXT)
        return read_text(fields, field, bytes, value);
    if (!rt_storage_read(storage, fields->layout->is_ebcdic, (const guchar *)bytes.text,
                         field->room, value))
        return false;
    if (field->keeps_zeros)
        *value = with_all_digits(field, *value);
    return true;
}

static char *fault_at(const RtBinaryFields *fields, const RtStorage *storage, size_t offset)
{
    RtCell bytes = bytes_at(fields, offset, storage->size);
    g_autofree char *hex = rt_hex_of(bytes);
    if (bytes.size < storage->size)
        return g_strdup_printf(
            "the record has %zu bytes, and this field takes %zu from offset %zu; "
            "check that the record is whole, and its layout",
            fields->record.size, storage->size, offset);
    if (storage->usage == RT_USAGE_TEXT)
        return g_strdup_printf("the bytes %s at offset %zu are not %s; check the encoding, and the "
                               "record's layout",
                               hex, offset, fields->layout->input->encoding);
    return g_strdup_printf("the bytes %s at offset %zu are not %s %s number; check the record's "
                           "layout%s",
                           hex, offset, storage->is_signed ? "a" : "an unsigned",
                           storage->usage == RT_USAGE_PACKED ? "packed" : "zoned",
                           storage->usage == RT_USAGE_PACKED
                               ? ", and that the file was not transferred as text"
                               : ", and the encoding");
}

char *rt_binary_field_fault(RtBinaryFields *fields, const RtByteField *field)
{
    size_t offset = 0;
    locate(fields, field, &offset);
    return fault_at(fields, field->storage, offset);
}

/* Tables */

/* False if it is no number. */
static bool read_counter(const RtBinaryFields *fields, const RtDataItem *counter, char *room,
                         RtCell *number)
{
    RtCell bytes = bytes_at(fields, fields->places[counter->index].offset, counter->size);
    return bytes.size == counter->size &&
           rt_storage_read(&counter->storage, fields->layout->is_ebcdic, (const guchar *)bytes.text,
                           room, number) &&
           number->text;
}

static bool read_count(const RtBinaryFields *fields, const RtDataItem *table, size_t *count)
{
    char room[RT_LONGEST_STORED_NUMBER + 1];
    RtCell number;
    guint64 value = table->least;
    bool is_sound = read_counter(fields, table->counter, room, &number);
    if (is_sound) {
        room[number.size] = '\0';
        is_sound = g_ascii_string_to_unsigned(room, 10, table->least, table->most, &value, NULL);
    }
    *count = value;
    return is_sound;
}

char *rt_binary_count_fault(RtBinaryFields *fields, const RtDataItem *table)
{
    const RtDataItem *counter = table->counter;
    size_t offset = fields->places[counter->index].offset;
    char room[RT_LONGEST_STORED_NUMBER];
    RtCell number;
    if (!read_counter(fields, counter, room, &number))
        return fault_at(fields, &counter->storage, offset);
    g_autofree char *hex = rt_hex_of(bytes_at(fields, offset, counter->size));
    return g_strdup_printf("the bytes %s at offset %zu count %.*s, and %s occurs %zu to %zu times; "
                           "check the record's layout",
                           hex, offset, (int)number.size, number.text,
                           table->name ? table->name : "their table", table->least, table->most);
}

const RtDataItem *rt_binary_place(RtBinaryFields *fields, const RtDataItem *item, size_t offset)
{
    RtItemPlace *place = &fields->places[item->index];
    const RtDataItem *bad = item->counter && !read_count(fields, item, &place->count) ? item : NULL;
    place->offset = offset;
    place->size = item->storage.size;
    for (guint i = 0; i < item->children->len; i++) {
        const RtDataItem *child = item->children->pdata[i];
        const RtItemPlace *own = &fields->places[child->index];
        const RtDataItem *bad_below = rt_binary_place(
            fields, child,
            child->redefined == child ? offset + place->size
                                      : fields->places[child->redefined->index].offset);
        bad = bad ? bad : bad_below;
        place->size = MAX(place->size, own->offset + own->size * own->count - offset);
    }
    return bad;
}

bool rt_binary_next_occurrence(RtBinaryFields *fields, const RtDataItem *table)
{
    /* An empty table makes one row, however often those in it would occur. */
    for (const RtDataItem *outer = table; outer; outer = outer->parent)
        table = fields->places[outer->index].count == 0 ? outer : table;
    for (; table; table = table->parent) {
        RtItemPlace *place = &fields->places[table->index];
        if (++place->index < place->count)
            return true;
        place->index = 0;
    }
    return false;
}

static inline RtBytes hex_digits_of(RtBytes halves)
{
    return halves + '0' + ((RtBytes)(halves > 9) & ('A' - '9' - 1));
}

static inline void put_hex(char *room, RtBytes bytes)
{
    RtBytes high = hex_digits_of(bytes >> 4), low = hex_digits_of(bytes & 0xF);
    const RtBytes pairs[] = {
        __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
        __builtin_shufflevector(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                31)};
    memcpy(room, pairs, sizeof pairs);
}

RtCell rt_binary_shown(RtBinaryFields *fields)
{
    RtCell record = fields->record, text;
    char *room =
        rt_text_reserve(fields->shown, RT_MOST_UTF8_FOR_A_BYTE * record.size + 2 * sizeof(RtBytes));
    if (!fields->layout->has_bytes && decode(fields, record, room, &text))
        return text;
    size_t done = 0;
    for (; done + sizeof(RtBytes) <= record.size; done += sizeof(RtBytes))
        put_hex(room + 2 * done, rt_bytes_at(record.text + done));
    RtBytes rest = {0};
    memcpy(&rest, record.text + done, record.size - done);
    put_hex(room + 2 * done, rest);
    return (RtCell){room, 2 * record.size};
}
