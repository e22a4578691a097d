/* Writes values so that an XML parser reads back exactly what came in. */
#pragma once

#include "base/charset.h"
#include "write/tape.h"

/* Sixteen bytes, in a vector register where the processor has them. */
typedef unsigned char RtBytes __attribute__((vector_size(16)));

/* Byte by byte: for any text. */
void rt_escape_plainly(RtTape *tape, RtCell value, bool in_attribute);
/* For text that is markup already. */
void rt_escape_markup(RtTape *tape, RtCell value, bool in_attribute);
/* `repertoire` is the document's, or NULL if it has every character. */
void rt_escape_cdata(RtTape *tape, RtCell value, RtRepertoire *repertoire);

/* Whether any of the first `count` bytes may need a reference. */
static inline bool rt_bytes_are_special(RtBytes bytes, size_t count)
{
    const RtBytes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    /* One bit tells < from >, and one tells " from &. */
    RtBytes found = (RtBytes)(((bytes | 2) == '>') | ((bytes | 4) == '&') | (bytes < ' ')) &
                    (RtBytes)(places < (unsigned char)MIN(count, sizeof bytes));
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

/* Copies a value that has RT_SLACK to where there is room for it. Returns false, having written
 * nothing that counts, if it may need a reference. */
static inline bool rt_copy_if_plain(char *to, RtCell value)
{
    size_t done = 0;
    do {
        RtBytes bytes;
        memcpy(&bytes, value.text + done, sizeof bytes);
        if (rt_bytes_are_special(bytes, value.size - done))
            return false;
        memcpy(to + done, &bytes, sizeof bytes);
        done += sizeof bytes;
    } while (done < value.size);
    return true;
}

/* For a value that has RT_SLACK. */
static inline void rt_escape(RtTape *tape, RtCell value, bool in_attribute)
{
    if (G_LIKELY(rt_copy_if_plain(rt_tape_reserve(tape, value.size), value)))
        tape->at += value.size;
    else
        rt_escape_plainly(tape, value, in_attribute);
}
