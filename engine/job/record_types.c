/* <record>: the kinds of line in a file that mixes several, and their control totals. */
#include "job/column_names.h"
#include "job/record_layout.h"
#include "job/sql.h"

static void load_when(RtLoader *loader, const RtCopybook *copybook, RtRecordType *kind,
                      const xmlNode *element)
{
    unsigned line = rt_line(element);
    const RtSql *sql = rt_load_sql(loader, "when", rt_peek(element, "when"), false, line);
    kind->when = sql ? sql->expression : NULL;
    kind->when_fields = rt_pool_list(loader->pool);
    for (guint i = 0; sql && i < kind->when->names->len; i++) {
        const RtDataField *field =
            rt_find_field(loader, copybook, kind->when->names->pdata[i], line);
        if (field && rt_field_moves(field))
            rt_load_fail(loader, line, "%s has no fixed place in the record; test a field that has",
                         field->name);
        g_ptr_array_add(kind->when_fields, (void *)field);
    }
}

static void load_item(RtLoader *loader, const RtInput *input, RtRecordType *kind,
                      const xmlNode *element)
{
    unsigned line = rt_line(element);
    if (!rt_peek(element, "item") || !rt_peek(element, "when"))
        rt_load_fail(loader, line,
                     "<record> needs item and when; write item=\"DETAIL\" when=\"[TYPE] = 'D'\"");
    else if ((kind->item = rt_load_alternative(loader, input->copybook, element)))
        load_when(loader, input->copybook, kind, element);
    if (!kind->item)
        return;
    kind->tag = kind->item->name;
    for (guint i = 0; i < input->record_types->len; i++) {
        const RtDataItem *other = ((const RtRecordType *)input->record_types->pdata[i])->item;
        if (rt_item_is_within(kind->item, other) || rt_item_is_within(other, kind->item))
            rt_load_fail(loader, line, "an earlier <record> has the fields of %s; keep one",
                         kind->tag);
    }
    const RtDataItem *each = input->copybook->each;
    if (!kind->is_row && rt_item_is_within(each, kind->item))
        rt_load_fail(loader, line, "each makes rows of the table in %s; add row=\"true\"",
                     kind->tag);
}

void rt_load_record_type(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    RtRecordType *kind = rt_pool_make(loader->pool, RtRecordType);
    kind->tag = rt_get_text(loader, element, "tag", "");
    kind->is_row = rt_get_flag(element, "row", false);
    kind->columns = rt_pool_list(loader->pool);
    kind->controls = rt_pool_array(loader->pool, sizeof(RtControlTotal));
    rt_allow(loader, element, input->copybook, "item when", "with a copybook");
    rt_allow(loader, element, !input->copybook, "tag", "without a copybook");
    if (input->copybook)
        load_item(loader, input, kind, element);
    else if (!*kind->tag)
        rt_load_fail(loader, rt_line(element), "<record> has no tag; add tag=\"…\"");
    if (!rt_load_failed(loader))
        g_ptr_array_add(input->record_types, kind);
}

void rt_load_record_columns(RtLoader *loader, RtInput *input, guint number, const xmlNode *element)
{
    if (rt_load_failed(loader))
        return;
    RtRecordType *kind = input->record_types->pdata[number];
    RT_FOR_CHILDREN (child, element, "column") {
        rt_allow(loader, child, !kind->is_row, "equals", "in a header or trailer, not in a row");
        RtColumn *column = rt_load_column(loader, input, child, loader->job->output.namespaces);
        if (!column)
            return;
        const RtDataItem *item = column->field ? column->field->item : NULL;
        for (guint i = 0; item && i < input->record_types->len; i++) {
            const RtRecordType *other = input->record_types->pdata[i];
            if (other == kind ? rt_item_is_displaced(item, kind->item)
                              : rt_item_is_within(item, other->item))
                rt_load_fail(loader, column->line, "%s is not in %s; move it out of this <record>",
                             column->field->name, kind->tag);
        }
        if (column->source == RT_SOURCE_READ && !rt_item_is_within(item, kind->item))
            g_ptr_array_add(kind->columns, column);
        if (rt_peek(child, "equals"))
            g_array_append_val(
                kind->controls,
                ((RtControlTotal){column, rt_get_text(loader, child, "equals", NULL), NULL}));
    }
}

void rt_link_record_types(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    GHashTable *tags = rt_pool_table(loader->scratch);
    bool has_rows = false;
    guint number = 0;
    RT_FOR_CHILDREN (record, element, "record") {
        const RtRecordType *kind = input->record_types->pdata[number++];
        has_rows |= kind->is_row;
        if (!kind->item && !g_hash_table_add(tags, (char *)kind->tag))
            rt_load_fail(loader, rt_line(record), "two records have the tag %s; keep one",
                         rt_load_quote(loader, kind->tag));
        rt_allow(loader, element, kind->controls->len == 0, "live",
                 "to a file with no control totals");
    }
    if (number > 0 && !has_rows)
        rt_load_fail(loader, input->line, "no <record> makes rows; give one row=\"true\"");
}
