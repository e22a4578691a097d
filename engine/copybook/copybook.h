/* A COBOL record layout, laid out as IBM's compiler does. It is immutable once it has its fields.
 */
#pragma once

#include "copybook/item.h"

typedef struct RtCopybook {
    char *file;
    GPtrArray *items;       /* RtDataItem, by index */
    const RtDataItem *root; /* its children are the records, and its size is the greatest */
    bool has_bytes;         /* a field is packed or binary */

    const RtDataItem *each; /* the table whose occurrences are rows, or NULL */
    GPtrArray *fields;      /* RtDataField, in the source's order, with FILLERs */
    GHashTable *by_name;
} RtCopybook;

/* Faults are RT_ERROR_JOB, with their line in `file`. */
RtCopybook *rt_copybook_parse(const char *file, RtCell source, GError **error);
/* `each` and the tables around it get one set of fields, and no subscript in their names. */
bool rt_copybook_add_fields(RtCopybook *copybook, const RtDataItem *each, GError **error);
void rt_copybook_free(RtCopybook *copybook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtCopybook, rt_copybook_free)

/* Letter case does not matter in either. NULL unless exactly one has the name. */
const RtDataItem *rt_copybook_item(const RtCopybook *copybook, const char *name);
const RtDataField *rt_copybook_field(const RtCopybook *copybook, const char *name);

/* Whether another item shares its place, or it is a record. */
bool rt_item_is_alternative(const RtDataItem *item);
/* Whether a record that holds the alternative `kind` has something else in the item's place. */
bool rt_item_is_displaced(const RtDataItem *item, const RtDataItem *kind);
/* Whether a record has the item if, but for `kind`, each place holds its first alternative. `kind`
 * may be NULL. */
bool rt_item_is_usual(const RtDataItem *item, const RtDataItem *kind);
/* Whether its offset depends on a count, or on the occurrence that is the row. */
bool rt_field_moves(const RtDataField *field);
