#include "format/sheet/cell_text.h"

enum {
    LARGEST_EXPONENT = 400,
    HOUR = 3600 * 1000,
    DAY = 24 * HOUR,
    /* As GDate counts them, from 0001-01-01. */
    DAY_1899_12_30 = 693594,
    DAY_1904_01_01 = 695056,
    DAY_9999_12_31 = 3652059,
    /* Excel believes in 1900-02-29, so the days before it are one off. */
    FALSE_LEAP_DAY = 60,
    ESCAPE_SIZE = sizeof "_xHHHH_" - 1,
};

/* Numbers. They are rounded as decimal digits, which is exact and needs no floating point. */

typedef struct {
    char digits[RT_SHEET_DIGITS + 1]; /* from the first that is not 0 */
    long count;
    long point; /* how many digits stand before it; may be negative, or more than there are */
    bool is_negative;
} Number;

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool take_sign(const char **at, const char *end)
{
    bool is_minus = *at < end && **at == '-';
    *at += is_minus || (*at < end && **at == '+');
    return is_minus;
}

static bool parse_number(const char *at, const char *end, Number *number)
{
    number->is_negative = take_sign(&at, end);
    bool has_point = false, has_digit = false;
    for (; at < end && (is_digit(*at) || (*at == '.' && !has_point)); at++) {
        if (*at == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        bool is_leading_zero = number->count == 0 && *at == '0';
        number->point += is_leading_zero ? -has_point : !has_point;
        if (!is_leading_zero && number->count <= RT_SHEET_DIGITS)
            number->digits[number->count++] = *at;
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        long sign = take_sign(&at, end) ? -1 : 1, exponent = 0;
        has_digit &= at < end;
        for (; at < end && is_digit(*at) && exponent <= LARGEST_EXPONENT; at++)
            exponent = exponent * 10 + *at - '0';
        number->point += sign * exponent;
    }
    return has_digit && at == end && ABS(number->point) <= LARGEST_EXPONENT;
}

static void round_number(Number *number)
{
    bool goes_up = number->count > RT_SHEET_DIGITS && number->digits[--number->count] >= '5';
    while (number->count > 0 && number->digits[number->count - 1] == (goes_up ? '9' : '0'))
        number->count--;
    if (goes_up && number->count > 0) {
        number->digits[number->count - 1]++;
    } else if (goes_up) {
        number->digits[number->count++] = '1';
        number->point++;
    }
    if (number->count == 0)
        *number = (Number){0};
}

bool rt_append_sheet_number(GString *out, RtCell stored, size_t width)
{
    Number number = {0};
    if (!parse_number(stored.text, stored.text + stored.size, &number))
        return false;
    round_number(&number);
    long first = MIN(0, number.point - (long)MAX(width, 1)), end = MAX(number.count, number.point);
    char *at = rt_text_reserve(out, (size_t)(end - first) + strlen("-."));
    if (number.is_negative)
        *at++ = '-';
    for (long place = first; place < end; place++) {
        if (place == number.point)
            *at++ = '.';
        *at++ = (char)(place >= 0 && place < number.count ? number.digits[place] : '0');
    }
    rt_text_end_at(out, at);
    return true;
}

/* Dates and times */

static char *put_digits(char *at, int64_t number, int count, char after)
{
    for (int i = count; i-- > 0; number /= 10)
        at[i] = (char)('0' + number % 10);
    at[count] = after;
    return at + count + 1;
}

static void append_time(GString *out, int64_t milliseconds)
{
    if (milliseconds < 0)
        g_string_append_c(out, '-');
    milliseconds = ABS(milliseconds);
    if (milliseconds / HOUR >= 100)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, milliseconds / HOUR / 100);
    char *at = rt_text_reserve(out, sizeof "hh:mm:ss.fff");
    at = put_digits(at, milliseconds / HOUR, 2, ':');
    at = put_digits(at, milliseconds / 60000 % 60, 2, ':');
    at = put_digits(at, milliseconds / 1000 % 60, 2, '.');
    if (milliseconds % 1000 > 0)
        at = put_digits(at, milliseconds, 3, '\0');
    rt_text_end_at(out, at - 1);
}

/* `milliseconds` counts from the start of day 0. */
static bool append_moment(GString *out, int64_t milliseconds)
{
    if (milliseconds < DAY || milliseconds / DAY > DAY_9999_12_31)
        return false;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(milliseconds / DAY));
    char *at = rt_text_reserve(out, sizeof "yyyy-mm-ddT");
    at = put_digits(at, g_date_get_year(&date), 4, '-');
    at = put_digits(at, g_date_get_month(&date), 2, '-');
    at = put_digits(at, g_date_get_day(&date), 2, 'T');
    rt_text_end_at(out, at - (milliseconds % DAY == 0));
    if (milliseconds % DAY > 0)
        append_time(out, milliseconds % DAY);
    return true;
}

