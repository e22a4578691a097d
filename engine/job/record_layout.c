#include "job/record_layout.h"

#include "copybook/length_word.h"

enum { LONGEST_PACKED = 19, LONGEST_BINARY = 8 };

/* A job with another copybook is another job, for {id()} and for a mount. */
static void add_to_digest(RtLoader *loader, RtCell source)
{
    RtJobInfo *info = &loader->job->info;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)info->digest, -1);
    g_checksum_update(digest, (const guchar *)source.text, (gssize)source.size);
    info->digest = rt_pool_copy(loader->pool, g_checksum_get_string(digest));
}

static RtCopybook *read_copybook(RtLoader *loader, const xmlNode *element)
{
    const char *name = rt_peek(element, "copybook");
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = rt_read_small_file(rt_get_file(loader, element, "copybook"), &error);
    if (!bytes) {
        rt_load_fail(loader, rt_line(element), "the copybook %s %s", rt_load_quote(loader, name),
                     error->message);
        return NULL;
    }
    RtCell source = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
    add_to_digest(loader, source);
    RtCopybook *copybook = rt_copybook_parse(name, source, loader->error);
    return copybook ? rt_pool_keep(loader->pool, copybook, (GDestroyNotify)rt_copybook_free) : NULL;
}

static const RtDataItem *find_item(RtLoader *loader, const RtCopybook *copybook,
                                   const xmlNode *element, const char *attribute)
{
    const char *name = rt_peek(element, attribute);
    const RtDataItem *item = rt_copybook_item(copybook, name);
    if (!item)
        rt_load_fail(loader, rt_line(element),
                     "%s has no item %s, or several; name one, as NAME or GROUP.NAME",
                     copybook->file, rt_load_quote(loader, name));
    return item;
}

const RtCopybook *rt_load_copybook(RtLoader *loader, const xmlNode *element)
{
    if (rt_load_failed(loader) || !rt_peek(element, "copybook"))
        return NULL;
    RtCopybook *copybook = read_copybook(loader, element);
    if (!copybook)
        return NULL;
    const RtDataItem *each =
        rt_peek(element, "each") ? find_item(loader, copybook, element, "each") : NULL;
    if (each && !each->is_table)
        rt_load_fail(loader, rt_line(element), "%s does not occur; give each an item with OCCURS",
                     each->name);
    if (rt_says(element, "newline", "rdw") && copybook->root->size > RT_LONGEST_WITH_LENGTH_WORD)
        rt_load_fail(loader, rt_line(element),
                     "the records are too long for a length word; the limit is 65,531 bytes");
    bool is_sound =
        !rt_load_failed(loader) && rt_copybook_add_fields(copybook, each, loader->error);
    return is_sound ? copybook : NULL;
}

const RtDataItem *rt_load_alternative(RtLoader *loader, const RtCopybook *copybook,
                                      const xmlNode *element)
{
    const RtDataItem *item = find_item(loader, copybook, element, "item");
    if (item && !rt_item_is_alternative(item))
        rt_load_fail(loader, rt_line(element),
                     "%s is no kind of record; name a level 01, or an alternative of a REDEFINES",
                     item->name);
    for (const RtDataItem *group = item ? item->parent : NULL; group; group = group->parent)
        if (group->is_table)
            rt_load_fail(loader, rt_line(element),
                         "%s is in a table, so it is no kind of record; name an item outside",
                         item->name);
    return rt_load_failed(loader) ? NULL : item;
}

static bool lists(const GPtrArray *names, const RtDataField *field)
{
    enum { MOST_SHOWN = 8 };
    return field->name && names->len < MOST_SHOWN;
}

const RtDataField *rt_find_field(RtLoader *loader, const RtCopybook *copybook, const char *name,
                                 unsigned line)
{
    const RtDataField *found = rt_copybook_field(copybook, name);
    if (found)
        return found;
    GPtrArray *namesakes = rt_pool_list(loader->scratch), *others = rt_pool_list(loader->scratch);
    for (guint i = 0; i < copybook->fields->len; i++) {
        const RtDataField *field = copybook->fields->pdata[i];
        if (lists(namesakes, field) && g_ascii_strcasecmp(field->item->name, name) == 0)
            g_ptr_array_add(namesakes, field->name);
        if (lists(others, field))
            g_ptr_array_add(others, field->name);
    }
    rt_load_fail(loader, line, "%s has no field %s; use one%s%s", copybook->file,
                 rt_load_quote(loader, name), others->len > 0 ? " such as " : "",
                 rt_load_choices(loader, namesakes->len > 0 ? namesakes : others));
    return NULL;
}

RtStorage rt_get_storage(RtLoader *loader, const xmlNode *element, size_t size)
{
    if (!rt_peek(element, "usage"))
        return (RtStorage){RT_USAGE_TEXT, .size = size};
    bool is_packed = rt_says(element, "usage", "packed");
    size_t longest = is_packed ? LONGEST_PACKED : LONGEST_BINARY;
    rt_allow(loader, element, false, "pad align sign decimal thousands", "without usage");
    if (size == 0 || size > longest)
        rt_load_fail(loader, rt_line(element), "usage=\"%s\" needs a size from 1 to %zu bytes",
                     rt_peek(element, "usage"), longest);
    return (RtStorage){
        .usage = is_packed ? RT_USAGE_PACKED : RT_USAGE_BINARY,
        .size = size,
        .digits = is_packed ? 2 * size - 1 : 0,
        .scale = (int)rt_get_number(loader, element, "implied-scale", 0, RT_MOST_STORED_DIGITS),
        .is_signed = true,
    };
}

