/* COBOL source as words, without its margins and comments. */
#pragma once

#include "base/row.h"

typedef struct {
    char *text; /* "." ends an entry. A literal starts with its quote, or a letter and its quote. */
    unsigned line;
} RtWord;

/* Whether the text seems to have sequence numbers or blanks in columns 1 to 6, and only an
 * indicator in column 7. */
bool rt_source_looks_fixed(RtCell source);
/* RtWord, the last with no text. NULL on a fault. `file` serves messages. */
GArray *rt_source_words(const char *file, RtCell source, bool is_fixed, GError **error);
