#include "talend/step.h"

#include "talend/java.h"

void talend_declare(TalendStep *step, const char *name, TalendValue value)
{
    g_hash_table_insert(step->scope, (char *)name,
                        rt_pool_keep(step->pool, g_memdup2(&value, sizeof value), g_free));
}

void talend_declare_fields(TalendStep *step, const char *table, const TalendFlow *flow)
{
    for (guint i = 0; i < flow->fields->len; i++) {
        const TalendField *field = &g_array_index(flow->fields, TalendField, i);
        talend_declare(step, rt_pool_printf(step->pool, "%s.%s", table, field->name), field->value);
    }
}

TalendValue talend_lack(TalendStep *step, const char *name, TalendType type, const char *what)
{
    return talend_fault(step->mapping, step->flow.input, name, type,
                        talend_message(step->mapping, step->component,
                                       "%s: %s has no counterpart; write its sql", name, what));
}

TalendValue talend_assign(TalendStep *step, const char *name, TalendValue value, TalendType type)
{
    if (value.type == type)
        return value;
    if (type == TALEND_STRING)
        value = talend_text(step->pool, value);
    else if (value.type == TALEND_NULL || (value.type == TALEND_INTEGER && type == TALEND_REAL))
        value = TALEND_SQL(step->pool, type, "$0", value);
    return value.type == type && type != TALEND_OTHER
               ? value
               : talend_lack(step, name, type, "this change of type");
}

TalendValue talend_translate(TalendStep *step, const char *name, const char *java, TalendType type)
{
    const char *fault;
    TalendValue value = talend_java(step->mapping, step->flow.input, step->scope, java, &fault);
    return fault ? talend_lack(step, name, type, fault) : talend_assign(step, name, value, type);
}

TalendValue talend_keep(TalendStep *step, const char *name, TalendValue value)
{
    bool is_short = value.column || value.fixed || g_str_equal(value.sql, "NULL");
    return is_short || value.is_quotient || !strchr("scirmdb", (char)value.type)
               ? value
               : talend_compute(step->mapping, step->flow.input, name, value);
}

TalendValue talend_field_of(TalendStep *step, const TalendFlow *flow, const char *name)
{
    const TalendValue *value = talend_field(flow, name);
    if (value)
        return *value;
    return talend_fault(
        step->mapping, flow->input, name, TALEND_STRING,
        talend_message(
            step->mapping, step->component,
            "the rows from %s have no column %s, so Talend cannot run this either; mend it there",
            flow->input->source->name, name));
}

/* A join compares text, in which a day and its midnight differ. */
static TalendValue as_key(TalendStep *step, TalendValue value)
{
    return value.type == TALEND_DATE
               ? TALEND_SQL(step->pool, TALEND_STRING, "strftime('%Y-%m-%d %H:%M:%f', $0)", value)
               : value;
}

void talend_add_key(TalendStep *step, const TalendFlow *table, const char *name, TalendValue wanted)
{
    TalendMapping *mapping = step->mapping;
    TalendValue key = talend_column_of(mapping, table->input, name,
                                       as_key(step, talend_field_of(step, table, name)));
    g_ptr_array_add(table->input->keys, key.column);
    g_ptr_array_add(table->input->keys,
                    talend_column_of(mapping, step->flow.input, name, as_key(step, wanted)).column);
}

TalendValue talend_join(TalendStep *step, const TalendFlow *table)
{
    table->input->parent = step->flow.input;
    if (table->input->keys->len == 0) {
        talend_unsettled(step->mapping, step->component,
                         "the look-up %s has no key, which has no counterpart; give it on",
                         table->input->name);
        return talend_truth(true);
    }
    TalendValue matched =
        TALEND_SQL(step->pool, TALEND_BOOLEAN, "$0 IS NOT NULL",
                   talend_column_value(step->mapping, table->input->keys->pdata[0], TALEND_STRING));
    matched.rank = TALEND_COMPARISON;
    return matched;
}

void talend_remark_on_matches(TalendStep *step, const TalendFlow *table)
{
    talend_remark(
        step->mapping,
        "%s: a row is bad if it matches rows of %s that differ. Talend takes one of them.",
        step->component->name, table->input->name);
}

TalendValue talend_look_up(TalendStep *step, const TalendFlow *table, const char *name,
                           TalendValue value, bool may_miss)
{
    if (!strchr("scirmdb", (char)value.type))
        return value;
    value = talend_column_of(step->mapping, table->input, name, value);
    value.is_nullable |= may_miss;
    return value;
}

TalendValue talend_unless_unset(TalendStep *step, TalendValue value, const xmlNode *schema)
{
    bool is_primitive = rt_says(schema, "nullable", "false") && strchr("irb", (char)value.type);
    return is_primitive && value.is_nullable
               ? talend_coalesce(step->pool, value, talend_atom(value.type, "0"))
               : value;
}
