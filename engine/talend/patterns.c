#include "talend/patterns.h"

/* Appends what follows a backslash. Java's classes hold only ASCII, and those here all Unicode. */
static bool append_escape(GString *out, const char **at, bool in_class)
{
    char letter = **at, lower = g_ascii_tolower(letter);
    const char *members = lower == 'd'   ? "0-9"
                          : lower == 'w' ? "A-Za-z0-9_"
                          : lower == 's' ? "\\t-\\r "
                                         : NULL;
    if (members && in_class) {
        g_string_append(out, members);
        return letter == lower && ((*at)[1] != '-' || (*at)[2] == ']');
    }
    if (members) {
        g_string_append_printf(out, "[%s%s]", letter == lower ? "" : "^", members);
    } else if (letter == 'u' && strspn(*at + 1, "0123456789abcdefABCDEF") >= 4) {
        g_string_append_printf(out, "\\x{%.4s}", *at + 1);
        *at += 4;
    } else {
        g_string_append_printf(out, "\\%c", letter);
    }
    /* Java's \p{Alpha} and the like are ASCII too; a general category has at most two letters. */
    return letter && letter != 'Q' && letter != '0' && (lower != 'p' || strcspn(*at, "}") <= 4);
}

TalendValue talend_regex(RtPool *pool, const char *pattern, bool is_whole)
{
    g_autoptr(GString) out = g_string_new(is_whole ? "\\A(?:" : "");
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\') {
            at++;
            if (!append_escape(out, &at, in_class))
                return talend_atom(TALEND_OTHER, "");
            continue;
        }
        if (in_class && (*at == '[' || g_str_has_prefix(at, "&&"))) /* unions and intersections */
            return talend_atom(TALEND_OTHER, "");
        in_class = *at == '[' || (in_class && *at != ']');
        g_string_append_c(out, *at);
    }
    g_string_append(out, is_whole ? ")\\z" : "");
    return talend_string(pool, rt_pool_copy(pool, out->str));
}

TalendValue talend_replacement(RtPool *pool, const char *replacement)
{
    g_autoptr(GString) out = g_string_new("");
    for (const char *at = replacement; *at; at++) {
        if (*at == '$' && g_ascii_isdigit(at[1]) && !g_ascii_isdigit(at[2])) {
            g_string_append_printf(out, "\\%c", *++at);
            continue;
        }
        if (*at == '$' || (*at == '\\' && !*++at))
            return talend_atom(TALEND_OTHER, "");
        g_string_append_len(out, (char[]){*at, *at}, *at == '\\' ? 2 : 1);
    }
    return talend_string(pool, rt_pool_copy(pool, out->str));
}

/* `spec` runs from % to the conversion. */
static TalendValue format_one(RtPool *pool, const char *spec, TalendValue argument)
{
    char conversion = spec[strlen(spec) - 1];
    if (conversion == 's') {
        argument = talend_concatenate(pool, talend_string(pool, ""), argument);
        if (strlen(spec) == 2)
            return argument;
        spec = rt_pool_printf(pool, "%%!%s", spec + 1); /* to count characters, and not bytes */
    } else if ((strchr(spec, ',') && (conversion != 'd' || strlen(spec) > 3)) ||
               (conversion == 'd' ? argument.type != TALEND_INTEGER
                                  : conversion != 'f' || !talend_is_number(argument.type))) {
        return talend_atom(TALEND_OTHER, "");
    }
    return TALEND_SQL(pool, TALEND_STRING,
                      argument.is_nullable ? "iif($1 IS NULL, NULL, printf($0, $1))"
                                           : "printf($0, $1)",
                      talend_string(pool, spec), argument);
}

TalendValue talend_format(RtPool *pool, const char *format, const TalendValue *arguments,
                          size_t count)
{
    TalendValue text = talend_string(pool, "");
    for (size_t used = 0; *format && text.type != TALEND_OTHER;) {
        size_t size =
            *format == '%' ? strspn(format + 1, "-+,.0123456789") + 2 : strcspn(format, "%");
        if (strnlen(format, size) < size)
            return talend_atom(TALEND_OTHER, "");
        const char *part = rt_pool_slice(pool, format, size);
        TalendValue piece = talend_atom(TALEND_OTHER, "");
        if (*part != '%')
            piece = talend_string(pool, part);
        else if (g_str_equal(part, "%%") || g_str_equal(part, "%n"))
            piece = talend_string(pool, part[1] == 'n' ? "\n" : "%");
        else if (used < count)
            piece = format_one(pool, part, arguments[used++]);
        text = talend_concatenate(pool, text, piece);
        format += size;
    }
    return text;
}
