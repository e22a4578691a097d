/* Where the fields lie in records that are cut as bytes, by a copybook or by the columns' sizes. */
#pragma once

#include "job/job.h"

/* In TSCII, one byte can be four Tamil letters. */
enum { RT_MOST_UTF8_FOR_A_BYTE = 12 };

/* A value to read. */
typedef struct {
    const RtColumn *column;   /* NULL for an operand of `when` */
    const RtDataField *field; /* NULL without a copybook */
    const RtStorage *storage;
    const RtLayout *padding; /* NULL with a copybook */
    size_t offset;
    bool moves;       /* with a count, or from one occurrence to the next */
    bool is_absent;   /* from this kind of record */
    bool keeps_zeros; /* it is a copybook's number, but its column is a code or a date */
    char *room;       /* for its text, with RT_SLACK */
} RtByteField;

/* One kind of record, or all of them if the input has no kinds. */
typedef struct {
    const RtRecordType *type; /* or NULL */
    GString *tag;             /* encoded */
    GArray *fields;           /* RtByteField */
    GArray *operands;         /* the same */
    GPtrArray *varying;       /* the RtDataItem of level 01 whose counts it must read */
    const RtDataItem *record; /* the level 01 that it is, if that is known */
    const RtDataItem *each;   /* the table that makes its rows, or NULL */
    /* With every table full: the bytes of its record, and of its shortest and longest alternative.
     */
    size_t size, shortest, longest;
} RtByteKind;

typedef struct {
    const RtInput *input;
    RtByteKind *kinds;
    size_t count;
    size_t greatest;
    bool has_bytes; /* that are not text */
    bool is_ebcdic;
} RtBinaryLayout;

void rt_binary_layout_init(RtBinaryLayout *layout, const RtInput *input);
void rt_binary_layout_clear(RtBinaryLayout *layout);

/* The text in the input's encoding, or none of it if that lacks a character. */
GString *rt_binary_encode(const RtInput *input, const char *text);
/* The kind with the longest tag that starts the bytes, or NULL. */
const RtByteKind *rt_binary_tagged(const RtBinaryLayout *layout, RtCell bytes);
