#include "talend/options.h"

#include "talend/java.h"

const char *talend_fixed(TalendMapping *mapping, const TalendComponent *component, const char *what,
                         const char *java)
{
    const char *fault;
    TalendValue value = talend_java(mapping, NULL, NULL, java, &fault);
    if (value.fixed && talend_has_control(value.fixed) && !g_str_equal(what, "FIELDSEPARATOR"))
        fault = "a control character";
    if (value.fixed && !fault)
        return value.fixed;
    talend_unsettled(mapping, component, "%s: %s has no counterpart; put its value in the job",
                     what, fault ? fault : "a calculation in an option");
    return NULL;
}

/* Each character of `doubled` is written twice. */
static const char *spell_out(TalendMapping *mapping, const char *fixed, const char *doubled)
{
    g_autoptr(GString) text = g_string_new("");
    for (const char *at = fixed; *at; at++) {
        if (*at != *TALEND_PARAM && *at != *TALEND_NOW) {
            g_string_append_len(text, (char[]){*at, *at}, strchr(doubled, *at) ? 2 : 1);
            continue;
        }
        int size = (int)strcspn(at + 1, TALEND_END);
        g_string_append_printf(text, *at == *TALEND_PARAM ? "{$%.*s}" : "{now(%.*s)}", size,
                               at + 1);
        at += size + 1;
    }
    return rt_pool_copy(mapping->pool, text->str);
}

const char *talend_placeholders(TalendMapping *mapping, const char *fixed)
{
    return fixed ? spell_out(mapping, fixed, "{}") : NULL;
}

const char *talend_setting(TalendMapping *mapping, const TalendComponent *component,
                           const char *what, const char *java)
{
    const char *fixed =
        java[strspn(java, " \t\r\n")] ? talend_fixed(mapping, component, what, java) : NULL;
    return fixed ? spell_out(mapping, fixed, "") : NULL;
}

const char *talend_option_setting(TalendMapping *mapping, TalendComponent *component,
                                  const char *option)
{
    return talend_setting(mapping, component, option, talend_option(component, option));
}

