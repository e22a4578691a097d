/* <input><column>. */
#include "job/column_names.h"
#include "job/reading.h"
#include "job/record_layout.h"
#include "job/sql.h"

static const char *normal_form(RtLoader *loader, const xmlNode *element, const char *attribute)
{
    return rt_pool_keep(loader->pool,
                        g_utf8_normalize(rt_peek(element, attribute), -1, G_NORMALIZE_NFC), g_free);
}

static void load_map(RtLoader *loader, const xmlNode *element, RtRules *rules)
{
    RT_FOR_CHILDREN (entry, element, "map") {
        const char *from = normal_form(loader, entry, "from");
        if (!rules->map)
            rules->map = rt_pool_table(loader->pool);
        if (!g_hash_table_insert(rules->map, (char *)from,
                                 (char *)normal_form(loader, entry, "to")))
            rt_load_fail(loader, rt_line(entry), "%s is mapped twice; keep one <map>",
                         rt_load_quote(loader, from));
    }
    rt_allow(loader, element, rules->map, "unmapped", "to a column with <map> entries");
    rules->keep_unmapped = rt_says(element, "unmapped", "keep");
}

static void load_number_rules(RtLoader *loader, const xmlNode *element, RtRules *rules)
{
    bool is_integer = rules->type == RT_TYPE_INTEGER;
    bool is_decimal = rules->type == RT_TYPE_DECIMAL;
    rt_allow(loader, element, is_integer || is_decimal, "decimal thousands scale round sign",
             "with type=\"decimal\" or type=\"integer\"");
    rt_allow(loader, element, is_decimal, "implied-scale", "with type=\"decimal\"");
    rt_allow(loader, element, is_decimal || rt_says(element, "scale", "0"), "scale",
             "with type=\"decimal\"");
    rt_allow(loader, element, is_integer || rt_peek(element, "scale"), "round", "with a scale");

    /* Whole numbers such as 1.234 need no decimal mark, so its default steps aside. */
    if (is_integer && rt_says(element, "thousands", "."))
        rules->decimal = ",";
    rt_get_marks(loader, element, &rules->decimal, &rules->thousands);
    if (rt_peek(element, "scale"))
        rules->scale = (int)rt_get_number(loader, element, "scale", 0, RT_MOST_DIGITS);
    rules->round = rt_get_choice(element, "round", "never half-up half-even", RT_ROUND_NEVER);
    rules->implied_scale = rt_get_number(loader, element, "implied-scale", 0, RT_MOST_DIGITS);
    rules->overpunch = rt_says(element, "sign", "overpunch");
}

/* A date that lacks a part would have to be guessed at, and so would a zone's abbreviation. */
static const char *fault_of_date_format(const char *format)
{
    g_autoptr(GString) codes = g_string_new("");
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%')) {
        if (!at[1] || !strchr("%aAbBcCdDefFhHIjmMnprRsStTuUwWxXyYz", at[1]))
            return "has a code that cannot be read; use those of strptime, with %z for a zone";
        g_string_append_c(codes, at[1]);
    }
    bool has_day = (strpbrk(codes->str, "de") && strpbrk(codes->str, "mbBh")) ||
                   (strpbrk(codes->str, "UW") && strpbrk(codes->str, "aAuw")) ||
                   strchr(codes->str, 'j');
    if (!strpbrk(codes->str, "cDFsx") && !(has_day && strpbrk(codes->str, "yY")))
        return "does not give day, month and year; write one such as %d.%m.%Y";
    if (strchr(codes->str, 'I') && !strchr(codes->str, 'p'))
        return "has a 12-hour clock with no %p; add that, or use %H";
    if (strchr(codes->str, 'p') && !strchr(codes->str, 'I'))
        return "has %p with no 12-hour clock; use %I for the hour";
    for (const char *code = codes->str; *code; code++)
        if (!strchr("%nt", *code) && strchr(code + 1, *code))
            return "has a code twice, and one would be ignored; %m is the month, and %M the minute";
    return NULL;
}

