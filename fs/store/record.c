#include "store/record.h"

void pack_number(GString *out, uint64_t number)
{
    number = GUINT64_TO_LE(number);
    g_string_append_len(out, (const char *)&number, sizeof number);
}

void pack_text(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

void pack_cell(GString *out, const Cell *cell, bool staged)
{
    g_string_append_c(out, (char)cell->kind);
    if (cell->kind == CELL_VALUE || cell->kind == CELL_DOCUMENT)
        pack_text(out, cell->text);
    if (cell->kind == CELL_ALIAS || cell->kind == CELL_DOCUMENT)
        pack_number(out, cell->id);
    if (cell->kind != CELL_DOCUMENT)
        return;
    pack_number(out, cell->wanted);
    pack_number(out, cell->hash[0]);
    pack_number(out, cell->hash[1]);
    if (!staged)
        return;
    pack_text(out, cell->extension);
    pack_number(out, cell->body);
    pack_number(out, cell->body_size);
    pack_number(out, cell->tail_size);
    g_string_append_len(out, cell->tail, (gssize)cell->tail_size);
}

static const char *unpack(Packed *packed, size_t size)
{
    if (size > packed->left) {
        packed->left = 0;
        return NULL;
    }
    packed->at += size;
    packed->left -= size;
    return packed->at - size;
}

uint64_t unpack_number(Packed *packed)
{
    uint64_t number = 0;
    const char *bytes = unpack(packed, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return GUINT64_FROM_LE(number);
}

const char *unpack_text(Packed *packed)
{
    const char *text = packed->left ? unpack(packed, strnlen(packed->at, packed->left) + 1) : NULL;
    return text ? text : "";
}

static Cell unpack_cell(Packed *packed, bool staged)
{
    Cell cell = {.kind = *unpack(packed, 1)};
    if (cell.kind == CELL_VALUE || cell.kind == CELL_DOCUMENT)
        cell.text = unpack_text(packed);
    if (cell.kind == CELL_ALIAS || cell.kind == CELL_DOCUMENT)
        cell.id = (int64_t)unpack_number(packed);
    if (cell.kind != CELL_DOCUMENT)
        return cell;
    cell.wanted = unpack_number(packed);
    cell.hash[0] = unpack_number(packed);
    cell.hash[1] = unpack_number(packed);
    if (!staged)
        return cell;
    cell.extension = unpack_text(packed);
    cell.body = (int64_t)unpack_number(packed);
    cell.body_size = unpack_number(packed);
    cell.tail_size = unpack_number(packed);
    cell.tail = unpack(packed, cell.tail_size);
    return cell;
}

void unpack_cells(Packed packed, bool staged, GArray *cells)
{
    g_array_set_size(cells, 0);
    while (packed.left) {
        Cell cell = unpack_cell(&packed, staged);
        g_array_append_val(cells, cell);
    }
}

GArray *cells_new(void)
{
    return g_array_new(false, false, sizeof(Cell));
}

const Cell *cell_shown(const GArray *cells, size_t cell)
{
    const Cell *own = &g_array_index(cells, Cell, cell);
    bool refers = own->kind == CELL_ALIAS && (uint64_t)own->id < cells->len;
    return refers ? &g_array_index(cells, Cell, own->id) : own;
}
