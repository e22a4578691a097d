#include "run/sheet_places.h"

#include "base/error.h"

#include <inttypes.h>

char *rt_column_letters(size_t field)
{
    GString *letters = g_string_new(NULL);
    for (field++; field > 0; field = (field - 1) / 26)
        g_string_prepend_c(letters, (char)('A' + (field - 1) % 26));
    return g_string_free(letters, FALSE);
}

static char *key_of(const char *file, const char *column)
{
    return g_strdup_printf("%p %s", (const void *)file, column ? column : "");
}

void rt_note_sheet_place(GHashTable **places, const char *file, const char *sheet,
                         const char *column, size_t field)
{
    if (!*places)
        *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *name = rt_quoted(sheet, strlen(sheet));
    g_autofree char *letters = rt_column_letters(field);
    g_hash_table_insert(*places, key_of(file, column),
                        column ? g_strdup_printf("sheet %s, cell %s", name, letters)
                               : g_strdup_printf("sheet %s, row ", name));
}

const char *rt_name_of_sheet(GHashTable **places, const char *file, const char *sheet)
{
    rt_note_sheet_place(places, file, sheet, NULL, 0);
    g_autofree char *name = g_strdup_printf("%s[%s]", file, sheet);
    if (!g_hash_table_contains(*places, name))
        g_hash_table_insert(*places, g_strdup(name), g_strdup(name));
    return g_hash_table_lookup(*places, name);
}

static const char *find_place(GHashTable *places, const char *file, const char *column)
{
    g_autofree char *key = key_of(file, column);
    const char *place = g_hash_table_lookup(places, key);
    return place || !column ? place : find_place(places, file, NULL);
}

char *rt_with_sheet_place(GHashTable *places, const RtOrigin *origin, const char *column,
                          const char *reason)
{
    const char *place = places && origin->line ? find_place(places, origin->file, column) : NULL;
    return place ? g_strdup_printf("%s (%s%" PRIu64 ")", reason, place, origin->line)
                 : g_strdup(reason);
}
