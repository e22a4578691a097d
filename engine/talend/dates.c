#include "talend/dates.h"

#define MONTH "CAST(strftime('%m', $0) AS INTEGER)"
#define HOUR "CAST(strftime('%H', $0) AS INTEGER)"
#define WEEKDAY "CAST(strftime('%w', $0) AS INTEGER)"

/* SQLite's strftime() knows few codes, and `sql` stands in for the others. */
static const struct Part {
    const char *letters, *read, *write, *sql;
} parts[] = {
    {"yyyy", "%Y", "%Y", NULL},
    {"yy", "%y", "%y", "substr(strftime('%Y', $0), 3)"},
    {"MM", "%m", "%m", NULL},
    {"M", "%m", "%-m", MONTH},
    {"MMM", "%b", "%b", "substr('JanFebMarAprMayJunJulAugSepOctNovDec', " MONTH " * 3 - 2, 3)"},
    {"MMMM", "%B", "%B",
     "rtrim(substr('January  February March    April    May      June     July     August   "
     "SeptemberOctober  November December', " MONTH " * 9 - 8, 9))"},
    {"dd", "%d", "%d", NULL},
    {"d", "%d", "%-d", "CAST(strftime('%d', $0) AS INTEGER)"},
    {"DDD", NULL, "%j", NULL},
    {"EEE", "%a", "%a", "substr('SunMonTueWedThuFriSat', " WEEKDAY " * 3 + 1, 3)"},
    {"EEEE", "%A", "%A",
     "rtrim(substr('Sunday   Monday   Tuesday  WednesdayThursday Friday   Saturday', " WEEKDAY
     " * 9 + 1, 9))"},
    {"HH", "%H", "%H", NULL},
    {"H", "%H", "%-H", HOUR},
    {"hh", "%I", "%I", "lpad((" HOUR " + 11) % 12 + 1, 2, '0')"},
    {"h", "%I", "%-I", "(" HOUR " + 11) % 12 + 1"},
    {"a", "%p", "%p", "substr('AMPM', trunc(" HOUR " / 12) * 2 + 1, 2)"},
    {"mm", "%M", "%M", NULL},
    {"ss", "%S", "%S", NULL},
    {"SSS", "%f", NULL, "substr(strftime('%f', $0), 4)"},
};

/* Moves past the pattern's next part, and returns it. Plain text goes into `text` instead, as
 * strftime takes it. */
static const struct Part *next_part(const char **pattern, GString *text)
{
    static const struct Part unknown = {0};
    const char *at = *pattern;
    if (g_ascii_isalpha(*at)) {
        size_t size = strspn(at, (char[]){*at, '\0'});
        *pattern += size;
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            if (*parts[i].letters == *at && strlen(parts[i].letters) == size)
                return &parts[i];
        return &unknown;
    }
    for (bool is_quoted = false; *at && (is_quoted || !g_ascii_isalpha(*at)); at++) {
        if (*at == '\'' && at[1] != '\'')
            is_quoted = !is_quoted;
        else if (*at == '\'')
            g_string_append_c(text, *at++);
        else
            g_string_append_len(text, (char[]){*at, *at}, *at == '%' ? 2 : 1);
    }
    *pattern = at;
    return NULL;
}

const char *talend_date_codes(RtPool *pool, const char *pattern, bool is_for_reading)
{
    g_autoptr(GString) codes = g_string_new("");
    while (*pattern) {
        const struct Part *part = next_part(&pattern, codes);
        const char *code = !part ? "" : is_for_reading ? part->read : part->write;
        if (!code)
            return NULL;
        g_string_append(codes, code);
    }
    return codes->len > 0 && !talend_has_control(codes->str) ? rt_pool_copy(pool, codes->str)
                                                             : NULL;
}

bool talend_read_dates(TalendMapping *mapping, TalendColumn *column, const char *pattern)
{
    const char *codes = talend_date_codes(mapping->pool, pattern, true);
    bool has_time = !codes || g_regex_match_simple("%[HIMS]", codes, 0, 0);
    talend_set(column->element, "type", has_time ? "datetime" : "date");
    talend_set(column->element, "date-format", codes);
    if (codes && strstr(codes, "%y")) { /* Java's hundred years start eighty years ago */
        g_autoptr(GDateTime) now = g_date_time_new_now_utc();
        talend_set(column->element, "years-from",
                   rt_pool_printf(mapping->pool, "%d", g_date_time_get_year(now) - 80));
    }
    return codes != NULL;
}

static TalendValue append_codes(RtPool *pool, TalendValue text, GString *codes, TalendValue date)
{
    if (codes->len == 0)
        return text;
    TalendValue piece = talend_string(pool, rt_pool_copy(pool, codes->str));
    if (strchr(codes->str, '%'))
        piece = TALEND_SQL(pool, TALEND_STRING, "strftime($0, $1)", piece, date);
    g_string_truncate(codes, 0);
    return talend_concatenate(pool, text, piece);
}

TalendValue talend_format_date(RtPool *pool, const char *pattern, TalendValue date)
{
    bool is_nullable = date.is_nullable;
    date.is_nullable = false; /* no part is to be spelt "null": SQL makes the whole NULL */
    TalendValue text = talend_string(pool, "");
    g_autoptr(GString) codes = g_string_new("");
    while (*pattern) {
        const struct Part *part = next_part(&pattern, codes);
        if (part && !part->letters)
            return talend_atom(TALEND_OTHER, "");
        if (part && part->sql)
            text = talend_concatenate(pool, append_codes(pool, text, codes, date),
                                      TALEND_SQL(pool, TALEND_INTEGER, part->sql, date));
        else if (part)
            g_string_append(codes, part->write);
    }
    text = append_codes(pool, text, codes, date);
    text.is_nullable = is_nullable;
    return text;
}