static void load_date_rules(RtLoader *loader, const xmlNode *element, RtRules *rules)
{
    rt_allow(loader, element, rules->type == RT_TYPE_DATE || rules->type == RT_TYPE_DATETIME,
             "date-format write-format", "with type=\"date\" or type=\"datetime\"");
    rules->date_format = rt_get_text(loader, element, "date-format", NULL);
    rules->write_format = rt_get_text(loader, element, "write-format", NULL);
    const char *fault = rules->date_format ? fault_of_date_format(rules->date_format) : NULL;
    if (fault)
        rt_load_fail(loader, rt_line(element), "date-format %s %s",
                     rt_load_quote(loader, rules->date_format), fault);
    if (rules->write_format && !strchr(rules->write_format, '%'))
        rt_load_fail(loader, rt_line(element),
                     "write-format %s has no %% codes; write one such as %%d.%%m.%%Y",
                     rt_load_quote(loader, rules->write_format));
}

void rt_load_rules(RtLoader *loader, const xmlNode *element, RtType usual, RtRules *rules)
{
    bool implies_number = rt_peek(element, "implied-scale") || rt_peek(element, "sign");
    rules->type = rt_get_choice(element, "type", "text date datetime decimal integer boolean",
                                implies_number ? RT_TYPE_DECIMAL : (int)usual);
    load_date_rules(loader, element, rules);
    load_number_rules(loader, element, rules);
    rt_load_spellings(loader, element, rules);

    rules->required = rt_get_flag(element, "required", false);
    rules->fallback = rt_get_text(loader, element, "default", NULL);
    rules->max_length = rt_get_number(loader, element, "max-length", 0, RT_MOST_ROW_BYTES);
    rules->too_long = rt_get_choice(element, "too-long", "error keep-left", RT_TOO_LONG_ERROR);
    rt_allow(loader, element, rules->max_length > 0, "too-long", "with max-length");
    rt_allow(loader, element, rules->type == RT_TYPE_TEXT || rules->too_long == RT_TOO_LONG_ERROR,
             "too-long", "to text, since a cut number or date is a wrong one");
    load_map(loader, element, rules);
}

/* `cell` is what is read for the column, or NULL. */
static void load_place(RtLoader *loader, const xmlNode *element, RtColumn *column, RtColumn *cell,
                       GHashTable *namespaces)
{
    bool writes_xml = loader->job->output.format->has_paths;
    bool writes_paths = writes_xml && !loader->template;
    bool reads_path = column->input->format->has_paths && cell;
    rt_allow(loader, element, writes_paths || reads_path, "path key",
             "where XML is read, or written without a template");
    column->path = reads_path && !writes_paths ? rt_get_read_path(loader, element, namespaces)
                                               : rt_get_path(loader, element, namespaces);
    if (reads_path && !column->path)
        rt_load_fail(loader, column->line, "column %s has no path; say where in the XML it is read",
                     rt_load_quote(loader, column->name));
    if (column->path && column->path->steps->len == 0)
        rt_load_fail(loader, column->line,
                     "path \"/\" names no node; write one such as /orders/order/@id");
    column->key = rt_get_flag(element, "key", false);
    rt_allow(loader, element, column->path || !column->key, "key", "to a column with a path");
    if (reads_path) {
        cell->path = column->path;
        cell->key = column->key;
    }
    column->trigger = rt_get_flag(element, "trigger", false);
    rt_allow(loader, element, !column->input->parent, "trigger", "to the first input's columns");

    bool is_written = loader->template || (writes_paths && column->path);
    bool is_attribute = column->path && column->path->attribute.name;
    rt_allow(loader, element, is_written, reads_path ? "empty null" : "as empty null",
             "to a column that is written as XML");
    column->as = rt_get_choice(element, "as", "text xml cdata", RT_AS_TEXT);
    column->empty = rt_get_choice(element, "empty", "omit keep", column->empty);
    column->null = rt_get_choice(element, "null", "omit keep nil", column->null);
    rt_allow(loader, element, !(writes_paths && is_attribute && column->null == RT_BLANK_NIL),
             "null", "to an element, not to an attribute");
}

