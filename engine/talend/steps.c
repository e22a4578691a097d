#include "talend/steps.h"

#include "talend/mapper.h"
#include "talend/sources.h"

enum { MOST_LINKS = 200 };

bool talend_is_step(const TalendComponent *component)
{
    static const char *const kinds[] = {"tFilterRow", "tJoin",   "tMap", "tReplicate",
                                        "tSortRow",   "tXMLMap", NULL};
    return g_strv_contains(kinds, component->kind);
}

/* tFilterRow */

static const char *fill_in(RtPool *pool, const char *form, const char *source, const char *mark,
                           const char *target)
{
    g_autoptr(GString) java = g_string_new(form);
    g_string_replace(java, "$operator", mark, 0);
    g_string_replace(java, "$source", source, 0);
    if (java->len * strlen(target) < RT_MOST_JOB_BYTES)
        g_string_replace(java, "$target", target, 0);
    return rt_pool_copy(pool, java->str);
}

/* A row of the table of conditions. `reason` is what Talend says of a row that fails it. */
static TalendValue simple_condition(TalendStep *step, GHashTable *row, const char **reason)
{
    RtPool *pool = step->pool;
    const char *name = talend_cell(row, "INPUT_COLUMN"), *mark = talend_cell(row, "OPERATOR");
    const char *form = talend_cell(row, "FUNCTION"), *target = talend_cell(row, "RVALUE");
    TalendValue column = talend_field_of(step, &step->flow, name);
    bool is_primitive = !column.is_nullable && strchr("cirb", (char)column.type);
    bool takes_number = !*form && talend_is_number(column.type);
    if (!*form)
        form = is_primitive || g_str_equal(target, "null")
                   ? "$source$operator$target"
                   : "$source == null? false :$source.compareTo($target) $operator 0";
    *reason = fill_in(pool, strchr(form, ':') ? strchr(form, ':') + 1 : form, name, mark, target);
    if (takes_number && g_regex_match_simple("^\"[-0-9.]+\"$", target, 0, 0))
        target = rt_pool_slice(pool, target + 1, strlen(target) - 2);
    const char *source = rt_pool_printf(pool, "input_row.%s", name);
    return talend_translate(step, "condition", fill_in(pool, form, source, mark, target),
                            TALEND_BOOLEAN);
}

static TalendFlow filter_rows(TalendStep *step)
{
    RtPool *pool = step->pool;
    bool needs_one = g_str_equal(talend_option(step->component, "LOGICAL_OP"), "||");
    GPtrArray *rows = talend_table(pool, step->component, "CONDITIONS");
    guint count = rows->len + talend_is_on(step->component, "USE_ADVANCED");
    talend_declare_fields(step, "input_row", &step->flow);

    TalendValue passes = talend_truth(!needs_one), reasons = talend_string(pool, "");
    for (guint i = 0; i < count && passes.type == TALEND_BOOLEAN; i++) {
        const char *reason = "advanced condition";
        TalendValue holds =
            i < rows->len
                ? simple_condition(step, rows->pdata[i], &reason)
                : talend_translate(step, "condition",
                                   talend_option(step->component, "ADVANCED_COND"), TALEND_BOOLEAN);
        passes = (needs_one ? talend_or : talend_and)(pool, passes, holds);
        TalendValue text =
            talend_string(pool, rt_pool_printf(pool, "%s%s failed", count > 1 ? "|" : "", reason));
        if (count > 1)
            text = TALEND_SQL(pool, TALEND_STRING, "iif($0, '', $1)", holds, text);
        text.is_nullable = false;
        reasons = talend_concatenate(pool, reasons, text);
    }
    bool wants_rejects = g_str_equal(step->link->connector, "REJECT");
    talend_filter(step->mapping, step->flow.input,
                  wants_rejects ? talend_not(pool, passes) : passes);
    if (wants_rejects)
        talend_add_field(&step->flow, "errorMessage",
                         count > 1 ? TALEND_SQL(pool, TALEND_STRING, "substr($0, 2)", reasons)
                                   : reasons);
    return step->flow;
}

/* tSortRow */

static TalendFlow sort_rows(TalendStep *step)
{
    GPtrArray *criteria = talend_table(step->pool, step->component, "CRITERIA");
    for (guint i = 0; i < criteria->len; i++) {
        const char *name = talend_cell(criteria->pdata[i], "COLNAME");
        TalendSortKey key = {talend_field_of(step, &step->flow, name),
                             g_str_equal(talend_cell(criteria->pdata[i], "ORDER"), "desc")};
        if (g_str_equal(talend_cell(criteria->pdata[i], "SORT"), "alpha"))
            key.value = talend_assign(step, name, key.value, TALEND_STRING);
        else if (!strchr("irmdb", (char)key.value.type))
            key.value = talend_lack(step, name, TALEND_INTEGER, "this order of its type");
        g_array_insert_val(step->flow.order, i, key); /* an earlier sort decides the ties */
    }
    return step->flow;
}

