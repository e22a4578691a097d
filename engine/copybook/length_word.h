/* The record descriptor word of z/OS: a big-endian length that includes itself, and two zeros. */
#pragma once

#include <glib.h>

enum { RT_LENGTH_WORD_SIZE = 4, RT_LONGEST_WITH_LENGTH_WORD = 65535 - RT_LENGTH_WORD_SIZE };

/* That length; or 0 if these bytes are no length word for a record of 1 to `greatest` bytes. */
static inline size_t rt_read_length_word(const guchar *word, size_t greatest)
{
    size_t size = (size_t)word[0] << 8 | word[1];
    if (size <= RT_LENGTH_WORD_SIZE || size - RT_LENGTH_WORD_SIZE > greatest || word[2] || word[3])
        return 0;
    return size;
}
