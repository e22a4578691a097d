#include "copybook/field_names.h"

static char *bare_name(const RtDataField *field)
{
    GString *name = g_string_new(field->item->name);
    for (size_t i = 0; i < field->depth; i++)
        if (field->subscripts[i].index != RT_EACH_OCCURRENCE)
            g_string_append_printf(name, "-%zu", field->subscripts[i].index + 1);
    return g_string_free(name, FALSE);
}

static guint count_of(GHashTable *counts, const char *name)
{
    g_autofree char *key = g_ascii_strup(name, -1);
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

static guint add_use(GHashTable *counts, const char *name)
{
    guint count = count_of(counts, name) + 1;
    g_hash_table_insert(counts, g_ascii_strup(name, -1), GUINT_TO_POINTER(count));
    return count;
}

static void add_qualified_uses(GHashTable *counts, const RtDataField *field)
{
    for (const RtDataItem *group = field->item->parent; group; group = group->parent) {
        g_autofree char *name = g_strconcat(group->name, ".", field->name, NULL);
        if (name)
            add_use(counts, name);
    }
}

static char *qualified_name(GHashTable *counts, GHashTable *repeats, const RtDataField *field)
{
    for (const RtDataItem *group = field->item->parent; group; group = group->parent) {
        g_autofree char *name = g_strconcat(group->name, ".", field->name, NULL);
        if (name && count_of(counts, name) == 1)
            return g_steal_pointer(&name);
    }
    guint number = add_use(repeats, field->name);
    return number == 1 ? g_strdup(field->name) : g_strdup_printf("%s.%u", field->name, number);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GHashTable *rt_name_fields(const GPtrArray *fields)
{
    g_autoptr(GHashTable) counts = new_table();
    g_autoptr(GHashTable) repeats = new_table();
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < fields->len; i++) {
        RtDataField *field = fields->pdata[i];
        if (!field->item->name)
            continue;
        field->name = bare_name(field);
        add_use(counts, field->name);
        g_ptr_array_add(named, field);
    }
    for (guint i = 0; i < named->len; i++)
        if (count_of(counts, ((RtDataField *)named->pdata[i])->name) > 1)
            add_qualified_uses(counts, named->pdata[i]);

    GHashTable *by_name = new_table();
    for (guint i = 0; i < named->len; i++) {
        RtDataField *field = named->pdata[i];
        if (count_of(counts, field->name) > 1) {
            char *name = qualified_name(counts, repeats, field);
            g_free(field->name);
            field->name = name;
        }
        g_hash_table_insert(by_name, g_ascii_strup(field->name, -1), field);
    }
    return by_name;
}