static void load_layout(RtLoader *loader, const xmlNode *element, RtColumn *column)
{
    bool is_fixed = column->input->format->has_sizes && column->source == RT_SOURCE_READ;
    rt_allow(loader, element, is_fixed, "size pad align",
             "to a column that is read from format=\"fixed\"");
    if (!is_fixed || column->field)
        return;
    const xmlNode *input = element->parent;
    if (rt_is_element(input, "record"))
        input = input->parent;
    column->layout = rt_get_layout(loader, element, rt_get_layout(loader, input, column->layout));
    if (column->layout.size > 0)
        rt_check_zero_padding(loader, element, &column->layout, column->rules.type);
    /* With no size of its own, a column reads the field of the earlier one with its name. */
    if (rt_first_mention(loader, element->parent, column->name) && column->layout.size == 0)
        rt_load_fail(loader, column->line, "column %s has no size; give its width as size=\"…\"",
                     rt_load_quote(loader, column->name));
}

/* A wrong constant or default is the job's fault, not that of the first row to need it. */
static void check_own_value(RtLoader *loader, const RtColumn *column)
{
    if (rt_load_failed(loader) || (!column->constant && !column->rules.fallback))
        return;
    RtCell cell = rt_cell_of(column->constant ? column->constant : "");
    g_autoptr(GString) buffer = g_string_new("");
    g_autoptr(GError) error = NULL;
    if (!rt_typed_value(&column->rules, &cell, buffer, &error))
        rt_load_fail(loader, column->line, "the %s of column %s: %s",
                     column->constant ? "value" : "default", rt_load_quote(loader, column->name),
                     error->message);
}

static RtSource source_of(const xmlNode *element)
{
    if (rt_peek(element, "value"))
        return RT_SOURCE_CONSTANT;
    if (rt_peek(element, "sql"))
        return RT_SOURCE_SQL;
    return rt_says(element, "name", RT_INPUT_COLUMN) ? RT_SOURCE_FILE_NAME : RT_SOURCE_READ;
}

RtColumn *rt_load_column(RtLoader *loader, RtInput *input, const xmlNode *element,
                         GHashTable *namespaces)
{
    if (rt_load_failed(loader))
        return NULL;
    const char *name = rt_peek(element, "name");
    RtColumn *column = rt_add_column(loader, input, name, source_of(element), rt_line(element));
    if (!column)
        return NULL;
    bool is_read = column->source == RT_SOURCE_READ;
    if (is_read && input->format->own_columns && !rt_format_has_column(input->format, name))
        rt_refuse_column(loader, input, name, column->line);
    column->rules.is_computed = column->source == RT_SOURCE_SQL;
    rt_allow(loader, element, is_read && rt_is_element(element->parent, "record"), "equals",
             "to a column that is read in a <record>");

    column->constant = rt_get_text(loader, element, "value", NULL);
    rt_allow(loader, element, !column->constant, "sql", "to a column with no value");
    rt_load_rules(loader, element, rt_load_field_type(loader, element, column), &column->rules);
    if (column->source == RT_SOURCE_SQL)
        column->sql = rt_load_sql(loader, "sql", rt_peek(element, "sql"), false, column->line);
    if (column->sql)
        column->sql->divides_exactly = column->rules.type == RT_TYPE_DECIMAL;
    load_place(loader, element, column, rt_load_cell_source(loader, input, column, element),
               namespaces);
    load_layout(loader, element, column);
    rt_load_storage(loader, element, column);
    check_own_value(loader, column);
    if (column->rules.write_format)
        rt_add_formatted_column(loader, column);
    rt_declare_column(loader, column);
    g_ptr_array_add(loader->declared, column);
    return rt_load_failed(loader) ? NULL : column;
}
