/* What libcsv lacks: escapes, separators of several bytes, and cells such as ="007".
 *
 * The parser hands it each of the first two as a code, made of bytes that UTF-8 never has, and
 * turns the codes that end up in a cell back into text. */
#pragma once

#include "job/job.h"

enum { RT_ESCAPE_CODE_SIZE = 3 };

/* Whether the input uses any of this, or must know which cells had quotes. */
static inline bool rt_csv_has_dialect(const RtInput *input)
{
    return input->escape || input->long_separator || input->unwraps || input->quotes_hide_null;
}

/* The code for the escape and the byte after it. */
void rt_csv_encode_escape(char byte, char code[RT_ESCAPE_CODE_SIZE]);
/* Appends the cell's value; or its text with the escapes as they stood. */
void rt_csv_decode_cell(const RtInput *input, RtCell cell, bool keeps_escapes, GString *out);
/* Makes ="007", from `start` to the end of `text`, 007. */
void rt_csv_unwrap(GString *text, size_t start);
