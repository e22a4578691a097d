#include "plan/aggregates.h"

#include "job/sql.h"
#include "plan/total_names.h"

bool rt_build_need_within(RtBuilder *builder, const RtScope *scope, const RtInput *input,
                          const char *what, unsigned line)
{
    return rt_input_is_within(input, scope->input) ||
           rt_load_fail(builder->loader, line,
                        "%s cannot go over the rows of %s here, where the rows are those of %s; "
                        "move it outside that %sfrom",
                        what, input->info.name, scope->input->info.name,
                        builder->loader->job->output.lines ? "" : "rt:");
}

/* A copybook's field gets its column only when the job first names it. */
static bool is_in_rows(const RtColumn *column)
{
    const GPtrArray *kinds = column->input->record_types;
    for (guint i = 0; column->field && i < kinds->len; i++) {
        const RtRecordType *kind = kinds->pdata[i];
        if (kind->is_row && !rt_item_is_displaced(column->field->item, kind->item))
            return true;
    }
    return false;
}

/* A trailer's column often has the name of the one that it adds up, so the rows' come first. */
const RtColumn *rt_find_aggregated(RtBuilder *builder, const RtInput *input, const char *name,
                                   RtFind how, unsigned line)
{
    for (guint i = 0; !builder->document && i < input->record_types->len; i++) {
        const RtRecordType *kind = input->record_types->pdata[i];
        for (guint j = 0; kind->is_row && j < kind->columns->len; j++)
            if (g_str_equal(((const RtColumn *)kind->columns->pdata[j])->name, name))
                return kind->columns->pdata[j];
    }
    const RtColumn *column = rt_find_column(builder->loader, input, name, how, line);
    if (column && !builder->document && column->source == RT_SOURCE_READ && !is_in_rows(column))
        rt_load_fail(builder->loader, line,
                     "no row has a column %s; name one that a <record row=\"true\"> reads",
                     rt_load_quote(builder->loader, name));
    return column;
}

const RtInput *rt_find_counted(RtLoader *loader, const char *name, unsigned line)
{
    const RtInput *input = rt_find_input(loader, name, strlen(name));
    if (!input)
        rt_load_fail(loader, line, "%s names no input; write count(INPUT.*)",
                     rt_load_quote(loader, name));
    return input;
}

void rt_refuse_inner_total(RtLoader *loader, const char *name, unsigned line)
{
    rt_load_fail(loader, line,
                 "%s is a total, and an aggregate goes over rows; to go over groups, write a "
                 "<total> with per=\"COLUMN\"",
                 rt_load_quote(loader, name));
}

static void type_result(RtColumn *result, const RtTotal *total)
{
    const RtColumn *argument = total->function >= RT_SUM ? total->column : NULL;
    result->is_total = true;
    result->empty = result->null = RT_BLANK_OMIT;
    result->is_packed = argument && (argument->is_packed || total->function == RT_AVERAGE);
    result->rules.type =
        argument && argument->rules.type == RT_TYPE_DECIMAL ? RT_TYPE_DECIMAL : RT_TYPE_INTEGER;
    if (argument && total->function >= RT_MIN) {
        result->rules.type = argument->rules.type;
        result->rules.write_format = argument->rules.write_format;
    }
}

static const char *name_of(RtLoader *loader, const RtScope *scope, const RtTotal *total)
{
    bool is_below = total->input != scope->input;
    const char *argument = total->column ? total->column->name : is_below ? "*" : "";
    return rt_pool_printf(loader->scratch, "%s(%s%s%s)", rt_total_function_name(total->function),
                          is_below ? total->input->info.name : "", is_below ? "." : "", argument);
}

