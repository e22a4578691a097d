/* COBOL puts a number's sign into one of its digits. These are the characters that result. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* The character that a digit with the sign C or D is in the usual EBCDIC. */
static inline char rt_overpunch(char digit, bool is_negative)
{
    if (digit == '0')
        return is_negative ? '}' : '{';
    return (char)((is_negative ? 'J' : 'A') + (digit - '1'));
}

/* Reads those, and the p to y that other compilers write for a minus. False for anything else. */
static inline bool rt_read_overpunch(char character, char *digit, bool *is_negative)
{
    static const char marks[] = "{ABCDEFGHI"
                                "}JKLMNOPQR"
                                "pqrstuvwxy";
    const char *mark = memchr(marks, character, sizeof marks - 1);
    if (!mark)
        return false;
    *digit = (char)('0' + (mark - marks) % 10);
    *is_negative = mark - marks >= 10;
    return true;
}
