#include "talend/mapping.h"

#include "base/error.h"

static const char *printable(TalendMapping *mapping, const char *text)
{
    return rt_pool_keep(mapping->pool, rt_printable(text, strlen(text)), g_free);
}

const char *talend_message(TalendMapping *mapping, const TalendComponent *component,
                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return printable(mapping,
                     rt_pool_printf(mapping->pool, "%s:%ld: %s: %s", mapping->path,
                                    xmlGetLineNo(component->element), component->name, text));
}

void talend_add_unsettled(TalendMapping *mapping, const char *message)
{
    if (g_hash_table_add(mapping->said, (char *)message))
        g_ptr_array_add(mapping->unsettled, (char *)message);
}

void talend_remark(TalendMapping *mapping, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *remark = (char *)printable(mapping, text);
    if (g_hash_table_add(mapping->said, remark))
        g_ptr_array_add(mapping->remarks, remark);
}

void talend_remark_on_reals(TalendMapping *mapping)
{
    talend_remark(mapping, "A float or double is exact here, and is written out. Java's is binary, "
                           "and ten million is 1.0E7.");
}

void talend_set(xmlNode *element, const char *attribute, const char *value)
{
    if (value)
        xmlSetProp(element, BAD_CAST attribute, BAD_CAST value);
}

xmlNode *talend_add_element(xmlNode *parent, const char *name)
{
    return xmlAddChild(parent, xmlNewDocNode(parent->doc, NULL, BAD_CAST name, NULL));
}

const char *talend_identifier(TalendMapping *mapping, const char *text)
{
    g_autoptr(GString) name = g_string_new(*text ? "" : "_");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(name, g_unichar_isalnum(character) ? character : '_');
    }
    return rt_pool_copy(mapping->pool, name->str);
}

/* rowtree tells names apart as a header does, whatever their case. Each name that is taken keeps
 * the last number that was tried after it. */
static const char *take_name(TalendMapping *mapping, GHashTable *taken, const char *wish)
{
    const char *stem = talend_identifier(mapping, wish);
    char *folded_stem = rt_pool_keep(mapping->pool, g_utf8_casefold(stem, -1), g_free);
    for (guint number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, folded_stem)) + 1;; number++) {
        const char *suffix = number > 1 ? rt_pool_printf(mapping->pool, "_%u", number) : "";
        char *folded = (char *)rt_pool_printf(mapping->pool, "%s%s", folded_stem, suffix);
        if (g_hash_table_contains(taken, folded))
            continue;
        g_hash_table_insert(taken, folded, GUINT_TO_POINTER(1));
        g_hash_table_insert(taken, folded_stem, GUINT_TO_POINTER(number));
        return rt_pool_printf(mapping->pool, "%s%s", stem, suffix);
    }
}

const char *talend_name(TalendMapping *mapping, TalendColumn *column)
{
    if (!column->name) {
        g_autofree char *folded = g_utf8_casefold(column->wish, -1);
        bool gives_way = !column->sql && g_hash_table_contains(column->input->names, folded);
        column->name = take_name(
            mapping, column->input->names,
            rt_pool_printf(mapping->pool, "%s%s", column->wish, gives_way ? "_read" : ""));
    }
    column->is_used = true;
    return column->name;
}

TalendInput *talend_add_input(TalendMapping *mapping, TalendComponent *source, const char *name)
{
    TalendInput *input = rt_pool_make(mapping->pool, TalendInput);
    *input = (TalendInput){
        .name = talend_identifier(mapping, name),
        .element = talend_add_element(xmlDocGetRootElement(mapping->document), "input"),
        .names = rt_pool_table(mapping->pool),
        .where = talend_truth(true),
        .keys = rt_pool_list(mapping->pool),
        .source = source,
    };
    xmlAddPrevSibling(mapping->output, input->element);
    talend_set(input->element, "name", input->name);
    take_name(mapping, input->names, "_input");
    g_ptr_array_add(mapping->inputs, input);
    return input;
}