const RtColumn *rt_build_aggregate(RtBuilder *builder, RtScope *scope, RtTotal total, unsigned line)
{
    RtLoader *loader = builder->loader;
    if (rt_load_failed(loader) ||
        !rt_build_need_within(builder, scope, total.input, "a total", line))
        return NULL;
    const char *key =
        rt_pool_printf(loader->scratch, "%p %d %zu %p %p", (void *)scope, total.function,
                       total.input->index, (const void *)total.groups, (const void *)total.column);
    if (g_hash_table_contains(builder->made, key))
        return g_hash_table_lookup(builder->made, key);
    RtColumn *result = rt_add_internal_column(loader, scope->input, name_of(loader, scope, &total),
                                              RT_SOURCE_AGGREGATE, NULL, line);
    if (!result)
        return NULL;
    type_result(result, &total);
    if (total.column && (total.function == RT_SUM || total.function == RT_AVERAGE))
        rt_mark_summed(loader, loader->job->columns->pdata[total.column->index], line);
    if (result->rules.write_format) {
        rt_add_formatted_column(loader, result);
        g_ptr_array_add(scope->formulas, (RtColumn *)result->shown);
    }
    total.result = result;
    g_array_append_val(scope->totals, total);
    g_hash_table_insert(builder->made, (char *)key, result);
    return result;
}

const RtColumn *rt_build_placeholder_total(RtBuilder *builder, RtScope *scope, const RtToken *token,
                                           unsigned line)
{
    RtLoader *loader = builder->loader;
    RtTotal total = {.function = token->function, .input = scope->input};
    if (token->function == RT_COUNT_DISTINCT && g_str_has_suffix(token->text, ".*")) {
        total.function = RT_COUNT_ROWS;
        total.input = rt_find_counted(
            loader, rt_pool_slice(loader->scratch, token->text, strlen(token->text) - strlen(".*")),
            line);
    } else if (token->text) {
        if (rt_total_named(loader, token->text))
            rt_refuse_inner_total(loader, token->text, line);
        total.column = rt_find_aggregated(builder, scope->input, token->text, RT_FIND_OWN, line);
        total.input = total.column ? total.column->input : NULL;
    }
    return total.input ? rt_build_aggregate(builder, scope, total, line) : NULL;
}

bool rt_is_key_of(RtLoader *loader, const RtScope *scope, const RtColumn *column)
{
    return g_ptr_array_find(scope->keys, rt_reach(loader, scope->input, column), NULL);
}

static bool has_same_groups(RtLoader *loader, const RtScope *scope, const RtInput *input,
                            const GPtrArray *keys)
{
    if (scope->input != input || scope->condition.column || scope->keys->len != keys->len ||
        !(scope->is_hidden || loader->job->groups_anywhere))
        return false;
    for (guint i = 0; i < keys->len; i++)
        if (!rt_is_key_of(loader, scope, keys->pdata[i]))
            return false;
    return true;
}

RtScope *rt_build_groups(RtBuilder *builder, RtScope *parent, const char *per, unsigned line)
{
    RtLoader *loader = builder->loader;
    if (!builder->document)
        rt_load_fail(loader, line, "a total that serves equals cannot have per; remove it");
    GPtrArray *keys = rt_pool_list(loader->scratch);
    const RtInput *input = parent->input;
    for (const char *const *name = rt_load_list(loader, "per", per, line); *name; name++) {
        if (rt_total_named(loader, *name))
            rt_load_fail(loader, line, "per takes columns, and %s is a total",
                         rt_load_quote(loader, *name));
        RtColumn *key = rt_find_column(loader, parent->input, *name, RT_FIND_OUTWARDS, line);
        if (!key)
            return NULL;
        const RtInput *own = key->input;
        while (own->info.is_table && own != parent->input)
            own = own->parent;
        input = rt_input_is_within(own, input) ? own : input;
        if (!g_ptr_array_find(keys, key, NULL))
            g_ptr_array_add(keys, key);
    }
    for (guint i = 0; i < parent->children->len; i++)
        if (has_same_groups(loader, parent->children->pdata[i], input, keys))
            return parent->children->pdata[i];
    RtScope *groups = rt_build_scope(builder, parent, NULL, input);
    groups->element = rt_pool_copy(loader->pool, per);
    for (guint i = 0; i < keys->len; i++)
        rt_build_key(builder, groups, keys->pdata[i]);
    return groups;
}
