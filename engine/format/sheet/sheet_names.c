#include "format/sheet/sheet_names.h"

#include "base/error.h"

enum { MOST_NAMES_SHOWN = 12 };

void rt_sheet_names_add(RtSheetNames *names, const char *name, bool is_hidden)
{
    if (!names->text)
        names->text = g_string_new(NULL);
    g_autofree char *shown = rt_quoted(name, strlen(name));
    if (++names->count <= MOST_NAMES_SHOWN)
        g_string_append_printf(names->text, "%s%s%s", names->count > 1 ? ", " : "", shown,
                               is_hidden ? " (hidden)" : "");
    else if (names->count == MOST_NAMES_SHOWN + 1)
        g_string_append(names->text, " and more");
}

const char *rt_sheet_names_text(const RtSheetNames *names)
{
    return names->text ? names->text->str : "no sheets";
}

void rt_sheet_names_clear(RtSheetNames *names)
{
    if (names->text)
        g_string_free(names->text, TRUE);
}

bool rt_same_sheet_name(const char *a, const char *b)
{
    g_autofree char *folded_a = g_utf8_casefold(a, -1), *folded_b = g_utf8_casefold(b, -1);
    g_autofree char *normal_a = g_utf8_normalize(folded_a, -1, G_NORMALIZE_NFC);
    g_autofree char *normal_b = g_utf8_normalize(folded_b, -1, G_NORMALIZE_NFC);
    return g_strcmp0(normal_a, normal_b) == 0;
}
