#include "job/reading.h"

#include "base/xml.h"
#include "expr/functions.h"
#include "job/column_names.h"
#include "job/path.h"

enum { MOST_LAST_LINES = 10000, LONGEST_SEPARATOR = 8 };

static const GRegex *get_pattern(RtLoader *loader, const xmlNode *element, const char *attribute)
{
    const char *text = rt_peek(element, attribute);
    g_autoptr(GError) fault = NULL;
    GRegex *pattern = text ? rt_compile_pattern(rt_cell_of(text), RT_ERROR_JOB, &fault) : NULL;
    if (fault)
        rt_load_fail(loader, rt_line(element), "%s: %s; correct the pattern", attribute,
                     fault->message);
    if (!pattern)
        return NULL;
    /* As in "^Total|": one stray character would leave out every row. */
    if (g_regex_match(pattern, "", 0, NULL) && g_regex_match(pattern, "a,1", 0, NULL))
        rt_load_fail(loader, rt_line(element),
                     "%s=%s fits every line; correct the pattern, and write \\| for a bar",
                     attribute, rt_load_quote(loader, text));
    return rt_pool_keep(loader->pool, pattern, (GDestroyNotify)g_regex_unref);
}

void rt_load_line_rules(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    rt_allow(loader, element, !rt_peek(element, "live"), "skip-last stop-at",
             "without live, which publishes rows before the file's end is known");
    rt_allow(loader, element, !rt_seek(element->children, "record"), "skip-last stop-at",
             "without <record>s, where a trailer is one of them and skip-lines serves the rest");
    input->skip_first = rt_get_number(loader, element, "skip-first", 0, G_MAXUINT32);
    input->skip_last = rt_get_number(loader, element, "skip-last", 0, MOST_LAST_LINES);
    input->skip_lines = get_pattern(loader, element, "skip-lines");
    input->stop_at = get_pattern(loader, element, "stop-at");
}

/* Empty on a fault. */
static const char *get_separator(RtLoader *loader, const xmlNode *element)
{
    const char *value = rt_get_text(loader, element, "separator", "");
    if (g_str_equal(value, "\\t"))
        rt_load_fail(loader, rt_line(element), "separator=\"\\t\" is two characters; write tab");
    if (!g_str_has_prefix(value, "hex:"))
        return g_str_equal(value, "tab") ? "\t" : value;

    char bytes[LONGEST_SEPARATOR + 1] = "";
    size_t size = 0;
    const char *at = value + strlen("hex:");
    for (; size < LONGEST_SEPARATOR && g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]); at += 2)
        bytes[size++] = (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));
    if (!*at && size > 0 && g_utf8_validate_len(bytes, size, NULL) && !strpbrk(bytes, "\r\n"))
        return rt_pool_copy(loader->pool, bytes);
    rt_load_fail(loader, rt_line(element),
                 "separator=%s names no text within a line; give its bytes in UTF-8, as in hex:01, "
                 "with no NUL, CR or LF",
                 rt_load_quote(loader, value));
    return "";
}

void rt_load_dialect(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    const char *separator = get_separator(loader, element);
    input->long_separator = strlen(separator) > 1 ? separator : NULL;
    input->separator = (char)(input->long_separator ? RT_LONG_SEPARATOR : *separator);
    input->quote =
        *(rt_says(element, "quote", "none") ? "" : rt_get_text(loader, element, "quote", "\""));
    input->escape = *rt_get_text(loader, element, "escape", "");
    if (input->quote && strchr(separator, input->quote))
        rt_load_fail(loader, rt_line(element), "separator and quote %s %c; change one",
                     input->long_separator ? "both have" : "are both", input->quote);
    if (input->escape &&
        (input->escape == input->quote || strchr(*separator ? separator : ",", input->escape)))
        rt_load_fail(loader, rt_line(element),
                     "the escape %c is also the quote or in the separator; change one, or remove "
                     "it, since a doubled quote needs no escape",
                     input->escape);
    rt_allow(loader, element, input->null_text, "quoted-null", "with null-text");
    input->quotes_hide_null = !rt_get_flag(element, "quoted-null", true);
    input->unwraps = rt_get_flag(element, "unwrap", false);
}

xmlSchema *rt_get_schema(RtLoader *loader, const xmlNode *element)
{
    const char *path = rt_get_file(loader, element, "schema");
    if (!path || rt_says(element, "schema", "") || rt_load_failed(loader))
        return NULL;
    g_autoptr(GError) error = NULL;
    xmlSchema *schema = rt_xml_load_schema(path, &error);
    if (schema)
        return rt_pool_keep(loader->pool, schema, (GDestroyNotify)xmlSchemaFree);
    rt_load_fail(loader, rt_line(element), "the schema does not load: %s", error->message);
    return NULL;
}

/* Columns */

static bool is_same_name(const char *a, const char *b)
{
    g_autofree char *one = g_utf8_casefold(a, -1), *other = g_utf8_casefold(b, -1);
    return g_str_equal(one, other);
}

/* Whether another <column>, before or after, gives a computed column's own name its meaning. */
static bool has_plain_namesake(const xmlNode *element, const char *name)
{
    RT_FOR_CHILDREN (other, element->parent, "column")
        if (!rt_peek(other, "sql") && is_same_name(rt_peek(other, "name"), name))
            return true;
    return false;
}

static bool uses_own_name(const RtColumn *column)
{
    const GPtrArray *names = column->sql->expression->names;
    for (guint i = 0; i < names->len; i++)
        if (is_same_name(names->pdata[i], column->name))
            return true;
    return false;
}