/* tJoin */

/* Columns pass by their places in the two schemas, unless they are taken from the look-up. */
static TalendFlow join_rows(TalendStep *step)
{
    TalendComponent *component = step->component;
    const TalendLink *link = talend_incoming(component, true);
    bool is_inner = talend_is_on(component, "USE_INNER_JOIN");
    bool wants_rejects = g_str_equal(step->link->connector, "REJECT");
    GHashTable *taken = rt_pool_table(step->pool);
    TalendFlow table = {0};
    if (link) {
        table = talend_follow(step->mapping, link);
        GPtrArray *rows = talend_table(step->pool, component, "JOIN_KEY");
        for (guint i = 0; i < rows->len; i++)
            talend_add_key(
                step, &table, talend_cell(rows->pdata[i], "LOOKUP_COLUMN"),
                talend_field_of(step, &step->flow, talend_cell(rows->pdata[i], "INPUT_COLUMN")));
        TalendValue matched = talend_join(step, &table);
        TalendValue passes = is_inner ? matched : talend_truth(true);
        talend_filter(step->mapping, step->flow.input,
                      wants_rejects ? talend_not(step->pool, passes) : passes);
        talend_remark_on_matches(step, &table);
        rows = talend_table(step->pool, component, "LOOKUP_COLS");
        for (guint i = 0; talend_is_on(component, "USE_LOOKUP_COLS") && i < rows->len; i++)
            g_hash_table_insert(taken, (char *)talend_cell(rows->pdata[i], "OUTPUT_COLUMN"),
                                (char *)talend_cell(rows->pdata[i], "LOOKUP_COLUMN"));
    }
    TalendFlow out = talend_new_flow(step->mapping, step->flow.input);
    out.order = step->flow.order;
    const xmlNode *schema = talend_schema(component, step->link->schema);
    TALEND_FOR (column, schema, "column") {
        const char *name = talend_attribute(column, "name"),
                   *from = g_hash_table_lookup(taken, name);
        TalendValue value = talend_atom(TALEND_NULL, "NULL");
        if (from && table.input && !wants_rejects)
            value =
                talend_look_up(step, &table, from, talend_field_of(step, &table, from), !is_inner);
        else if (!from && out.fields->len < step->flow.fields->len)
            value = g_array_index(step->flow.fields, TalendField, out.fields->len).value;
        value = talend_assign(step, name, value, talend_type(talend_attribute(column, "type")));
        talend_add_field(&out, name, talend_unless_unset(step, value, column));
    }
    return out;
}

/* What a component that has no counterpart adds to its rows is left to write. */
static TalendFlow pass_over(TalendStep *step)
{
    const xmlNode *schema = talend_schema(step->component, step->link->schema);
    TALEND_FOR (column, schema, "column") {
        const char *name = talend_attribute(column, "name");
        if (!talend_field(&step->flow, name))
            talend_add_field(&step->flow, name,
                             talend_lack(step, name, talend_type(talend_attribute(column, "type")),
                                         "this column"));
    }
    return step->flow;
}

TalendFlow talend_follow(TalendMapping *mapping, const TalendLink *link)
{
    TalendComponent *component = link->source;
    const TalendLink *incoming = talend_incoming(component, false);
    component->is_imported = true;
    if (++mapping->steps > MOST_LINKS) {
        talend_unsettled(mapping, &mapping->item->job,
                         "its links go in a ring, or are more than %d; split it", MOST_LINKS);
        return talend_new_flow(mapping, talend_add_input(mapping, component, link->name));
    }
    if (!incoming && talend_is_step(component))
        talend_unsettled(mapping, component, "no rows lead to it; give the job an input");
    if (!incoming || talend_is_source(component))
        return talend_read_source(mapping, link);

    TalendStep step = {mapping,
                       mapping->pool,
                       component,
                       link,
                       talend_follow(mapping, incoming),
                       rt_pool_table(mapping->pool),
                       talend_follow};
    talend_declare_fields(&step, incoming->name, &step.flow);
    return talend_is_a(component, "tFilterRow")   ? filter_rows(&step)
           : talend_is_a(component, "tSortRow")   ? sort_rows(&step)
           : talend_is_a(component, "tJoin")      ? join_rows(&step)
           : talend_is_a(component, "tReplicate") ? step.flow
           : talend_is_step(component)            ? talend_map_rows(&step)
                                                  : pass_over(&step);
}
