#include "talend/output.h"

#include "talend/context.h"
#include "talend/dates.h"
#include "talend/sources.h"

TalendValue talend_incoming_value(TalendTarget *target, const char *name)
{
    const TalendValue *value = talend_field(&target->flow, name);
    if (value)
        return *value;
    return talend_fault(target->mapping, target->flow.input, name, TALEND_STRING,
                        talend_message(target->mapping, target->component,
                                       "its link has no column %s; write its sql", name));
}

TalendColumn *talend_output_column(TalendTarget *target, const char *name, TalendValue value,
                                   const xmlNode *schema)
{
    TalendMapping *mapping = target->mapping;
    const char *codes = NULL, *scale = talend_attribute(schema, "precision");
    if (value.type == TALEND_STRING && talend_is_written_password(name, value.fixed))
        value = talend_fault(mapping, target->flow.input, name, TALEND_STRING,
                             talend_message(mapping, target->component,
                                            "%s may be a password; make it a parameter", name));
    if (value.type == TALEND_DATE) {
        const char *pattern = talend_date_pattern(mapping, target->component, schema);
        codes = pattern ? talend_date_codes(mapping->pool, pattern, false) : NULL;
        if (pattern && !codes)
            value = talend_format_date(mapping->pool, pattern, value);
    } else if (value.type == TALEND_REAL) { /* the fewest decimals, and at least one */
        value = TALEND_SQL(mapping->pool, TALEND_REAL, "$0 * 1.0", value);
    } else if (!strchr("scimb0", (char)value.type)) {
        value = talend_atom(TALEND_OTHER, "");
    }
    bool has_scale = value.type == TALEND_BIG && g_ascii_isdigit(*scale);
    TalendColumn *column = value.column;
    if (!column || column->name || column->input != target->flow.input || has_scale ||
        !g_str_equal(column->wish, name))
        column = talend_compute(mapping, target->flow.input, name, value).column;
    talend_name(mapping, column);
    talend_set(column->element, "write-format", codes);
    talend_set(column->element, "scale", has_scale ? scale : NULL);
    talend_set(column->element, "round", has_scale ? "half-up" : NULL);
    return column;
}

const char *talend_order(TalendTarget *target, guint first, guint end)
{
    TalendMapping *mapping = target->mapping;
    g_autoptr(GString) order = g_string_new("");
    for (guint i = first; i < end; i++) {
        const TalendSortKey *key = &g_array_index(target->flow.order, TalendSortKey, i);
        TalendValue value = talend_column_of(mapping, target->flow.input, "sort_key", key->value);
        g_string_append(order, i > first ? ", " : "");
        if (key->descends && (value.is_nullable || value.type == TALEND_STRING)) {
            /* No value comes first here even then, and last in Talend. */
            TalendValue lacks =
                TALEND_SQL(mapping->pool, TALEND_INTEGER, "coalesce($0 || '', '') = ''", value);
            lacks = talend_compute(mapping, target->flow.input, "sorts_last", lacks);
            g_string_append_printf(order, "%s, ", talend_name(mapping, lacks.column));
        }
        g_string_append_printf(order, "%s%s", talend_name(mapping, value.column),
                               key->descends ? " desc" : "");
    }
    return order->len > 0 ? rt_pool_copy(mapping->pool, order->str) : NULL;
}