static const char *after_last_slash(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

const char *talend_file_name(TalendMapping *mapping, TalendComponent *component)
{
    const char *path =
        talend_fixed(mapping, component, "FILENAME", talend_option(component, "FILENAME"));
    if (!path)
        return NULL;
    g_autoptr(GString) name = g_string_new("");
    while (*path) {
        bool is_marked = *path == *TALEND_PARAM || *path == *TALEND_NOW;
        size_t size =
            is_marked ? strcspn(path, TALEND_END) + 1 : strcspn(path, TALEND_PARAM TALEND_NOW);
        const char *part = rt_pool_slice(mapping->pool, path, size), *text = is_marked ? "" : part;
        const TalendVariable *variable =
            *path == *TALEND_PARAM
                ? g_hash_table_lookup(mapping->variables,
                                      rt_pool_slice(mapping->pool, path + 1, size - 2))
                : NULL;
        if (variable && variable->value)
            text = variable->value;
        if (after_last_slash(text) > text)
            g_string_assign(name, after_last_slash(text));
        else
            g_string_append(name, part);
        path += size;
    }
    return name->len > 0 ? rt_pool_copy(mapping->pool, name->str) : NULL;
}

void talend_set_encoding(TalendMapping *mapping, TalendComponent *component, xmlNode *element)
{
    const char *encoding = talend_option_setting(mapping, component, "ENCODING");
    if (encoding && *encoding && g_ascii_strcasecmp(encoding, "UTF-8") != 0)
        talend_set(element, "encoding", encoding);
}

void talend_set_number_marks(TalendMapping *mapping, TalendComponent *component, xmlNode *element)
{
    if (!talend_is_on(component, "ADVANCED_SEPARATOR"))
        return;
    const char *thousands = talend_option_setting(mapping, component, "THOUSANDS_SEPARATOR");
    talend_set(element, "decimal", talend_option_setting(mapping, component, "DECIMAL_SEPARATOR"));
    talend_set(element, "thousands", thousands && *thousands ? thousands : NULL);
}

/* The Studio lets a quote or a backslash stand between quotes unescaped. */
static const char *quoting_character(TalendMapping *mapping, TalendComponent *component,
                                     const char *option)
{
    const char *java = talend_option(component, option);
    if (strlen(java) == 3 && java[0] == '"' && java[2] == '"')
        return rt_pool_slice(mapping->pool, java + 1, 1);
    return talend_option_setting(mapping, component, option);
}

bool talend_set_dialect(TalendMapping *mapping, TalendComponent *component, xmlNode *element)
{
    const char *separator = talend_option_setting(mapping, component, "FIELDSEPARATOR");
    if (g_strcmp0(separator, "\t") == 0) {
        separator = "tab";
    } else if (separator && talend_has_control(separator)) {
        g_autoptr(GString) hex = g_string_new("hex:");
        for (; *separator; separator++)
            g_string_append_printf(hex, "%02X", (unsigned char)*separator);
        separator = rt_pool_copy(mapping->pool, hex->str);
    }
    talend_set(element, "separator", separator);
    const char *quote = talend_is_on(component, "CSV_OPTION")
                            ? quoting_character(mapping, component, "TEXT_ENCLOSURE")
                            : NULL;
    bool is_quoted = quote && *quote;
    if (g_strcmp0(quote, "\"") != 0)
        talend_set(element, "quote", is_quoted ? quote : "none");
    const char *escape = is_quoted ? quoting_character(mapping, component, "ESCAPE_CHAR") : NULL;
    if (g_strcmp0(escape, "\\") != 0)
        return is_quoted;
    bool is_input = g_str_equal(element->name, "input");
    talend_set(element, "escape", is_input ? escape : NULL);
    talend_unsettled(mapping, component, "ESCAPE_CHAR has no counterpart; see that %s",
                     is_input ? "each backslash in the files is an escape, in quotes or not"
                              : "doubled quotes will do");
    return is_quoted;
}

void talend_set_layout(TalendMapping *mapping, const TalendComponent *component, GHashTable *format,
                       xmlNode *element)
{
    talend_set(element, "size",
               talend_setting(mapping, component, "SIZE", talend_cell(format, "SIZE")));
    const char *pad =
        talend_setting(mapping, component, "PADDING_CHAR", talend_cell(format, "PADDING_CHAR"));
    talend_set(element, "pad", g_strcmp0(pad, " ") == 0 ? NULL : pad);
    const char *align = talend_cell(format, "ALIGN");
    talend_set(element, "align",
               g_str_equal(align, "'R'")   ? "right"
               : g_str_equal(align, "'C'") ? "center"
                                           : NULL);
}

const char *talend_newline(TalendMapping *mapping, TalendComponent *component)
{
    static const char *const names[][2] = {
        {"\n", "lf"}, {"\r\n", "crlf"}, {"\r", "cr"}, {"\xC2\x85", "nel"}, {"", "none"},
    };
    const char *separator = talend_option_setting(
        mapping, component,
        talend_is_on(component, "CSV_OPTION") ? "CSVROWSEPARATOR" : "ROWSEPARATOR");
    if (!separator)
        return "lf";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(separator, names[i][0]))
            return names[i][1];
    return rt_pool_printf(mapping->pool, "text:%s", separator);
}

GHashTable *talend_rows_by_column(TalendMapping *mapping, TalendComponent *component,
                                  const char *option)
{
    GHashTable *rows = rt_pool_table(mapping->pool);
    for (GHashTable **row = (GHashTable **)talend_table(mapping->pool, component, option)->pdata;
         *row; row++)
        g_hash_table_insert(rows, (char *)talend_cell(*row, "SCHEMA_COLUMN"), *row);
    return rows;
}

void talend_check_other_options(TalendMapping *mapping, TalendComponent *component)
{
    /* These change nothing in the files, or ask for what rowtree always does. */
    static const char *const harmless[] = {
        "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL",
        "CHECK_DATE",
        "CREATE",
        "CREATEDIR",
        "DIE_ON_ERROR",
        "ENABLE_AUTO_CONVERT_TYPE",
        "END_OF_FLOW",
        "EXTERNAL",
        "IGNORE_DTD",
        "INFORMATION",
        "KEEP_ORDER_FOR_DOCUMENT",
        "LKUP_PARALLELIZE",
        "NOVALIDATE_ON_CELL",
        "OS_LINE_SEPARATOR_AS_ROW_SEPARATOR",
        "PROCESS_LONG_ROW",
        "READ_REAL_VALUE",
        "REMOVE_EMPTY_ROW",
        "START",
        "STARTABLE",
        "SUBTREE_START",
        "SUPPRESS_WARN",
        "TSTATCATCHER_STATS",
        "UPDATE_COMPONENTS",
        "VERSION_2007",
        NULL,
    };
    TALEND_FOR (option, component->element, "elementParameter") {
        const char *name = talend_attribute(option, "name");
        if (rt_says(option, "field", "CHECK") && rt_says(option, "value", "true") &&
            !g_hash_table_contains(component->asked, name) && !g_strv_contains(harmless, name))
            talend_unsettled(mapping, component,
                             "the option %s has no counterpart; see whether the job needs it",
                             name);
    }
}
