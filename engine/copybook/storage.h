/* How COBOL keeps a number in a record's bytes: zoned, packed or binary. */
#pragma once

#include "base/row.h"

typedef enum { RT_USAGE_TEXT, RT_USAGE_ZONED, RT_USAGE_PACKED, RT_USAGE_BINARY } RtUsage;

enum { RT_MOST_STORED_DIGITS = 38, RT_LONGEST_STORED_NUMBER = 64 };

typedef struct {
    RtUsage usage;
    size_t size;   /* in bytes */
    size_t digits; /* that it holds; 0 for a binary number that only its bytes limit */
    int scale;     /* below 0 if zeros are implied after the digits */
    bool is_signed;
    bool sign_leads; /* zoned only, like the next */
    bool sign_is_separate;
} RtStorage;

static inline bool rt_usage_is_bytes(RtUsage usage)
{
    return usage == RT_USAGE_PACKED || usage == RT_USAGE_BINARY;
}

typedef enum { RT_FAMILY_ASCII, RT_FAMILY_EBCDIC, RT_FAMILY_OTHER } RtCharsetFamily;

/* By how the set writes digits. Bytes can be cut into fields only in the first two. */
RtCharsetFamily rt_charset_family(const char *charset);

/* Sets `number` to a canonical one in `room`, which has RT_LONGEST_STORED_NUMBER bytes, or to NULL
 * for a blank field. False for a bad digit or sign. */
bool rt_storage_read(const RtStorage *storage, bool is_ebcdic, const guchar *bytes, char *room,
                     RtCell *number);

/* A number without its point, and without leading zeros unless it is 0. */
typedef struct {
    char digits[2 * RT_MOST_STORED_DIGITS];
    size_t count;
    bool is_negative;
} RtScaled;

typedef enum {
    RT_FITS,
    RT_NOT_A_NUMBER,
    RT_TOO_PRECISE,
    RT_TOO_LARGE,
    RT_NO_SIGN, /* it is negative */
} RtFit;

/* Moves the point of a plain number `scale` places to the right. */
RtFit rt_scale_number(RtCell number, int scale, RtScaled *units);
RtFit rt_storage_fit(const RtStorage *storage, const RtScaled *units);
/* For units that fit. A zoned number is written in ASCII, with its sign as by rt_overpunch(). */
void rt_storage_write(const RtStorage *storage, const RtScaled *units, guchar *bytes);
