#include "job/file_kind.h"

static const struct {
    const char *extension;
    RtFileKind kind;
} kinds[] = {
    {".gz", RT_FILE_GZIP},       {".zip", RT_FILE_ZIP},       {".xlsx", RT_FILE_WORKBOOK},
    {".xlsm", RT_FILE_WORKBOOK}, {".xlsb", RT_FILE_WORKBOOK}, {".ods", RT_FILE_WORKBOOK},
};

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && dot > name && dot[-1] != '/' && g_ascii_strcasecmp(dot, extension) == 0;
}

RtFileKind rt_file_kind_by_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (has_extension(name, kinds[i].extension))
            return kinds[i].kind;
    return RT_FILE_TEXT;
}

bool rt_file_needs_head(const char *name)
{
    return rt_file_kind_by_name(name) != RT_FILE_TEXT || has_extension(name, ".xls");
}

static bool starts_with(RtCell head, const char *magic)
{
    return head.size >= strlen(magic) && memcmp(head.text, magic, strlen(magic)) == 0;
}

RtFileKind rt_file_kind(const char *name, RtCell head)
{
    RtFileKind kind = rt_file_kind_by_name(name);
    if ((kind == RT_FILE_WORKBOOK || has_extension(name, ".xls")) &&
        starts_with(head, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"))
        return RT_FILE_COMPOUND;
    bool agrees = kind == RT_FILE_GZIP ? starts_with(head, "\x1F\x8B")
                                       : starts_with(head, "PK\3\4") || starts_with(head, "PK\5\6");
    return agrees ? kind : RT_FILE_TEXT;
}

size_t rt_unpacked_name_size(const char *name)
{
    return rt_file_is_packed(rt_file_kind_by_name(name)) ? (size_t)(strrchr(name, '.') - name)
                                                         : strlen(name);
}

const char *rt_compound_file_reason(const char *name)
{
    return has_extension(name, ".xls")
               ? "this is a workbook in Excel's old .xls format, which cannot be read; open it, "
                 "and save it as .xlsx or CSV"
               : "the workbook is encrypted, or is an old .xls under a new name; open it, and save "
                 "it as .xlsx with no password or sensitivity label";
}

/* Patterns */

/* Steps over one character and returns it in lower case. A name need not be UTF-8. */
static gunichar take_letter(const char **at)
{
    gunichar character = g_utf8_get_char_validated(*at, -1);
    if (!g_unichar_validate(character))
        return 0xDC00 | (unsigned char)*(*at)++;
    *at = g_utf8_next_char(*at);
    return g_unichar_tolower(character);
}

static void move_letter(const char **at, GString *to)
{
    const char *start = *at;
    take_letter(at);
    g_string_append_len(to, start, *at - start);
}

/* Whether `name` fits a pattern with * and ?. `stem` receives what those stood for. */
static bool fits(const char *pattern, const char *name, GString *stem)
{
    const char *after_star = NULL;
    const char *star_end = NULL;
    size_t stem_at_star = 0;
    while (*name || *pattern == '*') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
            stem_at_star = stem->len;
        } else if (*pattern == '?') {
            pattern++;
            move_letter(&name, stem);
        } else if (!*pattern || take_letter(&pattern) != take_letter(&name)) {
            if (!after_star)
                return false;
            move_letter(&star_end, g_string_truncate(stem, stem_at_star));
            stem_at_star = stem->len;
            pattern = after_star;
            name = star_end;
        }
    }
    return !*pattern;
}

bool rt_name_fits(const char *patterns, const char *name, char **stem)
{
    g_autofree char *shortest = NULL;
    g_autoptr(GString) wild = g_string_new("");
    g_auto(GStrv) words = g_strsplit(patterns, " ", -1);
    for (char **pattern = words; *pattern; pattern++) {
        if (**pattern && fits(*pattern, name, g_string_truncate(wild, 0)) &&
            (!shortest || wild->len < strlen(shortest))) {
            g_free(shortest);
            shortest = g_strdup(wild->str);
        }
    }
    bool has_fit = shortest != NULL;
    if (stem)
        *stem = g_steal_pointer(&shortest);
    return has_fit;
}
