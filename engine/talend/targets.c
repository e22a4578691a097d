#include "talend/targets.h"

#include "talend/options.h"
#include "talend/trees.h"

enum { DEEPEST_PATH = 128 };

bool talend_is_target(const TalendComponent *component)
{
    static const char *const kinds[] = {"tAdvancedFileOutputXML", "tFileOutputDelimited",
                                        "tFileOutputPositional", "tFileOutputXML", NULL};
    return g_strv_contains(kinds, component->kind);
}

static void set_if_on(TalendTarget *target, const char *option, const char *attribute,
                      const char *value)
{
    if (talend_is_on(target->component, option))
        talend_set(target->mapping->output, attribute, value);
}

static void set_pattern(TalendTarget *target)
{
    TalendMapping *mapping = target->mapping;
    const char *name = talend_file_name(mapping, target->component);
    if (name && g_regex_match_simple("\\xFE[^\\xFF]*(*SKIP)(*FAIL)|%", name, G_REGEX_RAW, 0))
        talend_unsettled(mapping, target->component,
                         "a %% in its file's name would be a placeholder; correct pattern");
    talend_set(mapping->output, "pattern", talend_placeholders(mapping, name));
}

static void set_file_options(TalendTarget *target)
{
    TalendMapping *mapping = target->mapping;
    TalendComponent *component = target->component;
    if (talend_is_on(component, "USESTREAM"))
        talend_remark(mapping,
                      "%s wrote to a stream: convert writes to standard output unless it has -o.",
                      component->name);
    else
        set_pattern(target);
    talend_set_encoding(mapping, component, mapping->output);
    talend_set_number_marks(mapping, component, mapping->output);
    set_if_on(target, "APPEND", "append", "true");
    /* Append hides these two boxes, which stay ticked and do nothing. */
    bool appends = talend_is_on(component, "APPEND");
    set_if_on(target, "COMPRESS", "compress", appends ? NULL : "zip");
    set_if_on(target, "DELETE_EMPTYFILE", "skip-empty", "true");
    if (talend_is_on(component, "FILE_EXIST_EXCEPTION") && !appends) {
        talend_set(mapping->output, "previous", "keep");
        talend_remark(mapping,
                      "If the file is there already, the new one gets a number. Talend fails.");
    }
    if (talend_is_on(component, "SPLIT")) {
        talend_set(mapping->output, "max-rows",
                   talend_option_setting(mapping, component, "SPLIT_EVERY"));
        talend_remark(mapping,
                      "The parts are named as in a.txt, a_1.txt. Talend's are a0.txt, a1.txt.");
    }
}

/* Flat files */

static void lay_out(TalendTarget *target, GHashTable *format, xmlNode *field)
{
    const char *keep = talend_cell(format, "KEEP");
    talend_set_layout(target->mapping, target->component, format, field);
    talend_set(field, "too-long",
               g_str_equal(keep, "'A'")   ? "keep-all"
               : g_str_equal(keep, "'R'") ? "keep-right"
               : g_str_equal(keep, "'M'") ? "keep-middle"
                                          : "keep-left");
    if (rt_says(field, "pad", "0"))
        talend_remark(target->mapping,
                      "Zeros go after a number's sign. Talend puts them before it.");
}

