/* A copy of some of a row's cells, kept to compare later rows with. */
#pragma once

#include "write/tape.h"

typedef struct {
    RtCell *cells;     /* by column; those that are held have RT_SLACK */
    RtOrigin *origins; /* by input, without their text */
    size_t *columns;   /* the keys, then the others */
    size_t key_count;
    size_t count;
    size_t input_count;
    char *bytes; /* the cells' text, one after another */
    size_t capacity;
} RtHeld;

/* `keys` and `others` hold RtColumn. `others` may be NULL. */
void rt_held_init(RtHeld *held, const RtJob *job, const GPtrArray *keys, const GPtrArray *others);
void rt_held_clear(RtHeld *held);
/* Without a row, every cell is unknown. */
void rt_held_take(RtHeld *held, const RtRow *row);

static inline bool rt_same_word(const char *a, const char *b, size_t size)
{
    uint64_t first = 0;
    uint64_t second = 0;
    memcpy(&first, a, size);
    memcpy(&second, b, size);
    return first == second;
}

/* rt_cell_equal(), without a call for the short, identical values that most rows bring. */
static inline bool rt_cell_repeats(RtCell a, RtCell b)
{
    size_t size = a.size;
    if (size == b.size && size >= 4 && size <= 32) {
        size_t last = size - 8;
        if (size < 8 ? rt_same_word(a.text, b.text, 4) &&
                           rt_same_word(a.text + size - 4, b.text + size - 4, 4)
                     : rt_same_word(a.text, b.text, 8) &&
                           rt_same_word(a.text + MIN(8, last), b.text + MIN(8, last), 8) &&
                           rt_same_word(a.text + MIN(16, last), b.text + MIN(16, last), 8) &&
                           rt_same_word(a.text + last, b.text + last, 8))
            return true;
    }
    return rt_cell_equal(a, b);
}

static inline bool rt_held_keys_match(const RtHeld *held, const RtRow *row)
{
    for (size_t i = 0; i < held->key_count; i++)
        if (!rt_cell_repeats(held->cells[held->columns[i]], row->cells[held->columns[i]]))
            return false;
    return true;
}

/* Whether the row is the held one of this input, or joined below it. */
static inline bool rt_held_row_matches(const RtHeld *held, const RtRow *row, size_t input)
{
    return held->origins[input].serial == row->origins[input].serial;
}

bool rt_held_keys_are_known(const RtHeld *held, const RtRow *row);
