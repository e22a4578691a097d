#include "format/fixed/binary_layout.h"

#include "format/rows.h"

GString *rt_binary_encode(const RtInput *input, const char *text)
{
    gsize size = 0;
    g_autofree char *bytes =
        text ? g_convert(text, -1, input->encoding, "UTF-8", NULL, &size, NULL) : NULL;
    return g_string_new_len(bytes, bytes ? (gssize)size : 0);
}

static void add_field(GArray *fields, RtByteField field)
{
    size_t size = field.storage->usage == RT_USAGE_TEXT
                      ? RT_MOST_UTF8_FOR_A_BYTE * field.storage->size
                      : RT_LONGEST_STORED_NUMBER;
    field.room = g_malloc0(size + RT_SLACK);
    g_array_append_val(fields, field);
}

static void add_sized_fields(RtBinaryLayout *layout, RtByteKind *kind, const GPtrArray *columns)
{
    size_t count = 0;
    g_autoptr(GArray) places = rt_places_in_order(columns, &count);
    g_autoptr(GArray) firsts = g_array_new(FALSE, FALSE, sizeof(RtByteField));
    kind->size = kind->tag->len;
    for (guint i = 0; i < columns->len; i++) {
        const RtColumn *column = columns->pdata[i];
        guint place = g_array_index(places, RtPlace, i).field;
        if (place == firsts->len) {
            RtByteField first = {
                .storage = &column->storage, .padding = &column->layout, .offset = kind->size};
            g_array_append_val(firsts, first);
            kind->size += column->storage.size;
            layout->has_bytes |= rt_usage_is_bytes(column->storage.usage);
        }
        RtByteField field = g_array_index(firsts, RtByteField, place);
        field.column = column;
        add_field(kind->fields, field);
    }
    kind->shortest = kind->longest = kind->size;
}

static void add_copybook_field(RtByteKind *kind, const RtColumn *column)
{
    const RtDataField *field = column->field;
    const RtDataItem *record = rt_record_of(field->item);
    bool is_absent = kind->type && rt_item_is_displaced(field->item, kind->type->item);
    bool moves = record->varies || rt_field_moves(field);
    if (record->varies && !is_absent && !g_ptr_array_find(kind->varying, record, NULL))
        g_ptr_array_add(kind->varying, (void *)record);
    add_field(kind->fields,
              (RtByteField){column, field, &field->item->storage, .offset = field->offset, moves,
                            is_absent, .keeps_zeros = !rt_type_is_number(column->rules.type)});
}

/* Where the item ends if each last place in it holds its shortest or longest alternative, apart
 * from those that `kind` rules out. */
static size_t end_of(const RtDataItem *item, const RtDataItem *kind, bool longest)
{
    const GPtrArray *children = item->children;
    if (children->len == 0 || item->is_table)
        return item->offset + item->size * item->most;
    const RtDataItem *place = ((const RtDataItem *)children->pdata[children->len - 1])->redefined;
    size_t end = longest ? 0 : SIZE_MAX;
    for (guint i = 0; i < children->len; i++) {
        const RtDataItem *child = children->pdata[i];
        if (child->redefined != place || rt_item_is_displaced(child, kind))
            continue;
        size_t own = end_of(child, kind, longest);
        end = longest ? MAX(end, own) : MIN(end, own);
    }
    return end;
}

static void add_copybook_fields(const RtInput *input, RtByteKind *kind, GHashTable *owners)
{
    const RtCopybook *copybook = input->copybook;
    const RtDataItem *item = kind->type ? kind->type->item : NULL;
    if (item || copybook->root->children->len == 1)
        kind->record = item ? rt_record_of(item) : copybook->root->children->pdata[0];
    if (kind->record && kind->record->varies)
        g_ptr_array_add(kind->varying, (void *)kind->record);
    kind->size = kind->record ? kind->record->size : copybook->root->size;
    kind->shortest = kind->record ? end_of(kind->record, item, false) : 1;
    kind->longest = kind->record ? end_of(kind->record, item, true) : kind->size;
    if (copybook->each && (!item || kind->type->is_row) &&
        !rt_item_is_displaced(copybook->each, item))
        kind->each = copybook->each;
    if (kind->each && rt_record_of(kind->each)->varies && !kind->record)
        g_ptr_array_add(kind->varying, (void *)rt_record_of(kind->each));

    for (guint i = 0; i < input->read->len; i++) {
        const RtRecordType *owner = g_hash_table_lookup(owners, input->read->pdata[i]);
        if (!owner || owner == kind->type)
            add_copybook_field(kind, input->read->pdata[i]);
    }
    for (guint i = 0; item && i < kind->type->when_fields->len; i++) {
        const RtDataField *field = kind->type->when_fields->pdata[i];
        add_field(kind->operands,
                  (RtByteField){NULL, field, &field->item->storage, .offset = field->offset});
    }
}

static void clear_field(void *field)
{
    g_free(((RtByteField *)field)->room);
}

static GArray *new_fields(void)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(RtByteField));
    g_array_set_clear_func(fields, clear_field);
    return fields;
}

void rt_binary_layout_init(RtBinaryLayout *layout, const RtInput *input)
{
    const RtCopybook *copybook = input->copybook;
    const GPtrArray *types = input->record_types;
    *layout = (RtBinaryLayout){
        .input = input,
        .kinds = g_new(RtByteKind, MAX(types->len, 1)),
        .count = MAX(types->len, 1),
        .greatest = copybook ? copybook->root->size : 0,
        .has_bytes = copybook && copybook->has_bytes,
        .is_ebcdic = rt_charset_family(input->encoding) == RT_FAMILY_EBCDIC,
    };
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < types->len; i++) {
        const GPtrArray *columns = ((const RtRecordType *)types->pdata[i])->columns;
        for (guint j = 0; j < columns->len; j++)
            g_hash_table_insert(owners, columns->pdata[j], types->pdata[i]);
    }
    for (size_t i = 0; i < layout->count; i++) {
        const RtRecordType *type = types->len > 0 ? types->pdata[i] : NULL;
        RtByteKind *kind = &layout->kinds[i];
        *kind = (RtByteKind){type, rt_binary_encode(input, type && !copybook ? type->tag : NULL),
                             new_fields(), new_fields(), .varying = g_ptr_array_new()};
        if (copybook)
            add_copybook_fields(input, kind, owners);
        else
            add_sized_fields(layout, kind, type ? type->columns : input->read);
        layout->greatest = MAX(layout->greatest, kind->size);
    }
}

void rt_binary_layout_clear(RtBinaryLayout *layout)
{
    for (RtByteKind *kind = layout->kinds; kind < layout->kinds + layout->count; kind++) {
        g_string_free(kind->tag, TRUE);
        g_array_unref(kind->fields);
        g_array_unref(kind->operands);
        g_ptr_array_unref(kind->varying);
    }
    g_free(layout->kinds);
}

const RtByteKind *rt_binary_tagged(const RtBinaryLayout *layout, RtCell bytes)
{
    const RtByteKind *best = NULL;
    for (const RtByteKind *kind = layout->kinds; kind < layout->kinds + layout->count; kind++)
        if ((!kind->type || kind->tag->len > 0) &&
            rt_starts_with(bytes, (RtCell){kind->tag->str, kind->tag->len}) &&
            (!best || kind->tag->len > best->tag->len))
            best = kind;
    return best;
}