static void write_fields(TalendTarget *target, const xmlNode *schema, bool has_header)
{
    TalendMapping *mapping = target->mapping;
    bool is_fixed = rt_says(mapping->output, "format", "fixed");
    GHashTable *formats = talend_rows_by_column(mapping, target->component, "FORMATS");
    /* Only a <line> can be sorted, or go over a joined input. */
    bool has_lines = target->flow.order->len > 0 || target->flow.input->multiplies;
    xmlNode *header = has_lines && has_header ? talend_add_element(mapping->output, "line") : NULL;
    xmlNode *row = has_lines ? talend_add_element(mapping->output, "line") : mapping->output;
    if (header && rt_peek(mapping->output, "append"))
        talend_unsettled(mapping, target->component,
                         "a header over sorted or multiplied rows would come again at each append; "
                         "take out append, or the first <line>");
    if (!has_lines && has_header == is_fixed)
        talend_set(mapping->output, "header", has_header ? "true" : "false");

    TALEND_FOR (column, schema, "column") {
        const char *name = talend_attribute(column, "name");
        TalendValue value = talend_incoming_value(target, name);
        bool is_dynamic = value.type == TALEND_DYNAMIC && !has_lines;
        xmlNode *field = talend_add_element(row, is_dynamic ? "other-fields" : "field");
        if (!is_dynamic)
            talend_set(field, "name", talend_output_column(target, name, value, column)->name);
        if (!is_dynamic && has_header && !header && !rt_says(field, "name", name))
            talend_unsettled(mapping, target->component,
                             "no column can be called %s here, so the header differs; see whether "
                             "that will do",
                             name);
        if (is_fixed)
            lay_out(target, g_hash_table_lookup(formats, name), field);
        if (header) {
            xmlNode *title = xmlAddChild(header, xmlDocCopyNode(field, field->doc, 1));
            xmlUnsetProp(title, BAD_CAST "name");
            talend_set(title, "value", talend_placeholders(mapping, name));
        }
        if (is_fixed && has_lines && talend_is_number(value.type)) { /* a <line> cuts none */
            xmlUnsetProp(field, BAD_CAST "too-long");
            talend_remark(mapping, "A number that does not fit its field makes the row bad. Talend "
                                   "cuts it, or shifts the rest.");
        }
    }
    if (has_lines) {
        talend_set(row, "from", target->flow.input->multiplies ? target->flow.input->name : NULL);
        talend_set(row, "each", "");
        talend_set(row, "order", talend_order(target, 0, target->flow.order->len));
    }
}

static void write_flat(TalendTarget *target, const xmlNode *schema)
{
    TalendMapping *mapping = target->mapping;
    TalendComponent *component = target->component;
    bool is_fixed = talend_is_a(component, "tFileOutputPositional");
    talend_set(mapping->output, "format", is_fixed ? "fixed" : "csv");
    set_file_options(target);
    const char *newline = talend_newline(mapping, component);
    talend_set(mapping->output, "newline", g_str_equal(newline, "lf") ? NULL : newline);
    if (talend_is_on(component, "FLUSHONROW"))
        talend_set(mapping->output, "flush-rows",
                   talend_option_setting(mapping, component, "FLUSHONROW_NUM"));
    set_if_on(target, "ROW_MODE", "flush-rows", "1");
    if (is_fixed) {
        set_if_on(target, "USE_BYTE", "width", "bytes");
    } else {
        if (talend_set_dialect(mapping, component, mapping->output))
            talend_remark(mapping, "Only the values that need quotes get them. Talend quotes all.");
        talend_set(mapping->output, "formulas", "keep");
    }
    write_fields(target, schema, talend_is_on(component, "INCLUDEHEADER"));
}

/* XML */

static TalendBranch *add_value(TalendTarget *target, TalendBranch *parent, TalendBranchKind kind,
                               const char *name, const char *column)
{
    TalendBranch *branch = talend_add_branch(target->mapping->pool, parent, kind, name);
    if (*column) {
        branch->value = talend_incoming_value(target, column);
        branch->schema = g_hash_table_lookup(target->columns, column);
    }
    return branch;
}

static const char *tag(TalendTarget *target, const char *java)
{
    const char *name = talend_setting(target->mapping, target->component, "a tag", java);
    return name ? name : "";
}

static const char *label_of(TalendTarget *target, GHashTable *row, const char *column)
{
    return !row || g_str_equal(talend_cell(row, "SCHEMA_COLUMN_NAME"), "true")
               ? column
               : tag(target, talend_cell(row, "LABEL"));
}