void talend_filter(TalendMapping *mapping, TalendInput *input, TalendValue condition)
{
    input->where = talend_and(mapping->pool, input->where, condition);
    if (condition.is_nullable)
        talend_remark(mapping,
                      "A condition that compares a null leaves the row out. Java fails there.");
    if (input->where.type == TALEND_OTHER)
        talend_unsettled(mapping, input->source,
                         "the conditions on its rows are too long; write where");
}

void talend_bind_prefix(TalendInput *input, const char *prefix, const char *uri)
{
    xmlNode *element = talend_add_element(input->element, "namespace");
    if (element != input->element->children)
        xmlAddPrevSibling(input->element->children, element);
    talend_set(element, "prefix", talend_is_default_prefix(prefix) ? NULL : prefix);
    talend_set(element, "uri", uri);
}

bool talend_is_default_prefix(const char *prefix)
{
    return !*prefix || g_str_equal(prefix, "(default)");
}

TalendFlow talend_new_flow(TalendMapping *mapping, TalendInput *input)
{
    return (TalendFlow){input, rt_pool_array(mapping->pool, sizeof(TalendField)),
                        rt_pool_array(mapping->pool, sizeof(TalendSortKey))};
}

void talend_add_field(TalendFlow *flow, const char *name, TalendValue value)
{
    TalendField field = {name, value};
    g_array_append_val(flow->fields, field);
}

const TalendValue *talend_field(const TalendFlow *flow, const char *name)
{
    for (guint i = 0; i < flow->fields->len; i++)
        if (g_str_equal(g_array_index(flow->fields, TalendField, i).name, name))
            return &g_array_index(flow->fields, TalendField, i).value;
    return NULL;
}

TalendValue talend_column_value(TalendMapping *mapping, TalendColumn *column, TalendType type)
{
    TalendValue value = talend_atom(
        type, rt_pool_printf(mapping->pool, TALEND_COLUMN "%u" TALEND_END, column->index));
    value.column = column;
    return value;
}

TalendValue talend_read_column(TalendMapping *mapping, TalendInput *input, const char *wish,
                               TalendType type, bool is_nullable)
{
    TalendColumn *column = rt_pool_make(mapping->pool, TalendColumn);
    *column = (TalendColumn){mapping->columns->len, input, wish,
                             .element = talend_add_element(input->element, "column")};
    talend_set(column->element, "name", ""); /* so that it stands first */
    g_ptr_array_add(mapping->columns, column);
    TalendValue value = talend_column_value(mapping, column, type);
    value.is_nullable = is_nullable;
    return value;
}

TalendValue talend_compute(TalendMapping *mapping, TalendInput *input, const char *wish,
                           TalendValue value)
{
    if (value.type == TALEND_OTHER || value.is_quotient)
        return talend_fault(mapping, input, wish, value.type,
                            talend_message(mapping, input->source, "%s: %s", wish,
                                           value.is_quotient
                                               ? "the digits of a quotient depend on Java's binary "
                                                 "numbers; write its sql, with round()"
                                               : "this value has no counterpart; write its sql"));
    TalendValue stored = talend_read_column(mapping, input, wish, value.type, value.is_nullable);
    stored.column->sql = value.sql;
    talend_set(stored.column->element, "sql", "");
    talend_set(stored.column->element, "type",
               value.type == TALEND_INTEGER   ? "integer"
               : talend_is_number(value.type) ? "decimal"
               : value.type == TALEND_DATE    ? "datetime"
               : value.type == TALEND_BOOLEAN ? "boolean"
                                              : NULL);
    return stored;
}

TalendValue talend_column_of(TalendMapping *mapping, TalendInput *input, const char *wish,
                             TalendValue value)
{
    bool is_one = value.column && value.column->input == input;
    return is_one ? value : talend_compute(mapping, input, wish, value);
}

TalendValue talend_fault(TalendMapping *mapping, TalendInput *input, const char *wish,
                         TalendType type, const char *message)
{
    /* No such function exists, so the job does not load while it stands there. */
    TalendValue value = talend_compute(
        mapping, input, wish, talend_atom(type == TALEND_OTHER ? TALEND_STRING : type, "TODO()"));
    value.column->fault = message;
    return value;
}
