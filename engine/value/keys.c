#include "value/keys.h"

#include "base/csv_text.h"
#include "value/decimal.h"

#include <time.h>

enum { NO_VALUE, NEGATIVE, ZERO, POSITIVE };

static void invert_from(GString *key, size_t start)
{
    for (size_t i = start; i < key->len; i++)
        key->str[i] = (char)~key->str[i];
}

static void append_big_endian(GString *key, uint64_t number)
{
    number = GUINT64_TO_BE(number);
    g_string_append_len(key, (const char *)&number, sizeof number);
}

/* Digits after a point, then a byte that is below any digit. */
static void append_fraction(GString *key, RtCell digits)
{
    while (digits.size > 0 && digits.text[digits.size - 1] == '0')
        digits.size--;
    g_string_append_c(g_string_append_len(key, digits.size ? digits.text : "", (gssize)digits.size),
                      '\0');
}

/* Its sign, how long its whole part is, and its digits. */
static void append_number(GString *key, RtCell number)
{
    const char *at = number.text, *end = at + number.size;
    bool is_negative = *at == '-';
    while (at < end && (*at == '-' || *at == '+' || *at == '0'))
        at++;
    const char *point = memchr(at, '.', (size_t)(end - at));
    size_t whole = (size_t)((point ? point : end) - at), start = key->len;
    g_string_append_c(key, is_negative ? NEGATIVE : POSITIVE);
    g_string_append_len(g_string_append_c(key, (char)whole), at, (gssize)whole);
    append_fraction(key, point ? (RtCell){point + 1, (size_t)(end - point - 1)} : RT_NULL);
    if (key->len == start + 3)
        g_string_append_c(g_string_truncate(key, start), ZERO);
    else if (is_negative)
        invert_from(key, start + 1);
}

static void append_instant(GString *key, RtCell moment)
{
    RtCell fraction;
    append_big_endian(key, (uint64_t)rt_moment_seconds(moment, &fraction) ^ (UINT64_C(1) << 63));
    append_fraction(key, fraction);
}

/* UTF-8 has no byte above 0xF4, so there is room to keep 0 for the end. */
static void append_text(GString *key, RtCell text)
{
    size_t start = key->len;
    char *at = g_string_set_size(key, start + text.size + 1)->str + start;
    for (size_t i = 0; i < text.size; i++)
        at[i] = (char)(text.text[i] + 1);
    at[text.size] = '\0';
}

void rt_append_order_key(GString *key, RtCell cell, RtType type, bool descends)
{
    g_string_append_c(key, cell.size > 0 ? POSITIVE : NO_VALUE);
    size_t start = key->len;
    if (cell.size == 0)
        return;
    if (rt_type_is_number(type) && rt_decimal_is_plain(cell))
        append_number(key, cell);
    else if (type == RT_TYPE_DATETIME && rt_is_moment(cell))
        append_instant(key, cell);
    else
        append_text(key, cell);
    if (descends)
        invert_from(key, start);
}

void rt_append_equality_key(GString *key, RtCell cell, RtType type)
{
    if (rt_type_is_number(type) || type == RT_TYPE_DATETIME)
        rt_append_order_key(key, cell, type, false);
    else
        rt_cell_append_key(key, cell);
}

static void append_utc(GString *key, RtCell moment)
{
    RtCell fraction;
    time_t seconds = rt_moment_seconds(moment, &fraction);
    struct tm utc;
    gmtime_r(&seconds, &utc);
    g_string_append_printf(key, "%04d-%02d-%02dT%02d:%02d:%02d", utc.tm_year + 1900, utc.tm_mon + 1,
                           utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
    while (fraction.size > 0 && fraction.text[fraction.size - 1] == '0')
        fraction.size--;
    if (fraction.size > 0)
        g_string_append_len(g_string_append_c(key, '.'), fraction.text, (gssize)fraction.size);
}

void rt_append_key_part(GString *key, RtCell cell, RtType type, bool is_one_of_several)
{
    if (is_one_of_several && key->len > 0)
        g_string_append_c(key, ',');
    size_t start = key->len;
    if (rt_type_is_number(type) && rt_decimal_is_plain(cell)) {
        rt_decimal_append_shortest(cell, key);
    } else if (type == RT_TYPE_DATETIME && rt_is_moment(cell)) {
        append_utc(key, cell);
    } else {
        rt_cell_append_key(key, cell);
        rt_text_end_at(key, key->str + key->len - 1);
    }
    if (is_one_of_several && strpbrk(key->str + start, ",\"\r\n")) {
        g_autofree char *part = g_strdup(key->str + start);
        rt_csv_append(g_string_truncate(key, start), part, false, ',');
        g_string_truncate(key, key->len - 1);
    }
}