static TalendBranch *simple_tree(TalendTarget *target, const xmlNode *schema)
{
    RtPool *pool = target->mapping->pool;
    TalendComponent *component = target->component;
    TalendBranch *document = talend_add_branch(pool, NULL, TALEND_ELEMENT, ""), *parent = document;
    document->keeps_empty = document->keeps_empty_attributes = true;
    GPtrArray *roots = talend_table(pool, component, "ROOT_TAGS");
    GPtrArray *groups = talend_table(pool, component, "GROUP_BY");
    if (!talend_is_on(component, "USE_DYNAMIC_GROUPING"))
        g_ptr_array_set_size(groups, 0);
    if (roots->len + groups->len > DEEPEST_PATH)
        return document;
    if (roots->len == 0)
        parent = add_value(target, parent, TALEND_ELEMENT, "root", "");
    for (guint i = 0; i < roots->len; i++)
        parent = add_value(target, parent, TALEND_ELEMENT,
                           tag(target, talend_cell(roots->pdata[i], "TAG")), "");

    GHashTable *rows = talend_rows_by_column(target->mapping, component, "MAPPING");
    GHashTable *grouped = rt_pool_table(pool);
    for (guint i = 0; i < groups->len; i++) {
        const char *column = talend_cell(groups->pdata[i], "COLUMN");
        parent = add_value(target, parent, TALEND_ELEMENT,
                           label_of(target, g_hash_table_lookup(rows, column), column), "");
        parent->is_group = true;
        add_value(target, parent, TALEND_ATTRIBUTE,
                  tag(target, talend_cell(groups->pdata[i], "LABEL")), column);
        g_hash_table_add(grouped, (char *)column);
    }
    parent = add_value(target, parent, TALEND_ELEMENT,
                       tag(target, talend_option(component, "ROW_TAG")), "");
    parent->is_loop = true;
    TALEND_FOR (element, schema, "column") {
        const char *column = talend_attribute(element, "name");
        GHashTable *row = g_hash_table_lookup(rows, column);
        bool is_attribute = g_str_equal(talend_cell(row, "AS_ATTRIBUTE"), "true");
        if (!g_hash_table_contains(grouped, column))
            add_value(target, parent, is_attribute ? TALEND_ATTRIBUTE : TALEND_ELEMENT,
                      label_of(target, row, column), column);
    }
    return document;
}

/* An element's row has its whole path. Those of its attributes and namespaces follow it. */
static void add_table(TalendTarget *target, const char *table, GHashTable *elements)
{
    RtPool *pool = target->mapping->pool;
    GPtrArray *rows = talend_table(pool, target->component, table);
    TalendBranch *element = NULL;
    for (guint i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        const char *path = talend_cell(row, "PATH"), *role = talend_cell(row, "ATTRIBUTE");
        TalendBranchKind kind = g_str_equal(role, "attri") ? TALEND_ATTRIBUTE
                                : g_str_equal(role, "ns")  ? TALEND_NAMESPACE
                                                           : TALEND_ELEMENT;
        const char *slash = kind == TALEND_ELEMENT ? strrchr(path, '/') : NULL;
        TalendBranch *parent = kind != TALEND_ELEMENT ? element : NULL;
        if (slash && strlen(path) < PATH_MAX)
            parent =
                g_hash_table_lookup(elements, rt_pool_slice(pool, path, (size_t)(slash - path)));
        if (!parent) {
            talend_unsettled(
                target->mapping, target->component,
                "row %u of its %s table has no place in the tree; add it to the template", i + 1,
                table);
            continue;
        }
        TalendBranch *branch =
            add_value(target, parent, kind, slash ? slash + 1 : path, talend_cell(row, "COLUMN"));
        branch->text = talend_cell(row, "VALUE");
        branch->place = strtol(talend_cell(row, "ORDER"), NULL, 10);
        branch->is_loop = i == 0 && g_str_equal(table, "LOOP");
        branch->is_group = g_str_equal(role, "main") && g_str_equal(table, "GROUP");
        if (kind == TALEND_ELEMENT)
            g_hash_table_insert(elements, (char *)path, element = branch);
    }
}