void rt_need_byte_charset(RtLoader *loader, const xmlNode *element, const char *charset)
{
    rt_allow(loader, element, rt_charset_family(charset) != RT_FAMILY_OTHER, "encoding",
             "where there is no copybook, usage or length word, which need digits of one byte");
    rt_allow(loader, element, !rt_says(element, "width", "chars"), "width",
             "where there is no copybook, usage or length word, which count bytes");
}

bool rt_has_usage(const xmlNode *element)
{
    for (const xmlNode *child = element->children; child; child = child->next)
        if (child->type == XML_ELEMENT_NODE && (rt_peek(child, "usage") || rt_has_usage(child)))
            return true;
    return false;
}

/* Inputs */

void rt_load_record_layout(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    if (!input->format->has_sizes)
        return;
    input->block_fill = rt_get_text(loader, element, "block-fill", NULL);
    input->copybook = rt_load_copybook(loader, element);
    input->has_length_words = rt_says(element, "newline", "rdw");
    input->cuts_bytes = input->copybook || input->has_length_words || rt_has_usage(element);
    rt_allow(loader, element, input->copybook, "each", "with a copybook");
    rt_allow(loader, element, !input->copybook, "pad align trim", "without a copybook");
    if (!input->cuts_bytes)
        return;
    rt_need_byte_charset(loader, element, input->encoding);
    rt_allow(loader, element, false, "skip-first skip-last skip-lines stop-at",
             "where there is no copybook, usage or length word");
    rt_allow(loader, element, !input->header, "header",
             "where there is no copybook, usage or length word");
}

static bool is_number(const RtColumn *column)
{
    return column->storage.usage != RT_USAGE_TEXT;
}

/* The reader gives a canonical number, in which 1.000 is never a thousand. */
static void take_scale(RtColumn *column)
{
    column->rules.is_computed = true;
    column->rules.implied_scale = 0;
    if (column->rules.type == RT_TYPE_DECIMAL && column->rules.scale < 0)
        column->rules.scale = MAX(column->storage.scale, 0);
}

bool rt_needs_rules(const RtColumn *column)
{
    RtRules rules = column->rules;
    if (is_number(column) && rules.type == RT_TYPE_DECIMAL &&
        rules.scale == MAX(column->storage.scale, 0)) {
        rules.type = RT_TYPE_TEXT;
        rules.summed = false;
    }
    return rt_has_rules(&rules);
}

static bool find_own_field(RtLoader *loader, RtColumn *column)
{
    const RtInput *input = column->input;
    if (!input->copybook || column->source != RT_SOURCE_READ ||
        !(column->field = rt_find_field(loader, input->copybook, column->name, column->line)))
        return false;
    const RtDataItem *item = column->field->item;
    column->storage = item->storage;
    bool is_somewhere = input->record_types->len == 0;
    for (guint i = 0; i < input->record_types->len; i++) {
        RtRecordType *kind = input->record_types->pdata[i];
        is_somewhere |= !rt_item_is_displaced(item, kind->item);
        if (rt_item_is_within(item, kind->item))
            g_ptr_array_add(kind->columns, column);
    }
    return is_somewhere ||
           rt_load_fail(loader, column->line,
                        "no kind of record has %s; declare a <record> for the item that holds it",
                        column->field->name);
}

void rt_bind_field(RtLoader *loader, RtColumn *column)
{
    if (!find_own_field(loader, column) || !is_number(column))
        return;
    column->rules.type = RT_TYPE_DECIMAL;
    take_scale(column);
}

RtType rt_load_field_type(RtLoader *loader, const xmlNode *element, RtColumn *column)
{
    if (find_own_field(loader, column)) {
        rt_allow(loader, element, false, "size pad align usage", "without a copybook");
        rt_allow(loader, element, !is_number(column), "implied-scale sign decimal thousands",
                 "to a field that the copybook has as text");
    }
    bool is_code = rt_seek(element->children, "map");
    return (is_number(column) || rt_peek(element, "usage")) && !is_code ? RT_TYPE_DECIMAL
                                                                        : RT_TYPE_TEXT;
}

void rt_load_storage(RtLoader *loader, const xmlNode *element, RtColumn *column)
{
    rt_allow(loader, element, column->input->format->has_sizes && column->source == RT_SOURCE_READ,
             "usage", "to a column that is read from format=\"fixed\"");
    if (!column->field)
        column->storage = rt_get_storage(loader, element, column->layout.size);
    if (is_number(column))
        take_scale(column);
}

/* Of a column with a size. One without reads an earlier column's field, and has that offset. */
static size_t offset_among(const GPtrArray *columns, const RtColumn *column, size_t offset)
{
    size_t found = 0;
    for (void **each = columns->pdata;; each++) {
        const RtColumn *other = *each;
        if (other->layout.size > 0 && g_str_equal(other->name, column->name))
            found = offset;
        if (other == column)
            return found;
        offset += other->layout.size;
    }
}

void rt_append_byte_place(GString *out, const RtColumn *column)
{
    static const char *const usages[] = {"", ", zoned", ", packed", ", binary"};
    const RtInput *input = column->input;
    size_t offset = column->field ? column->field->offset : offset_among(input->read, column, 0);
    for (guint i = 0; !column->field && i < input->record_types->len; i++) {
        const RtRecordType *kind = input->record_types->pdata[i];
        gsize tag_size = 0;
        g_free(g_convert(kind->tag, -1, input->encoding, "UTF-8", NULL, &tag_size, NULL));
        if (g_ptr_array_find(kind->columns, column, NULL))
            offset = offset_among(kind->columns, column, tag_size);
    }
    g_string_append_printf(out, "offset %zu%s", offset,
                           column->field && rt_field_moves(column->field) ? " or as counted" : "");
    size_t size = column->storage.size;
    if (size > 0)
        g_string_append_printf(out, ", %zu byte%s%s", size, size > 1 ? "s" : "",
                               usages[column->storage.usage]);
}