/* Whether a computed column says itself where the value stands that its sql means by its name. */
static bool reads_own_cell(const RtInput *input, const RtColumn *column, const xmlNode *element)
{
    bool has_place = input->format->has_paths
                         ? rt_peek(element, "path") != NULL
                         : input->format->has_names &&
                               (rt_peek(element, "position") || rt_peek(element, "fill"));
    return has_place && column->sql && rt_is_element(element->parent, "input") &&
           !rt_seek(element->parent->children, "record") && uses_own_name(column) &&
           !has_plain_namesake(element, column->name);
}

RtColumn *rt_load_cell_source(RtLoader *loader, RtInput *input, RtColumn *column,
                              const xmlNode *element)
{
    const RtColumn *namesake = rt_declared_column(loader, input, column->name);
    RtColumn *cell = column->source == RT_SOURCE_READ ? column : NULL;
    if (reads_own_cell(input, column, element) &&
        (cell = rt_add_column(loader, input, column->name, RT_SOURCE_READ, column->line)))
        rt_declare_column(loader, cell);
    rt_allow(loader, element, input->format->has_names, "position", "to format=\"csv\"");
    rt_allow(loader, element, input->format->has_paths, "joined-by", "to format=\"xml\"");
    rt_allow(loader, element, cell, "position fill joined-by",
             "to a column that is read, or whose sql uses its own name");
    rt_allow(loader, element, !rt_is_element(element->parent, "record"), "position",
             "outside a <record>");
    rt_allow(loader, element, !rt_says(element, "key", "true"), "joined-by",
             "to a column that is not the key");
    if (!cell)
        return NULL;
    cell->position = rt_get_number(loader, element, "position", namesake ? namesake->position : 0,
                                   RT_MOST_COLUMNS);
    cell->fills_down = rt_peek(element, "fill") != NULL;
    cell->joined_by = rt_get_text(loader, element, "joined-by", NULL);
    input->fills_down |= cell->fills_down;
    input->last_position = MAX(input->last_position, cell->position);
    return cell;
}

RtPath *rt_get_read_path(RtLoader *loader, const xmlNode *element, GHashTable *namespaces)
{
    const char *text = rt_peek(element, "path");
    GError *error = NULL;
    RtPath *path = text ? rt_path_parse_to_read(loader->pool, text, namespaces, &error) : NULL;
    if (error)
        rt_load_fail_with(loader, rt_line(element), error);
    for (guint i = 0; path && i < path->steps->len; i++)
        if (rt_step_chooses(&g_array_index(path->steps, RtStep, i)) &&
            (i == 0 || rt_says(element, "key", "true")))
            rt_load_fail(loader, rt_line(element),
                         "path %s chooses among the elements that make the rows; read what decides "
                         "as a column, and choose with <input where=\"…\">",
                         rt_load_quote(loader, text));
    return path;
}

/* Up to NULL, and in NFC; NULL if there is no such attribute. */
static const char *const *get_words(RtLoader *loader, const xmlNode *element, const char *attribute)
{
    if (!rt_peek(element, attribute))
        return NULL;
    g_autofree char *text = g_utf8_normalize(rt_peek(element, attribute), -1, G_NORMALIZE_NFC);
    g_auto(GStrv) parts = g_strsplit_set(text, " \t\r\n", -1);
    GPtrArray *words = rt_pool_list(loader->pool);
    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(words, (char *)rt_pool_copy(loader->pool, *part));
    return (const char *const *)words->pdata;
}

static bool has_date_code(const RtRules *rules, const char *letters)
{
    return rules->date_format && rt_find_date_code(rules->date_format, letters);
}

static bool are_twelve_names(const char *const *months)
{
    size_t count = 0;
    for (; months[count] && count <= RT_MONTHS; count++)
        for (size_t i = 0; i < count; i++)
            if (is_same_name(months[i], months[count]))
                return false;
    return count == RT_MONTHS;
}

void rt_load_spellings(RtLoader *loader, const xmlNode *element, RtRules *rules)
{
    rt_allow(loader, element, rt_type_is_number(rules->type), "symbols",
             "with type=\"decimal\" or type=\"integer\"");
    rt_allow(loader, element, !rules->overpunch, "symbols", "without sign=\"overpunch\"");
    rt_allow(loader, element, has_date_code(rules, "bBh"), "months",
             "with a date-format that has %b or %B");
    rt_allow(loader, element, has_date_code(rules, "y") && !has_date_code(rules, "C"), "years-from",
             "with a date-format that has %y, and no %C");
    rules->symbols = get_words(loader, element, "symbols");
    rules->months = get_words(loader, element, "months");
    rules->years_from = rt_get_number(loader, element, "years-from", 0, G_MAXUINT32);
    for (const char *const *symbol = rules->symbols; symbol && *symbol; symbol++)
        if (strpbrk(*symbol, G_CSET_DIGITS "+-()") || strstr(*symbol, "\u2212") ||
            g_str_has_prefix(*symbol, rules->decimal) || g_strcmp0(*symbol, rules->thousands) == 0)
            rt_load_fail(loader, rt_line(element),
                         "the symbol %s could be part of a number; remove it",
                         rt_load_quote(loader, *symbol));
    if (rules->months && !are_twelve_names(rules->months))
        rt_load_fail(
            loader, rt_line(element),
            "months needs twelve different names; write them between spaces, from January");
}
