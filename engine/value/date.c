/* Dates and times. Neither the machine's language nor its time zone has any say in them. */
#include "base/text.h"
#include "value/typed.h"

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <time.h>

enum {
    ISO_DATE_SIZE = 10,
    LONGEST_DATE = 96,
    LONGEST_WRITTEN = 1024,
    TM_YEAR_ZERO = 1900,
    FIRST_FULL_YEAR = 1000,
    WIDEST_ZONE = 14 * 3600,
    WRITTEN_FRACTION = 6,
    UNSET = INT_MIN / 2,
};

typedef struct {
    struct tm time;  /* tm_gmtoff and tm_wday may be UNSET */
    RtCell fraction; /* of a second: the digits as they came */
    bool zulu;       /* the zone is written Z */
} Moment;

static locale_t plain_locale;

static void make_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", NULL);
}

static locale_t get_plain_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

const char *rt_find_date_code(const char *format, const char *letters)
{
    for (const char *at = strchr(format, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (strchr(letters, at[1]))
            return at;
    return NULL;
}

/* ISO 8601. These read terminated text, and move on only past what they accept. */

static bool take(const char **at, char character)
{
    bool found = **at == character;
    *at += found;
    return found;
}

static bool take_number(const char **at, int digits, int *number)
{
    *number = 0;
    for (; digits > 0; digits--, ++*at) {
        if (!g_ascii_isdigit(**at))
            return false;
        *number = *number * 10 + (**at - '0');
    }
    return true;
}

static bool take_fraction(const char **at, Moment *moment)
{
    moment->fraction = (RtCell){*at, strspn(*at, "0123456789")};
    *at += moment->fraction.size;
    return moment->fraction.size > 0;
}

static bool read_iso_zone(const char *at, Moment *moment)
{
    if (*at == '\0')
        return true;
    int hours = 0;
    int minutes = 0;
    bool west = *at == '-';
    moment->zulu = take(&at, 'Z');
    if (!moment->zulu) {
        if (!(take(&at, '+') || take(&at, '-')) || !take_number(&at, 2, &hours))
            return false;
        if ((take(&at, ':') || *at) && !take_number(&at, 2, &minutes))
            return false;
    }
    moment->time.tm_gmtoff = (west ? -60L : 60L) * (hours * 60 + minutes);
    return *at == '\0' && minutes < 60;
}

static bool read_iso(const char *at, RtType type, Moment *moment)
{
    *moment = (Moment){.time = {.tm_gmtoff = UNSET, .tm_wday = UNSET}};
    struct tm *time = &moment->time;
    if (!take_number(&at, 4, &time->tm_year) || !take(&at, '-') ||
        !take_number(&at, 2, &time->tm_mon) || !take(&at, '-') ||
        !take_number(&at, 2, &time->tm_mday))
        return false;
    time->tm_year -= TM_YEAR_ZERO;
    time->tm_mon--;
    /* XML Schema lets a date have a zone, as Z or +hh:mm. */
    if (!take(&at, 'T') && !take(&at, ' '))
        return !*at || (type == RT_TYPE_DATE && (*at == 'Z' || strchr(at, ':')) &&
                        read_iso_zone(at, moment));
    if (!take_number(&at, 2, &time->tm_hour) || !take(&at, ':') ||
        !take_number(&at, 2, &time->tm_min))
        return false;
    if (take(&at, ':') && (!take_number(&at, 2, &time->tm_sec) ||
                           ((take(&at, '.') || take(&at, ',')) && !take_fraction(&at, moment))))
        return false;
    return read_iso_zone(at, moment);
}

/* The job's format */

static size_t count_digits(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += g_ascii_isdigit(*text);
    return count;
}

/* strptime() takes 2024111 for %Y%m%d, though that could be either of two days. */
static bool has_ambiguous_digits(const char *text, const char *format, const struct tm *time)
{
    static const char numbers[] = "YymdjHIMS";
    for (const char *code = rt_find_date_code(format, numbers); code;
         code = rt_find_date_code(code + 2, numbers)) {
        if (rt_find_date_code(code + 2, numbers) != code + 2)
            continue;
        char full[LONGEST_WRITTEN];
        struct tm plain = *time;
        plain.tm_gmtoff = 0;
        plain.tm_wday = 0;
        const char *zone = rt_find_date_code(format, "z");
        return strftime_l(full, sizeof full, format, &plain, get_plain_locale()) == 0 ||
               count_digits(text) + (zone && strchr(text, 'Z') ? 4 : 0) != count_digits(full);
    }
    return false;
}

static bool read_whole(const char *text, const char *format, Moment *moment)
{
    struct tm *time = &moment->time;
    *time = (struct tm){.tm_year = UNSET, .tm_mon = UNSET, .tm_gmtoff = UNSET, .tm_wday = UNSET};
    const char *end = strptime_l(text, format, time, get_plain_locale());
    if (!end || *end != '\0' || time->tm_year + TM_YEAR_ZERO < FIRST_FULL_YEAR ||
        time->tm_mon == UNSET || has_ambiguous_digits(text, format, time))
        return false;
    if (rt_find_date_code(format, "s")) {
        long zone = time->tm_gmtoff;
        time_t seconds = timegm(time) - zone;
        gmtime_r(&seconds, time);
    }
    moment->zulu = time->tm_gmtoff == 0;
    return true;
}

/* strptime() has no %f, so that is cut out of the format, and its digits out of the text. */
static bool read_formatted(const char *text, const char *format, Moment *moment)
{
    *moment = (Moment){0};
    const char *code = rt_find_date_code(format, "f");
    if (!code)
        return read_whole(text, format, moment);

    g_autofree char *before = g_strndup(format, (size_t)(code - format));
    const char *digits = strptime_l(text, before, &moment->time, get_plain_locale());
    const char *after = digits;
    if (!digits || !take_fraction(&after, moment))
        return false;
    g_autofree char *other_text = g_strdup_printf("%.*s%s", (int)(digits - text), text, after);
    g_autofree char *other_format = g_strconcat(before, code + 2, NULL);
    return read_whole(other_text, other_format, moment);
}

/* strptime() knows only English months, and one century for %y. So the text that such a code stands
 * for is put into words that it does know. */

/* Where a code's text starts, or NULL. */
static const char *find_text_of(const char *code, const char *format, const char *text)
{
    g_autofree char *before = g_strndup(format, (size_t)(code - format));
    return strptime_l(text, before, &(struct tm){0}, get_plain_locale());
}

/* The size of the name at the start of the text, in any case; or 0. */
static size_t match_name(const char *text, const char *name)
{
    const char *at = text;
    for (; *name; name = g_utf8_next_char(name), at = g_utf8_next_char(at)) {
        gunichar have = g_utf8_get_char(at), wanted = g_utf8_get_char(name);
        if (g_unichar_tolower(have) != g_unichar_tolower(wanted) &&
            g_unichar_toupper(have) != g_unichar_toupper(wanted))
            return 0;
    }
    return (size_t)(at - text);
}

/* Both return a new text, or NULL. */

static char *with_english_month(const char *text, const RtRules *rules)
{
    static const char *const english[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
    g_autofree char *normal = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    const char *format = rules->date_format;
    const char *at = normal ? find_text_of(rt_find_date_code(format, "bBh"), format, normal) : NULL;
    const char *name = NULL;
    size_t longest = 0;
    for (size_t i = 0; at && i < RT_MONTHS; i++) {
        size_t size = match_name(at, rules->months[i]);
        name = size > longest ? english[i] : name;
        longest = MAX(longest, size);
    }
    return name ? g_strdup_printf("%.*s%s%s", (int)(at - normal), normal, name, at + longest)
                : NULL;
}

/* Changes %y to %Y in `format`. */
static char *with_full_year(const char *text, char *format, unsigned first_year)
{
    char *code = (char *)rt_find_date_code(format, "y");
    const char *start = find_text_of(code, format, text), *end = start;
    int year = 0;
    if (!start || !take_number(&end, 2, &year))
        return NULL;
    code[1] = 'Y';
    return g_strdup_printf("%.*s%u%s", (int)(start - text), text,
                           first_year + ((unsigned)year + 100 - first_year % 100) % 100, end);
}

/* The moment's fraction may point into `reworded`, which is to be freed. */
static bool read_by_rules(const char *text, const RtRules *rules, Moment *moment, char **reworded)
{
    if (rules->months && !(text = *reworded = with_english_month(text, rules)))
        return false;
    if (!rules->years_from)
        return read_formatted(text, rules->date_format, moment);
    g_autofree char *format = g_strdup(rules->date_format);
    char *full = with_full_year(text, format, rules->years_from);
    g_free(*reworded);
    *reworded = full;
    return *reworded && read_formatted(*reworded, format, moment);
}

/* Values */

static bool exists(const struct tm *time)
{
    int year = time->tm_year + TM_YEAR_ZERO;
    if (year > 9999 || time->tm_hour > 23 || time->tm_min > 59 || time->tm_sec > 59 ||
        (time->tm_gmtoff != UNSET && ABS(time->tm_gmtoff) > WIDEST_ZONE) ||
        !g_date_valid_dmy((GDateDay)time->tm_mday, (GDateMonth)(time->tm_mon + 1), (GDateYear)year))
        return false;
    if (time->tm_wday == UNSET)
        return true;
    struct tm checked = *time;
    timegm(&checked);
    return checked.tm_wday == time->tm_wday;
}

static bool is_midnight(const Moment *moment)
{
    const struct tm *time = &moment->time;
    return time->tm_hour == 0 && time->tm_min == 0 && time->tm_sec == 0 &&
           (moment->fraction.size == 0 ||
            strspn(moment->fraction.text, "0") == moment->fraction.size);
}

static void put_pair(char *at, long number)
{
    at[0] = (char)('0' + number / 10);
    at[1] = (char)('0' + number % 10);
}

static void append_iso(GString *out, const Moment *moment, RtType type)
{
    const struct tm *time = &moment->time;
    char text[] = "CCYY-MM-DDThh:mm:ss";
    put_pair(text, (time->tm_year + TM_YEAR_ZERO) / 100);
    int fields[] = {(time->tm_year + TM_YEAR_ZERO) % 100,
                    time->tm_mon + 1,
                    time->tm_mday,
                    time->tm_hour,
                    time->tm_min,
                    time->tm_sec};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        put_pair(text + 2 + 3 * i, fields[i]);
    g_string_append_len(out, text, type == RT_TYPE_DATE ? (gssize)strlen("CCYY-MM-DD") : -1);
    if (type == RT_TYPE_DATE)
        return;
    if (moment->fraction.size > 0) {
        g_string_append_c(out, '.');
        g_string_append_len(out, moment->fraction.text, (gssize)moment->fraction.size);
    }
    if (moment->zulu)
        g_string_append_c(out, 'Z');
    else if (time->tm_gmtoff != UNSET)
        g_string_append_printf(out, "%c%02ld:%02ld", time->tm_gmtoff < 0 ? '-' : '+',
                               ABS(time->tm_gmtoff) / 3600, ABS(time->tm_gmtoff) / 60 % 60);
}

/* `text` is all zeros, and stays so if the cell cannot be a date. */
static void copy_text(RtCell cell, char text[LONGEST_DATE])
{
    if (cell.size < LONGEST_DATE && !memchr(cell.text, '\0', cell.size))
        memcpy(text, cell.text, cell.size);
}

/* Most dates are two digits each of day and month, and four of a year, between fixed marks. This
 * reads those, and leaves whatever else there is, and every fault, to the general way. */
static bool read_plain_date(const char *format, RtCell cell, char iso[ISO_DATE_SIZE])
{
    const char *at = cell.text, *end = at + cell.size;
    unsigned parts = 0;
    for (; *format; format++) {
        if (*format != '%') {
            if (at == end || *at++ != *format)
                return false;
            continue;
        }
        char code = *++format;
        size_t size = code == 'Y' ? 4 : 2, place = code == 'Y' ? 0 : code == 'm' ? 5 : 8;
        if ((code != 'Y' && code != 'm' && code != 'd') || (size_t)(end - at) < size)
            return false;
        for (size_t i = 0; i < size; i++)
            if ((unsigned char)((iso[place + i] = *at++) - '0') > 9)
                return false;
        parts++;
    }
    if (at != end || parts != 3 || iso[0] == '0')
        return false;
    int month = (iso[5] - '0') * 10 + iso[6] - '0', day = (iso[8] - '0') * 10 + iso[9] - '0';
    static const uint8_t fewest_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return month >= 1 && month <= 12 && day >= 1 && day <= fewest_days[month - 1];
}

bool rt_typed_date(const RtRules *rules, RtCell *cell, GString *buffer, GError **error)
{
    char iso[] = "0000-00-00";
    if (rules->type == RT_TYPE_DATE &&
        read_plain_date(rules->date_format ? rules->date_format : "%Y-%m-%d", *cell, iso)) {
        if (rules->date_format)
            *cell = (RtCell){rt_text_append(rt_text_clear(buffer), iso, ISO_DATE_SIZE)->str,
                             ISO_DATE_SIZE};
        return true;
    }
    char text[LONGEST_DATE] = "";
    copy_text(*cell, text);
    const char *format = rules->date_format;
    Moment moment;
    g_autofree char *reworded = NULL;
    bool formatted = format && read_by_rules(text, rules, &moment, &reworded);
    /* With the day first, a date that fails the format would be read the other way round. */
    bool rivals_iso = format && g_str_has_prefix(format, "%Y-%d-%m");
    if (!formatted && (rivals_iso || !read_iso(text, rules->type, &moment))) {
        if (format)
            return rt_fail_value(
                error, *cell, "is not a date in the form %s; correct it, or change date-format%s",
                format,
                rt_find_date_code(format, "bBh") ? ", or give the names in months"
                                                 : rt_advise_unwrap(*cell));
        return rt_fail_value(error, *cell,
                             "is not a date like 2026-12-24%s; say how it is written, as in "
                             "date-format=\"%%d.%%m.%%Y\"%s",
                             rules->type == RT_TYPE_DATE ? "" : "T18:30:00",
                             rt_advise_unwrap(*cell));
    }
    if (!exists(&moment.time))
        return rt_fail_value(error, *cell, "is not a date that exists; correct it");
    if (rules->type == RT_TYPE_DATE && !formatted && !is_midnight(&moment))
        return rt_fail_value(error, *cell,
                             "has a time of day; set type=\"datetime\", or drop the time with a "
                             "date-format that reads it");
    append_iso(g_string_truncate(buffer, 0), &moment, rules->type);
    *cell = (RtCell){buffer->str, buffer->len};
    return true;
}

static char fraction_digit(const Moment *moment, size_t place)
{
    return (char)(place < moment->fraction.size ? moment->fraction.text[place] : '0');
}

/* Puts in what strftime() lacks or would take from the machine's zone. */
static void append_own_codes(GString *out, const char *format, const Moment *moment, time_t seconds)
{
    for (const char *code; (code = rt_find_date_code(format, "fsYF")); format = code + 2) {
        g_string_append_len(out, format, code - format);
        if (code[1] == 'Y' || code[1] == 'F') {
            g_string_append(out, code[1] == 'Y' ? "%04Y" : "%04Y-%m-%d");
            continue;
        }
        if (code[1] == 's') {
            g_string_append_printf(out, "%lld", (long long)seconds);
            continue;
        }
        for (size_t i = 0; i < MAX(moment->fraction.size, WRITTEN_FRACTION); i++)
            g_string_append_c(out, fraction_digit(moment, i));
    }
    g_string_append(out, format);
}

bool rt_format_date(const char *format, RtCell *cell, GString *buffer, GError **error)
{
    char text[LONGEST_DATE] = "";
    copy_text(*cell, text);
    Moment moment;
    if (!read_iso(text, RT_TYPE_DATETIME, &moment))
        return rt_fail_value(error, *cell, "is not a date, which write-format needs");
    long zone = moment.time.tm_gmtoff;
    if (zone == UNSET && rt_find_date_code(format, "zZs"))
        return rt_fail_value(error, *cell, "has no time zone; add one, or change write-format");

    time_t seconds = timegm(&moment.time) - zone;
    moment.time.tm_gmtoff = zone;
    moment.time.tm_zone = zone == 0 ? "UTC" : text + strlen(text) - strlen("+00:00");
    append_own_codes(g_string_truncate(buffer, 0), format, &moment, seconds);
    char written[LONGEST_WRITTEN];
    if (strftime_l(written, sizeof written, buffer->str, &moment.time, get_plain_locale()) == 0)
        return rt_fail_value(error, *cell, "gives no text, or too much; change write-format");
    g_string_assign(buffer, written);
    *cell = (RtCell){buffer->str, buffer->len};
    return true;
}

bool rt_is_moment(RtCell cell)
{
    char text[LONGEST_DATE] = "";
    copy_text(cell, text);
    Moment moment;
    return read_iso(text, RT_TYPE_DATETIME, &moment) && exists(&moment.time);
}

int64_t rt_moment_seconds(RtCell cell, RtCell *fraction)
{
    char text[LONGEST_DATE] = "";
    copy_text(cell, text);
    Moment moment;
    read_iso(text, RT_TYPE_DATETIME, &moment);
    size_t size = moment.fraction.size;
    *fraction = (RtCell){cell.text + (size ? moment.fraction.text - text : 0), size};
    long zone = moment.time.tm_gmtoff;
    return timegm(&moment.time) - (zone == UNSET ? 0 : zone);
}

int rt_compare_moments(RtCell a, RtCell b)
{
    Moment first, second;
    int64_t gap = rt_moment_seconds(a, &first.fraction) - rt_moment_seconds(b, &second.fraction);
    for (size_t i = 0; gap == 0 && i < MAX(first.fraction.size, second.fraction.size); i++)
        gap = fraction_digit(&first, i) - fraction_digit(&second, i);
    return (gap > 0) - (gap < 0);
}
