/* Reads the values in one record's bytes. */
#pragma once

#include "format/fixed/binary_layout.h"

/* An item's place in the record in hand. */
typedef struct {
    size_t offset; /* of its first occurrence */
    size_t size;   /* of one */
    size_t count;
    size_t index; /* of the occurrence that is the row */
} RtItemPlace;

typedef struct {
    const RtBinaryLayout *layout;
    RtCell record;
    bool is_line;        /* so it may lack its trailing spaces */
    bool is_clean;       /* cleared by a value that XML could not hold */
    RtItemPlace *places; /* by item */

    GIConv converter;
    char plain[256];      /* the printable ASCII that a byte is by itself, or 0 */
    char letters[256][4]; /* the same for any printable character, in UTF-8 */
    char space;
    GString *shown;
} RtBinaryFields;

void rt_binary_fields_init(RtBinaryFields *fields, const RtBinaryLayout *layout);
void rt_binary_fields_clear(RtBinaryFields *fields);

/* Sets the places of an item and of all in it, by the record's counts. Returns NULL, or the first
 * table whose count is unreadable or out of range. */
const RtDataItem *rt_binary_place(RtBinaryFields *fields, const RtDataItem *item, size_t offset);
/* What is wrong with that count. Free it. */
char *rt_binary_count_fault(RtBinaryFields *fields, const RtDataItem *table);
/* Moves on to the next occurrence of `table` and of the tables around it. After the last, it goes
 * back to the first and returns false. */
bool rt_binary_next_occurrence(RtBinaryFields *fields, const RtDataItem *table);

/* False if its bytes are no value. The value is in the field's room. */
bool rt_binary_read(RtBinaryFields *fields, const RtByteField *field, RtCell *value);
/* Why they are not. Free it. */
char *rt_binary_field_fault(RtBinaryFields *fields, const RtByteField *field);

/* The record for a list of rejects: as text, or in hex if it is not all text. */
RtCell rt_binary_shown(RtBinaryFields *fields);
/* "87 6A 5C", cut short if it is long. Free it. */
char *rt_hex_of(RtCell bytes);