/* False if it is out of all range, or not a number. */
static bool round_milliseconds(double exact, int64_t *rounded)
{
    if (!(ABS(exact) < (double)DAY * DAY_9999_12_31))
        return false;
    *rounded = (int64_t)(exact < 0 ? exact - 0.5 : exact + 0.5);
    return true;
}

bool rt_append_serial_date(GString *out, const char *stored, RtShownAs shown, bool from_1904)
{
    char *end;
    int64_t time;
    if (!round_milliseconds(g_ascii_strtod(stored, &end) * DAY, &time) || *end)
        return false;
    if (shown == RT_SHOWN_AS_DURATION || (time < DAY && (time >= 0 || shown == RT_SHOWN_AS_TIME))) {
        append_time(out, time);
        return true;
    }
    if (!from_1904 && time / DAY == FALSE_LEAP_DAY)
        return false;
    int64_t epoch =
        from_1904 ? DAY_1904_01_01 : DAY_1899_12_30 + (time > 0 && time / DAY < FALSE_LEAP_DAY);
    return append_moment(out, epoch * DAY + time);
}

/* Takes `count` digits and then `after`, unless that is NUL. */
static bool take_digits(const char **at, int count, char after, int *number)
{
    const char *next = *at;
    for (*number = 0; count > 0 && is_digit(*next); count--)
        *number = *number * 10 + *next++ - '0';
    if (count > 0 || (after && *next++ != after))
        return false;
    *at = next;
    return true;
}

/* A workbook has no time zones, but some writers end every time with a Z. */
static bool read_time_of_day(const char *at, int64_t *time)
{
    int hour, minute;
    if (!take_digits(&at, 2, ':', &hour) || !take_digits(&at, 2, '\0', &minute))
        return false;
    char *end = (char *)at;
    double seconds = at[0] == ':' && is_digit(at[1]) ? g_ascii_strtod(at + 1, &end) : 0;
    return !end[*end == 'Z'] && hour <= 24 && minute < 60 && seconds < 61 &&
           round_milliseconds((hour * 60 + minute) * 60000.0 + seconds * 1000, time);
}

bool rt_append_iso_date(GString *out, const char *stored)
{
    int64_t time = 0;
    if (read_time_of_day(stored + (*stored == 'T'), &time)) {
        append_time(out, time);
        return true;
    }
    int year, month, day;
    if (!take_digits(&stored, 4, '-', &year) || !take_digits(&stored, 2, '-', &month) ||
        !take_digits(&stored, 2, '\0', &day) || month > G_DATE_DECEMBER ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year) ||
        (*stored && (*stored != 'T' || !read_time_of_day(stored + 1, &time))))
        return false;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return append_moment(out, (int64_t)g_date_get_julian(&date) * DAY + time);
}

bool rt_append_iso_duration(GString *out, const char *stored)
{
    bool is_negative = *stored == '-', is_in_time = false;
    char *at = (char *)stored + is_negative;
    if (*at++ != 'P')
        return false;
    double sum = 0;
    for (; *at; at++) {
        if (*at == 'T') {
            is_in_time = true;
            continue;
        }
        double count = is_digit(*at) ? g_ascii_strtod(at, &at) : -1;
        int unit = *at == 'D' ? DAY : *at == 'H' ? HOUR : *at == 'S' ? 1000 : 0;
        unit = *at == 'M' && is_in_time ? 60000 : unit;
        /* Years and months have no one length. */
        if (!*at || count < 0 || (unit == 0 && count > 0))
            return false;
        sum += count * unit;
    }
    int64_t time;
    if (!round_milliseconds(is_negative ? -sum : sum, &time))
        return false;
    append_time(out, time);
    return true;
}

/* Escapes */

/* The UTF-16 unit that is escaped at `at`, or -1. A NUL ends the text. */
static int escaped_unit(const char *at)
{
    if (at[0] != '_' || at[1] != 'x')
        return -1;
    int unit = 0;
    for (const char *digit = at + 2; digit < at + ESCAPE_SIZE - 1; digit++) {
        if (!g_ascii_isxdigit(*digit))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(*digit);
    }
    return at[ESCAPE_SIZE - 1] == '_' ? unit : -1;
}

void rt_decode_escapes(GString *text, size_t start)
{
    char *to = memchr(text->str + start, '_', text->len - start);
    if (!to)
        return;
    for (const char *from = to; from < text->str + text->len;) {
        int unit = escaped_unit(from);
        int low = unit >> 10 == 0xD800 >> 10 ? escaped_unit(from + ESCAPE_SIZE) : -1;
        bool is_pair = low >> 10 == 0xDC00 >> 10;
        if (is_pair)
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
        if (unit >= 0 && g_unichar_validate((gunichar)unit)) {
            from += is_pair ? 2 * ESCAPE_SIZE : ESCAPE_SIZE;
            to += g_unichar_to_utf8((gunichar)unit, to);
        } else {
            *to++ = *from++;
        }
    }
    rt_text_end_at(text, to);
}
