#include "talend/sources.h"

#include "talend/dates.h"
#include "talend/java.h"
#include "talend/options.h"

/* Stands for the size *, the rest of the line. */
#define REST_OF_LINE "32767"

typedef struct {
    TalendMapping *mapping;
    TalendComponent *component;
    TalendInput *input;
    TalendFlow flow;
    const xmlNode *schema;
    GHashTable *trimming; /* TRIMSELECT */
} Source;

bool talend_is_source(const TalendComponent *component)
{
    static const char *const kinds[] = {"tFileInputDelimited", "tFileInputExcel",
                                        "tFileInputPositional", "tFileInputXML", NULL};
    return g_strv_contains(kinds, component->kind);
}

static bool is_workbook(const TalendComponent *component)
{
    return talend_is_a(component, "tFileInputExcel");
}

const char *talend_date_pattern(TalendMapping *mapping, const TalendComponent *component,
                                const xmlNode *column)
{
    const char *what =
        rt_pool_printf(mapping->pool, "the date pattern of %s", talend_attribute(column, "name"));
    const char *pattern =
        talend_fixed(mapping, component, what, talend_attribute(column, "pattern"));
    if (!pattern || !strchr(pattern, *TALEND_END))
        return pattern;
    talend_unsettled(mapping, component, "%s is not written out; give the column its format", what);
    return NULL;
}

/* Columns */

static bool has_default(const xmlNode *schema)
{
    return *talend_attribute(schema, "defaultValue");
}

/* The schema's default, which is Java, where `value` is null. */
static TalendValue with_default(TalendMapping *mapping, TalendInput *input, TalendValue value,
                                const xmlNode *schema)
{
    const char *java = talend_attribute(schema, "defaultValue"), *fault;
    bool is_number = talend_is_number(value.type);
    if (is_number && g_regex_match_simple("^\"[-0-9.]+\"$", java, 0, 0))
        java = rt_pool_slice(mapping->pool, java + 1, strlen(java) - 2);
    TalendValue fallback = talend_java(mapping, input, NULL, java, &fault);
    if (fallback.type == value.type || fallback.type == TALEND_NULL ||
        (is_number && talend_is_number(fallback.type)))
        return talend_coalesce(mapping->pool, value, fallback);
    talend_unsettled(mapping, input->source, "the default of %s has no counterpart; set default",
                     talend_attribute(schema, "name"));
    return value;
}

/* Talend takes an empty cell for null, except as a string. */
static TalendValue read_typed(TalendMapping *mapping, TalendInput *input, const char *wish,
                              const xmlNode *schema, bool may_be_missing)
{
    RtPool *pool = mapping->pool;
    TalendComponent *component = input->source;
    TalendType type = schema ? talend_type(talend_attribute(schema, "type")) : TALEND_STRING;
    bool is_primitive =
        schema && rt_says(schema, "nullable", "false") && strchr("cirb", (char)type);
    bool is_required = is_primitive && !has_default(schema);
    TalendValue value = talend_read_column(mapping, input, wish, type,
                                           type == TALEND_STRING ? may_be_missing : !is_required);
    TalendColumn *column = value.column;
    if (talend_is_number(type)) {
        talend_set(column->element, "type", type == TALEND_INTEGER ? "integer" : "decimal");
        talend_set_number_marks(mapping, component, column->element);
    }
    if (type == TALEND_REAL)
        talend_remark_on_reals(mapping);
    talend_set(column->element, "required", is_required ? "true" : NULL);

    if (type == TALEND_DATE) {
        const char *pattern = talend_date_pattern(mapping, component, schema);
        if (pattern && !talend_read_dates(mapping, column, pattern))
            talend_unsettled(mapping, component,
                             "the date pattern of %s has no counterpart; set date-format", wish);
        if (is_workbook(component)) /* a date cell keeps its time, whatever the pattern */
            talend_set(column->element, "type", "datetime");
        value = TALEND_SQL(pool, type, "nullif($0, '')", value);
        value.column = column;
    } else if (type == TALEND_BOOLEAN) { /* all other words are false, even yes */
        value = TALEND_SQL(pool, type, "lower(nullif($0, '')) IN ('true', '1')", value);
    } else if (type == TALEND_CHAR) {
        value = TALEND_SQL(pool, type, "nullif(substr($0, 1, 1), '')", value);
    } else if (type != TALEND_STRING && !talend_is_number(type)) {
        value = talend_fault(mapping, input, wish, TALEND_STRING,
                             talend_message(mapping, component,
                                            "the type of %s has no counterpart; read it as text",
                                            wish));
    }
    if (!has_default(schema))
        return value;
    if (type != TALEND_STRING)
        return with_default(mapping, input, value, schema);
    if (!is_workbook(component) && !talend_is_a(component, "tFileInputDelimited"))
        talend_unsettled(mapping, component, "the default of %s has no counterpart; set default",
                         wish);
    return value;
}

