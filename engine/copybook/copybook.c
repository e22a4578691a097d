#include "copybook/copybook.h"

#include "base/error.h"
#include "copybook/entries.h"
#include "copybook/field_names.h"
#include "copybook/picture.h"

enum { MOST_FIELDS = 65536, MOST_COUNTED_TABLES = 1000 };

#define EBCDIC_PIC "\x40\xD7\xC9\xC3"

static bool fail(const RtCopybook *copybook, const RtDataItem *item, const char *fault,
                 GError **error)
{
    rt_fail_at(error, RT_ERROR_JOB, copybook->file, item->line, "%.80s %s",
               item->name ? item->name : "this item", fault);
    return false;
}

static size_t count_tables(const RtDataItem *item)
{
    size_t count = 0;
    for (; item; item = item->parent)
        count += item->is_table;
    return count;
}

/* Returns what is wrong, or NULL. */
static const char *link_counter(const RtCopybook *copybook, RtDataItem *table)
{
    for (size_t i = rt_record_of(table)->index; i < table->index; i++) {
        const RtDataItem *item = copybook->items->pdata[i];
        if (!rt_item_has_names(item, (char **)table->counter_name->pdata))
            continue;
        if (table->counter)
            return "depends on a name that stands twice; write NAME OF GROUP";
        table->counter = item;
    }
    const RtDataItem *counter = table->counter;
    if (!counter)
        return "depends on no item that stands before it in its record; name one that does";
    if (counter->storage.usage == RT_USAGE_TEXT || counter->storage.scale != 0)
        return "depends on an item that is not a whole number; name one that is";
    if (count_tables(counter) > 0)
        return "depends on an item in a table, which has many values; name one outside";
    table->varies = true;
    for (RtDataItem *group = table->parent; group; group = group->parent)
        group->varies = group->holds_counted_table = true;
    return NULL;
}

static bool link_counters(const RtCopybook *copybook, GError **error)
{
    size_t count = 0;
    for (guint i = 0; i < copybook->items->len; i++) {
        RtDataItem *item = copybook->items->pdata[i];
        if (!item->counter_name)
            continue;
        const char *fault = ++count > MOST_COUNTED_TABLES
                                ? "has one DEPENDING ON too many; the limit is 1,000"
                                : link_counter(copybook, item);
        if (fault)
            return fail(copybook, item, fault, error);
    }
    return true;
}

static bool lay_out(RtCopybook *copybook, RtDataItem *item, GError **error)
{
    bool is_record = item->parent == copybook->root;
    if (item->children->len == 0 && item->storage.size == 0)
        return fail(copybook, item, "has neither a picture nor items below it; give it one", error);
    if (item->is_table && (is_record || count_tables(item) > RT_DEEPEST_TABLES))
        return fail(copybook, item, "cannot occur; tables stand below level 01, at most 7 deep",
                    error);
    if (!is_record && item->redefined != item && (item->varies || item->redefined->varies))
        return fail(copybook, item,
                    "shares its place with a DEPENDING ON table, so what follows has no certain "
                    "offset; make each alternative a level 01",
                    error);
    copybook->has_bytes |= rt_usage_is_bytes(item->storage.usage);
    item->size = item->storage.size;
    bool follows = item->follows_counted_table;
    for (guint i = 0; i < item->children->len; i++) {
        RtDataItem *child = item->children->pdata[i];
        child->follows_counted_table = follows;
        follows |= child->varies && item != copybook->root;
        child->offset =
            child->redefined == child ? item->offset + item->size : child->redefined->offset;
        if (!lay_out(copybook, child, error))
            return false;
        uint64_t end = child->offset + (uint64_t)child->size * child->most;
        if (end > RT_LONGEST_RECORD)
            return fail(copybook, child, "makes the record too long; the limit is 16 MiB", error);
        item->size = MAX(item->size, end - item->offset);
    }
    return true;
}

static RtCopybook *parse_as(const char *file, RtCell source, bool is_fixed, GError **error)
{
    g_autoptr(GArray) words = rt_source_words(file, source, is_fixed, error);
    GPtrArray *items = words ? rt_entries_parse(file, words, error) : NULL;
    if (!items)
        return NULL;
    RtCopybook *copybook = g_new(RtCopybook, 1);
    *copybook = (RtCopybook){g_strdup(file), items, .root = items->pdata[0]};
    if (link_counters(copybook, error) && lay_out(copybook, items->pdata[0], error))
        return copybook;
    rt_copybook_free(copybook);
    return NULL;
}

RtCopybook *rt_copybook_parse(const char *file, RtCell source, GError **error)
{
    if (source.size > 0 && memchr(source.text, '\0', source.size)) {
        rt_fail_at(error, RT_ERROR_JOB, file, 1,
                   "this holds zero bytes, as UTF-16 does; save the copybook as UTF-8");
        return NULL;
    }
    if (source.size > 0 && !memchr(source.text, ' ', source.size) &&
        memmem(source.text, source.size, EBCDIC_PIC, strlen(EBCDIC_PIC))) {
        rt_fail_at(error, RT_ERROR_JOB, file, 1,
                   "this is EBCDIC; transfer the copybook as text, and only its data as binary");
        return NULL;
    }
    /* Free format that is indented far enough looks fixed, but may run past the right margin. */
    bool looks_fixed = rt_source_looks_fixed(source);
    GError *fault = NULL;
    RtCopybook *copybook = parse_as(file, source, looks_fixed, &fault);
    if (!copybook && looks_fixed)
        copybook = parse_as(file, source, false, NULL);
    if (copybook)
        g_clear_error(&fault);
    else
        g_propagate_error(error, fault);
    return copybook;
}

