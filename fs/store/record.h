/* The cells of an output record, packed into bytes: for the catalogue, and while they are staged.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CELL_NULL = 'n',
    CELL_VALUE = 'v',
    CELL_DOCUMENT = 'd',
    CELL_ALIAS = 'a', /* shows another cell's document */
} CellKind;

typedef struct {
    CellKind kind;
    const char *text; /* a value; a document's path, or its stem while it is staged */
    int64_t id;       /* a document's; for an alias, the number of the other cell */
    uint64_t wanted;  /* a hash of the name that the run asked for */
    uint64_t hash[2]; /* of the document's bytes */

    /* Only while staged. */
    const char *extension;
    int64_t body; /* the file that holds its first bytes, or 0 */
    uint64_t body_size;
    const char *tail;
    uint64_t tail_size;
} Cell;

void pack_number(GString *out, uint64_t number);
void pack_text(GString *out, const char *text);
void pack_cell(GString *out, const Cell *cell, bool staged);

/* What is unpacked borrows these bytes. Past their end lie zeros and empty texts. */
typedef struct {
    const char *at;
    size_t left;
} Packed;

uint64_t unpack_number(Packed *packed);
const char *unpack_text(Packed *packed);
/* Replaces the content of an array of Cell with all that are left. */
void unpack_cells(Packed packed, bool staged, GArray *cells);
GArray *cells_new(void);
/* The cell itself, or the one that it is an alias of. */
const Cell *cell_shown(const GArray *cells, size_t cell);
