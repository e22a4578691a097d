/* The text of a workbook's numbers, dates and times. Each function appends to `out`; one that
 * returns false has found no such value, and appended nothing. */
#pragma once

#include "base/row.h"

/* A workbook's numbers are binary fractions, which hold no more. */
enum { RT_SHEET_DIGITS = 15 };

/* Plain, rounded to RT_SHEET_DIGITS, with zeros in front up to `width` digits before the point. */
bool rt_append_sheet_number(GString *out, RtCell stored, size_t width);

typedef enum {
    RT_SHOWN_AS_NUMBER,
    RT_SHOWN_AS_DATE,
    RT_SHOWN_AS_TIME,
    RT_SHOWN_AS_DURATION, /* its hours go past 24 */
} RtShownAs;

/* These three write 2024-03-01, 2024-03-01T09:30:00 or 09:30:00, to the millisecond. */

/* Excel's count of days. */
bool rt_append_serial_date(GString *out, const char *stored, RtShownAs shown, bool from_1904);
/* A date, a time or both, in ISO 8601's form. */
bool rt_append_iso_date(GString *out, const char *stored);
/* As in PT09H30M00S. */
bool rt_append_iso_duration(GString *out, const char *stored);

/* Replaces each _xHHHH_ from `start` on with its character. */
void rt_decode_escapes(GString *text, size_t start);