void rt_copybook_free(RtCopybook *copybook)
{
    g_free(copybook->file);
    g_ptr_array_unref(copybook->items);
    g_clear_pointer(&copybook->fields, g_ptr_array_unref);
    g_clear_pointer(&copybook->by_name, g_hash_table_unref);
    g_free(copybook);
}

/* Fields */

static size_t size_of_field(size_t depth)
{
    return sizeof(RtDataField) + depth * sizeof(((RtDataField *)NULL)->subscripts[0]);
}

/* `place` has the subscripts of the tables around the item, and the offset that they add. */
static bool add_fields(RtCopybook *copybook, const RtDataItem *item, RtDataField *place,
                       GError **error)
{
    bool is_each = rt_item_is_within(copybook->each, item);
    size_t depth = place->depth, shift = place->offset;
    for (size_t index = 0; index < (is_each ? 1 : item->most); index++) {
        place->depth = depth + item->is_table;
        place->offset = shift + index * item->size;
        if (item->is_table) {
            place->subscripts[depth].table = item;
            place->subscripts[depth].index = is_each ? RT_EACH_OCCURRENCE : index;
        }
        for (guint i = 0; i < item->children->len; i++)
            if (!add_fields(copybook, item->children->pdata[i], place, error))
                return false;
        if (item->children->len > 0)
            continue;
        if (copybook->fields->len == MOST_FIELDS)
            return fail(copybook, item,
                        "makes too many fields; the limit is 65,536, and each=\"TABLE\" counts a "
                        "table once",
                        error);
        RtDataField *field = g_memdup2(place, size_of_field(place->depth));
        field->item = item;
        field->offset += item->offset;
        g_ptr_array_add(copybook->fields, field);
    }
    place->depth = depth;
    place->offset = shift;
    return true;
}

static void free_field(void *field)
{
    g_free(((RtDataField *)field)->name);
    g_free(field);
}

bool rt_copybook_add_fields(RtCopybook *copybook, const RtDataItem *each, GError **error)
{
    copybook->each = each;
    copybook->fields = g_ptr_array_new_with_free_func(free_field);
    RtDataField *place = g_malloc0(size_of_field(RT_DEEPEST_TABLES));
    bool is_sound = add_fields(copybook, copybook->root, place, error);
    g_free(place);
    if (is_sound)
        copybook->by_name = rt_name_fields(copybook->fields);
    return is_sound;
}

const RtDataField *rt_copybook_field(const RtCopybook *copybook, const char *name)
{
    g_autofree char *key = g_ascii_strup(name, -1);
    return g_hash_table_lookup(copybook->by_name, key);
}

const RtDataItem *rt_copybook_item(const RtCopybook *copybook, const char *name)
{
    const char *dot = strchr(name, '.');
    g_autofree char *group = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
    char *const names[] = {(char *)(dot ? dot + 1 : name), group, NULL};
    const RtDataItem *found = NULL;
    for (guint i = 0; i < copybook->items->len; i++) {
        if (!rt_item_has_names(copybook->items->pdata[i], names))
            continue;
        if (found)
            return NULL;
        found = copybook->items->pdata[i];
    }
    return found;
}

/* Alternatives */

bool rt_item_is_alternative(const RtDataItem *item)
{
    const GPtrArray *siblings = item->parent->children;
    for (guint i = 0; i < siblings->len; i++)
        if (siblings->pdata[i] != item &&
            ((const RtDataItem *)siblings->pdata[i])->redefined == item->redefined)
            return true;
    return !item->parent->parent;
}

/* Which of the items in this one's place holds `kind`; NULL if none does. */
static const RtDataItem *chosen_in_place_of(const RtDataItem *item, const RtDataItem *kind)
{
    while (kind && kind->redefined != item->redefined)
        kind = kind->parent;
    return kind;
}

bool rt_item_is_displaced(const RtDataItem *item, const RtDataItem *kind)
{
    for (; item; item = item->parent) {
        const RtDataItem *chosen = chosen_in_place_of(item, kind);
        if (chosen)
            return chosen != item;
    }
    return false;
}

bool rt_item_is_usual(const RtDataItem *item, const RtDataItem *kind)
{
    for (; item; item = item->parent) {
        const RtDataItem *chosen = chosen_in_place_of(item, kind);
        if (chosen || item->redefined != item)
            return chosen == item;
    }
    return true;
}

bool rt_field_moves(const RtDataField *field)
{
    for (size_t i = 0; i < field->depth; i++)
        if (field->subscripts[i].index == RT_EACH_OCCURRENCE ||
            (field->subscripts[i].index > 0 && field->subscripts[i].table->holds_counted_table))
            return true;
    return field->item->follows_counted_table;
}