/* `column` receives the one that is read. */
static TalendValue read_cell(Source *source, const xmlNode *schema, TalendColumn **column)
{
    GPtrArray *columns = source->mapping->columns;
    guint index = columns->len;
    TalendValue value = read_typed(source->mapping, source->input, talend_attribute(schema, "name"),
                                   schema, is_workbook(source->component));
    *column = columns->pdata[index];
    (*column)->is_used = true; /* its place and its type count, even if its value does not */
    return value;
}

/* The attribute `trim` would leave tabs, and what is inside quotes. */
static TalendValue trimmed(Source *source, TalendValue text)
{
    return TALEND_SQL(source->mapping->pool, TALEND_STRING, "trim($0, " TALEND_BLANKS ")", text);
}

static bool trims(Source *source, const xmlNode *schema)
{
    GHashTable *row = g_hash_table_lookup(source->trimming, talend_attribute(schema, "name"));
    return talend_is_on(source->component, "TRIMALL") ||
           g_str_equal(talend_cell(row, "TRIM"), "true");
}

/* Options */

/* NULL for 0. */
static const char *line_count(Source *source, const char *option)
{
    const char *count = talend_option_setting(source->mapping, source->component, option);
    return g_strcmp0(count, "0") == 0 ? NULL : count;
}

static void set_lines(Source *source)
{
    talend_set(source->input->element, "skip-first", line_count(source, "HEADER"));
    talend_set(source->input->element, "skip-last", line_count(source, "FOOTER"));
    if (line_count(source, "FOOTER"))
        talend_remark(source->mapping,
                      "A footer that would pass for a row fails the run. Name such "
                      "a footer with skip-lines, in place of skip-last.");
    talend_remark(source->mapping,
                  "A row whose cells are all empty is left out. Talend may pass it on.");
}

static bool is_usual_newline(const char *newline)
{
    return g_str_equal(newline, "lf") || g_str_equal(newline, "crlf") || g_str_equal(newline, "cr");
}

/* Delimited files and workbooks */

/* Its names are in the last line of the header. */
static void read_dynamic(Source *source, const xmlNode *schema)
{
    const char *lines = line_count(source, "HEADER");
    guint64 count = 0;
    if (!lines || !g_ascii_string_to_unsigned(lines, 10, 1, G_MAXINT, &count, NULL))
        talend_unsettled(source->mapping, source->component,
                         "a dynamic schema needs a header here; declare its columns");
    xmlUnsetProp(source->input->element, BAD_CAST "header");
    xmlUnsetProp(source->input->element, BAD_CAST "skip-first");
    if (count > 1)
        talend_set(source->input->element, "skip-first",
                   rt_pool_printf(source->mapping->pool, "%u", (unsigned)count - 1));
    talend_add_field(&source->flow, talend_attribute(schema, "name"),
                     talend_atom(TALEND_DYNAMIC, ""));
}

/* With `position` 0, a row must have just these cells. */
static void read_cells(Source *source, guint64 position)
{
    RtPool *pool = source->mapping->pool;
    xmlNode *element = source->input->element;
    bool trims_all = talend_is_on(source->component, "TRIMALL");
    talend_set(element, "header", "false");
    set_lines(source);
    talend_set(element, "trim", trims_all ? NULL : "false");
    talend_set(element, "short-rows", position > 0 ? "pad" : NULL);
    TALEND_FOR (schema, source->schema, "column") {
        if (rt_says(schema, "type", "id_Dynamic") && !talend_seek(schema->next, "column")) {
            read_dynamic(source, schema);
            break;
        }
        TalendColumn *column;
        TalendValue value = read_cell(source, schema, &column);
        if (position > 0)
            talend_set(column->element, "position",
                       rt_pool_printf(pool, "%u", (unsigned)position++));
        bool is_string = value.type == TALEND_STRING;
        if (is_string && trims(source, schema))
            value = trimmed(source, value);
        if (is_string && has_default(schema)) {
            value = TALEND_SQL(pool, TALEND_STRING, "nullif($0, '')", value);
            value.is_nullable = true;
            value = with_default(source->mapping, source->input, value, schema);
        }
        talend_add_field(&source->flow, talend_attribute(schema, "name"), value);
    }
}

static void read_delimited(Source *source)
{
    TalendMapping *mapping = source->mapping;
    TalendComponent *component = source->component;
    talend_set_encoding(mapping, component, source->input->element);
    talend_set_dialect(mapping, component, source->input->element);
    if (!is_usual_newline(talend_newline(mapping, component)))
        talend_unsettled(mapping, component,
                         "this row separator has no counterpart; give the file line ends");
    read_cells(source, talend_is_on(component, "CHECK_FIELDS_NUM") ? 0 : 1);
}