static TalendBranch *advanced_tree(TalendTarget *target)
{
    TalendBranch *document = talend_add_branch(target->mapping->pool, NULL, TALEND_ELEMENT, "");
    document->keeps_empty = talend_is_on(target->component, "CREATE_EMPTY_ELEMENT");
    document->keeps_empty_attributes = talend_is_on(target->component, "ADD_EMPTY_ATTRIBUTE");
    document->keeps_unmapped_attributes = talend_is_on(target->component, "ADD_UNMAPPED_ATTRIBUTE");
    GHashTable *elements = rt_pool_table(target->mapping->pool);
    g_hash_table_insert(elements, "", document);
    add_table(target, "ROOT", elements);
    add_table(target, "GROUP", elements);
    add_table(target, "LOOP", elements);
    return document;
}

static void add_prolog(TalendTarget *target)
{
    TalendMapping *mapping = target->mapping;
    TalendComponent *component = target->component;
    bool has_dtd = talend_is_on(component, "DTD_VALID"),
         has_xsl = talend_is_on(component, "XSL_VALID");
    if (!talend_is_on(component, "FILE_VALID") || (!has_dtd && !has_xsl))
        return;
    const char *first = tag(target, talend_option(component, has_dtd ? "DTD_NAME" : "XSL_TYPE"));
    const char *second =
        tag(target, talend_option(component, has_dtd ? "DTD_SYSTEMID" : "XSL_HREF"));
    xmlNode *element = talend_add_element(mapping->output, has_dtd ? "doctype" : "instruction");
    talend_set(element, "target", has_dtd ? NULL : "xml-stylesheet");
    xmlNodeAddContent(
        element, BAD_CAST rt_pool_printf(mapping->pool,
                                         has_dtd ? "%s SYSTEM \"%s\"" : "type=\"%s\" href=\"%s\"",
                                         first, second));
}

static void write_xml(TalendTarget *target, const xmlNode *schema)
{
    TalendMapping *mapping = target->mapping;
    TalendComponent *component = target->component;
    set_file_options(target);
    talend_is_on(component, "FLUSHONROW"); /* a document is of no use until it is whole */
    const TalendBranch *document = NULL;
    bool groups_neighbours = false;
    if (talend_is_a(component, "tAdvancedFileOutputXML")) {
        set_if_on(target, "PRETTY_COMPACT", "indent", "none");
        add_prolog(target);
        document = advanced_tree(target);
        groups_neighbours = g_str_equal(talend_option(component, "GENERATION_MODE"), "Null");
    } else if (!talend_is_on(component, "INPUT_IS_DOCUMENT")) {
        talend_set(mapping->output, "empty-style", "pair");
        document = simple_tree(target, schema);
        groups_neighbours = true;
    } else if (talend_is_a(talend_incoming(component, false)->source, "tXMLMap")) {
        document = talend_incoming_value(target, talend_option(component, "DOCUMENT_COL")).tree;
    }
    if (groups_neighbours && target->flow.order->len == 0)
        talend_set(((TalendInput *)mapping->inputs->pdata[0])->element, "group", "adjacent");
    if (document)
        talend_write_template(target, document);
    else
        talend_unsettled(mapping, component,
                         "its document has a counterpart only if a tXMLMap just before it builds "
                         "it; write a template");
}

void talend_write_target(TalendMapping *mapping, TalendComponent *component, TalendFlow flow)
{
    TalendTarget target = {mapping, component, flow, rt_pool_table(mapping->pool)};
    const xmlNode *schema = talend_schema(component, component->name);
    TALEND_FOR (column, schema, "column")
        g_hash_table_insert(target.columns, (char *)talend_attribute(column, "name"), column);
    if (!talend_is_target(component)) {
        talend_set(mapping->output, "format", "csv");
        write_fields(&target, schema, true);
    } else if (g_str_has_suffix(component->kind, "XML")) {
        write_xml(&target, schema);
    } else {
        write_flat(&target, schema);
    }
}
