#include "base/row.h"

const char rt_unknown_text[RT_SLACK];

/* Normal forms differ only from U+0300 on, whose lead bytes start at 0xCC. */
static bool is_surely_composed(RtCell cell)
{
    unsigned char highest = 0;
    for (size_t i = 0; i < cell.size; i++)
        highest = MAX(highest, (unsigned char)cell.text[i]);
    return highest < 0xCC;
}

/* GLib stops at a NUL, so each stretch between NULs is composed by itself. */
static void append_composed(GString *out, RtCell cell)
{
    const char *end = cell.text + cell.size;
    for (const char *at = cell.text; at < end;) {
        size_t size = strnlen(at, (size_t)(end - at));
        g_autofree char *composed = g_utf8_normalize(at, (gssize)size, G_NORMALIZE_NFC);
        g_string_append(out, composed);
        at += size;
        if (at < end)
            g_string_append_c(out, *at++);
    }
}

void rt_cell_append_key(GString *key, RtCell cell)
{
    if (is_surely_composed(cell))
        g_string_append_len(key, cell.text ? cell.text : "", (gssize)cell.size);
    else
        append_composed(key, cell);
    /* UTF-8 has neither byte. */
    g_string_append_c(key, cell.text ? '\xFF' : '\xFE');
}

bool rt_cell_equal(RtCell a, RtCell b)
{
    if (!a.text || !b.text)
        return a.text == b.text;
    if (a.size == b.size && memcmp(a.text, b.text, a.size) == 0)
        return true;
    if (is_surely_composed(a) && is_surely_composed(b))
        return false;

    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    append_composed(first, a);
    append_composed(second, b);
    return g_string_equal(first, second);
}

/* A packed row is a Head, the origins, the cells, the others' names and cells, and slack.
 * A cell is a number of seven bits to the byte, then its text. */

typedef struct {
    const struct RtPass *pass;
    uint32_t other_count;
    uint16_t input;
    bool bad;
    bool clean;
} Head;

enum { PACKED_NULL, PACKED_UNKNOWN, PACKED_EMPTY, LONGEST_NUMBER = 10 };

static char *put_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static uint64_t take_number(const char **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
}

static char *put_cells(char *at, const RtCell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!cells[i].text)
            at = put_number(at, PACKED_NULL);
        else if (rt_cell_is_unknown(cells[i]))
            at = put_number(at, PACKED_UNKNOWN);
        else
            at =
                mempcpy(put_number(at, PACKED_EMPTY + cells[i].size), cells[i].text, cells[i].size);
    }
    return at;
}

static void take_cells(const char **at, RtCell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t number = take_number(at);
        if (number < PACKED_EMPTY)
            cells[i] = number == PACKED_NULL ? RT_NULL : RT_UNKNOWN;
        else
            cells[i] = (RtCell){*at, number - PACKED_EMPTY};
        *at += cells[i].size;
    }
}

static size_t room_for(const RtCell *cells, size_t count)
{
    size_t room = count * LONGEST_NUMBER;
    for (size_t i = 0; i < count; i++)
        room += cells[i].size;
    return room;
}

void rt_row_pack(const RtRow *row, size_t column_count, size_t input_count, GString *packed)
{
    const RtOthers *others = &row->others;
    size_t room = sizeof(Head) + room_for(row->cells, column_count) + RT_SLACK +
                  room_for(others->names, others->count) + room_for(others->cells, others->count);
    for (size_t i = 0; i < input_count; i++)
        room += sizeof(RtOrigin) + room_for(&row->origins[i].raw, 1);
    size_t start = packed->len;
    g_string_set_size(packed, start + room);

    Head head = {row->pass, (uint32_t)others->count, (uint16_t)row->input, row->bad, row->clean};
    char *at = mempcpy(packed->str + start, &head, sizeof head);
    for (size_t i = 0; i < input_count; i++) {
        const RtOrigin *origin = &row->origins[i];
        at = mempcpy(at, &origin->file, sizeof origin->file);
        at = put_cells(put_number(put_number(at, origin->line), origin->serial), &origin->raw, 1);
    }
    at = put_cells(at, row->cells, column_count);
    at = put_cells(put_cells(at, others->names, others->count), others->cells, others->count);
    memset(at, 0, RT_SLACK);
    g_string_truncate(packed, (size_t)(at - packed->str) + RT_SLACK);
}

struct RtUnpacker {
    RtRow row;
    size_t column_count;
    size_t input_count;
    RtCell *others; /* the names, then the cells */
};

RtUnpacker *rt_unpacker_new(size_t column_count, size_t input_count)
{
    RtUnpacker *unpacker = g_new0(RtUnpacker, 1);
    unpacker->row.cells = g_new0(RtCell, column_count);
    unpacker->row.origins = g_new0(RtOrigin, input_count);
    unpacker->column_count = column_count;
    unpacker->input_count = input_count;
    return unpacker;
}

RtRow *rt_unpack(RtUnpacker *unpacker, const char *packed)
{
    Head head;
    memcpy(&head, packed, sizeof head);
    const char *at = packed + sizeof head;

    RtRow *row = &unpacker->row;
    row->pass = head.pass;
    row->input = head.input;
    row->bad = head.bad;
    row->clean = head.clean;
    for (size_t i = 0; i < unpacker->input_count; i++) {
        RtOrigin *origin = &row->origins[i];
        memcpy(&origin->file, at, sizeof origin->file);
        at += sizeof origin->file;
        origin->line = take_number(&at);
        origin->serial = take_number(&at);
        take_cells(&at, &origin->raw, 1);
    }
    take_cells(&at, row->cells, unpacker->column_count);

    size_t count = head.other_count;
    row->others = (RtOthers){0};
    if (count > 0) {
        unpacker->others = g_renew(RtCell, unpacker->others, 2 * count);
        take_cells(&at, unpacker->others, 2 * count);
        row->others = (RtOthers){count, unpacker->others, unpacker->others + count};
    }
    return row;
}

void rt_unpacker_free(RtUnpacker *unpacker)
{
    g_free(unpacker->row.cells);
    g_free(unpacker->row.origins);
    g_free(unpacker->others);
    g_free(unpacker);
}
