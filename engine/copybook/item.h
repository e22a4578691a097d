/* What a copybook describes: a tree of data items, and a field for each place that holds a value.
 */
#pragma once

#include "copybook/storage.h"

enum { RT_DEEPEST_TABLES = 7 };

typedef struct RtDataItem RtDataItem;
struct RtDataItem {
    size_t index;
    char *name; /* NULL for a FILLER */
    unsigned line, level;
    RtDataItem *parent;
    GPtrArray *children;         /* RtDataItem; none if it is elementary */
    const RtDataItem *redefined; /* the first of the items that share its place; maybe itself */
    RtStorage storage;
    bool is_justified; /* to the right */

    bool is_table;
    size_t least, most;        /* occurrences; 1 unless it is a table */
    GPtrArray *counter_name;   /* DEPENDING ON: the name, then its qualifiers; or NULL */
    const RtDataItem *counter; /* the item of that name */
    bool holds_counted_table, follows_counted_table;
    bool varies; /* it has a counter, or holds an item that does */

    /* With every table full. */
    size_t offset; /* of its first occurrence, in the record */
    size_t size;   /* of one occurrence */
};

/* A table that the job goes through one occurrence at a time has this for a subscript. */
#define RT_EACH_OCCURRENCE SIZE_MAX

/* One occurrence of an elementary item. */
typedef struct RtDataField {
    char *name; /* unique; NULL for a FILLER */
    const RtDataItem *item;
    size_t offset; /* with every table full, and RT_EACH_OCCURRENCE as the first */
    size_t depth;
    struct {
        const RtDataItem *table;
        size_t index; /* from 0 */
    } subscripts[];   /* the outermost first */
} RtDataField;

/* The level 01 that it is in. */
static inline const RtDataItem *rt_record_of(const RtDataItem *item)
{
    while (item->parent->parent)
        item = item->parent;
    return item;
}

static inline bool rt_item_is_within(const RtDataItem *item, const RtDataItem *group)
{
    while (item && item != group)
        item = item->parent;
    return item != NULL;
}

/* Whether `names`, the item's own and then those of groups further and further out, fit it. */
static inline bool rt_item_has_names(const RtDataItem *item, char *const *names)
{
    if (!item->name || g_ascii_strcasecmp(item->name, *names) != 0)
        return false;
    for (names++; *names && (item = item->parent);)
        names += item->name && g_ascii_strcasecmp(item->name, *names) == 0;
    return !*names;
}