static void choose_sheet(Source *source)
{
    TalendMapping *mapping = source->mapping;
    TalendComponent *component = source->component;
    GPtrArray *sheets = talend_table(mapping->pool, component, "SHEETLIST");
    bool heads_each = talend_is_on(component, "AFFECT_EACH_SHEET") ||
                      (!line_count(source, "HEADER") && !line_count(source, "FOOTER"));
    const char *name = talend_cell(sheets->pdata[0], "SHEETNAME");
    if (talend_is_on(component, "ALL_SHEETS") && heads_each)
        talend_set(source->input->element, "sheet", "*");
    else if (!talend_is_on(component, "ALL_SHEETS") && sheets->len == 1 &&
             !g_ascii_isdigit(*name) &&
             !g_str_equal(talend_cell(sheets->pdata[0], "USE_REGEX"), "true"))
        talend_set(source->input->element, "sheet",
                   talend_setting(mapping, component, "SHEETNAME", name));
    else
        talend_unsettled(mapping, component,
                         "this choice of sheets has no counterpart; set sheet to a name, or to *");
}

static void read_workbook(Source *source)
{
    TalendMapping *mapping = source->mapping;
    TalendInput *input = source->input;
    if (input->file &&
        g_regex_match_simple("\\.xls$", input->file, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        input->file = rt_pool_printf(mapping->pool, "%sx", input->file);
        talend_remark(mapping, "%s: save its workbook as .xlsx.", source->component->name);
    }
    choose_sheet(source);
    talend_set(input->element, "null-text", ""); /* here even an empty string is null */
    const char *first = talend_option_setting(mapping, source->component, "FIRST_COLUMN");
    const char *last = talend_option_setting(mapping, source->component, "LAST_COLUMN");
    guint64 position = 1, end = G_MAXINT, count = 0;
    TALEND_FOR (schema, source->schema, "column")
        count++;
    if ((first && !g_ascii_string_to_unsigned(first, 10, 1, G_MAXINT, &position, NULL)) ||
        (last &&
         !g_ascii_string_to_unsigned(last, 10, position + count - 1, G_MAXUINT64, &end, NULL)))
        talend_unsettled(mapping, source->component,
                         "this first or last column has no counterpart; check each position");
    read_cells(source, position);
}

/* Fixed width */

static void read_positional(Source *source)
{
    TalendMapping *mapping = source->mapping;
    TalendComponent *component = source->component;
    xmlNode *element = source->input->element;
    talend_set(element, "format", "fixed");
    talend_set_encoding(mapping, component, element);
    const char *newline = talend_newline(mapping, component);
    talend_set(element, "newline", is_usual_newline(newline) ? NULL : newline);
    if (talend_is_on(component, "USE_BYTE") ||
        g_str_equal(talend_option(component, "PATTERN_UNITS"), "BYTES"))
        talend_set(element, "width", "bytes");
    set_lines(source);
    bool trims_all = talend_is_on(component, "TRIMALL");
    talend_set(element, "trim", trims_all ? NULL : "false");

    bool has_formats = talend_is_on(component, "ADVANCED_OPTION");
    GHashTable *formats = talend_rows_by_column(mapping, component, "FORMATS");
    const char *pattern = has_formats ? NULL : talend_option_setting(mapping, component, "PATTERN");
    g_auto(GStrv) sizes = g_strsplit(pattern ? pattern : "", ",", -1);
    char **size = sizes;
    TALEND_FOR (schema, source->schema, "column") {
        const char *name = talend_attribute(schema, "name");
        TalendColumn *column;
        TalendValue value = read_cell(source, schema, &column);
        const char *width = *size ? g_strstrip(*size++) : NULL;
        bool is_rest = g_strcmp0(width, "*") == 0;
        if (has_formats)
            talend_set_layout(mapping, component, g_hash_table_lookup(formats, name),
                              column->element);
        else
            talend_set(column->element, "size", is_rest ? REST_OF_LINE : width);
        if (value.type == TALEND_STRING && !trims_all && trims(source, schema))
            value = trimmed(source, value);
        else if (value.type == TALEND_STRING && !trims_all && width && !is_rest)
            value = TALEND_SQL(mapping->pool, TALEND_STRING, "rpad($0, $1, ' ')", value,
                               talend_atom(TALEND_INTEGER, width)); /* Talend keeps the spaces */
        talend_add_field(&source->flow, name, value);
    }
    for (; *size; size++) {
        TalendColumn *filler =
            talend_read_column(mapping, source->input, "filler", TALEND_STRING, false).column;
        talend_set(filler->element, "size",
                   g_str_equal(g_strstrip(*size), "*") ? REST_OF_LINE : *size);
        filler->is_used = true;
    }
}

/* XML */

const char *talend_resolve(RtPool *pool, const char *path, const char *query)
{
    g_autoptr(GString) result = g_string_new(*query == '/' || g_str_equal(path, "/") ? "" : path);
    for (query += *query == '/'; *query == '.'; query += *query == '/') {
        if (*++query != '.')
            continue;
        query++;
        size_t end = result->len;
        for (int brackets = 0; end > 0 && (result->str[--end] != '/' || brackets > 0);)
            brackets += (result->str[end] == ']') - (result->str[end] == '[');
        g_string_truncate(result, end);
    }
    return rt_pool_printf(pool, "%s%s%s", result->str, *query ? "/" : "", query);
}

TalendValue talend_read_node(TalendMapping *mapping, TalendInput *input, const char *wish,
                             const char *path, const xmlNode *schema)
{
    guint index = mapping->columns->len;
    TalendValue value = read_typed(mapping, input, wish, schema, true);
    talend_set(((TalendColumn *)mapping->columns->pdata[index])->element, "path", path);
    return value;
}

static void read_xml(Source *source)
{
    TalendMapping *mapping = source->mapping;
    TalendComponent *component = source->component;
    TalendInput *input = source->input;
    talend_set(input->element, "format", "xml");
    talend_set(input->element, "trim", "false");
    const char *loop = talend_option_setting(mapping, component, "LOOP_QUERY");
    loop = talend_resolve(mapping->pool, "/", loop ? loop : "");
    input->loop = talend_read_node(mapping, input, "loop", loop, NULL);
    input->loop.column->is_used = true;
    talend_set(input->loop.column->element, "key", "true");

    GHashTable *queries = talend_rows_by_column(mapping, component, "MAPPING");
    TALEND_FOR (schema, source->schema, "column") {
        const char *name = talend_attribute(schema, "name");
        GHashTable *row = g_hash_table_lookup(queries, name);
        const char *query = talend_setting(mapping, component, "QUERY", talend_cell(row, "QUERY"));
        const char *path = query && *query ? talend_resolve(mapping->pool, loop, query) : NULL;
        TalendValue value = talend_atom(TALEND_NULL, "NULL");
        guint index = mapping->columns->len;
        if (path && rt_says(schema, "type", "id_Document")) {
            value = talend_atom(TALEND_DOCUMENT, path);
        } else if (g_str_equal(talend_cell(row, "NODECHECK"), "true")) {
            value = talend_fault(
                mapping, input, name, TALEND_STRING,
                talend_message(mapping, component, "%s takes whole nodes, %s", name,
                               "which has no counterpart; as=\"xml\" reads their content"));
        } else if (path) {
            value = talend_read_node(mapping, input, name, path, schema);
            ((TalendColumn *)mapping->columns->pdata[index])->is_used = true;
        }
        talend_add_field(&source->flow, name, value);
    }
}

TalendFlow talend_read_source(TalendMapping *mapping, const TalendLink *link)
{
    TalendComponent *component = link->source;
    TalendInput *input = talend_add_input(mapping, component, link->name);
    Source source = {mapping,
                     component,
                     input,
                     talend_new_flow(mapping, input),
                     talend_schema(component, link->schema),
                     talend_rows_by_column(mapping, component, "TRIMSELECT")};
    if (!talend_is_source(component)) {
        TALEND_FOR (schema, source.schema, "column") {
            const char *name = talend_attribute(schema, "name");
            TalendType type = talend_type(talend_attribute(schema, "type"));
            talend_add_field(&source.flow, name,
                             talend_read_column(mapping, input, name, type, true));
        }
        return source.flow;
    }
    if (g_str_equal(link->connector, "REJECT"))
        talend_unsettled(mapping, component,
                         "its reject link has no counterpart; convert writes bad rows to the file "
                         "that --rejects names");
    input->file = talend_file_name(mapping, component);
    input->rejects_rows = !talend_is_on(component, "DIE_ON_ERROR");
    const char *limit = talend_option(component, "LIMIT");
    if (!g_str_equal(limit, "-1"))
        input->limit = talend_option_setting(mapping, component, "LIMIT");
    talend_is_on(component, "UNCOMPRESS"); /* the name's .zip says so too */

    if (talend_is_a(component, "tFileInputDelimited"))
        read_delimited(&source);
    else if (is_workbook(component))
        read_workbook(&source);
    else if (talend_is_a(component, "tFileInputPositional"))
        read_positional(&source);
    else
        read_xml(&source);
    return source.flow;
}
