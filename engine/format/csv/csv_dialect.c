#include "format/csv/csv_dialect.h"

/* Then come the escaped byte's two halves, each with the top bit set. */
#define ESCAPE_CODE '\xFC'

void rt_csv_encode_escape(char byte, char code[RT_ESCAPE_CODE_SIZE])
{
    code[0] = ESCAPE_CODE;
    code[1] = (char)(0x80 | (guchar)byte >> 4);
    code[2] = (char)(0x80 | (byte & 0x0F));
}

static char meaning_of(char escaped)
{
    return (char)(escaped == 'n' ? '\n' : escaped == 'r' ? '\r' : escaped == 't' ? '\t' : escaped);
}

void rt_csv_decode_cell(const RtInput *input, RtCell cell, bool keeps_escapes, GString *out)
{
    for (const char *at = cell.text, *end = at + cell.size; at < end; at++) {
        if (*at == ESCAPE_CODE) {
            char escaped = (char)((at[1] & 0x0F) << 4 | (at[2] & 0x0F));
            if (keeps_escapes)
                g_string_append_c(out, input->escape);
            g_string_append_c(out, keeps_escapes ? escaped : meaning_of(escaped));
            at += RT_ESCAPE_CODE_SIZE - 1;
        } else if (*at == RT_LONG_SEPARATOR) {
            g_string_append(out, input->long_separator);
        } else {
            g_string_append_c(out, *at);
        }
    }
}

void rt_csv_unwrap(GString *text, size_t start)
{
    char *cell = text->str + start, *last = text->str + text->len - 1;
    if (text->len - start < 3 || cell[0] != '=' || cell[1] != '"' || *last != '"')
        return;
    /* A quote that is not doubled makes it a formula, such as ="a"&"b". */
    for (const char *at = cell + 2; at < last; at++)
        if (*at == '"' && (++at == last || *at != '"'))
            return;
    char *out = cell;
    for (const char *at = cell + 2; at < last; at += 1 + (*at == '"'))
        *out++ = *at;
    g_string_truncate(text, (size_t)(out - text->str));
}
