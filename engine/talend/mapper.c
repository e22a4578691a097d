#include "talend/mapper.h"

#include "talend/java.h"
#include "talend/sources.h"
#include "talend/trees.h"

static const char *word_for(const TalendStep *step, const char *in_tmap, const char *in_txmlmap)
{
    return talend_is_a(step->component, "tMap") ? in_tmap : in_txmlmap;
}

static const char *entries(const TalendStep *step)
{
    return word_for(step, "mapperTableEntries", "nodes");
}

static bool is_blank(const char *java)
{
    return !java[strspn(java, " \t\r\n")];
}

static TalendValue filter_of(TalendStep *step, const xmlNode *table)
{
    const char *java = talend_attribute(table, "expressionFilter");
    if (!rt_says(table, "activateExpressionFilter", "true") || is_blank(java))
        return talend_truth(true);
    const char *name = rt_pool_printf(step->pool, "filter_of_%s", talend_attribute(table, "name"));
    return talend_translate(step, name, java, TALEND_BOOLEAN);
}

typedef struct {
    TalendStep *step;
    TalendFlow *flow;
    const char *prefix; /* row1.document: */
    const char *above;  /* the path of the document's parent in the file */
    unsigned loops;
} InputTree;

/* A node's column is only written into the job if something uses it. */
static void read_nodes(InputTree *tree, const xmlNode *parent, const char *path)
{
    TalendStep *step = tree->step;
    TalendInput *input = tree->flow->input;
    TALEND_FOR (node, parent, "children") {
        const char *name = talend_attribute(node, "name");
        if (rt_says(node, "nodeType", "NAME_SPACE")) {
            talend_bind_prefix(input, name, talend_attribute(node, "defaultValue"));
            continue;
        }
        const char *own = rt_pool_printf(step->pool, "%s/%s%s", path,
                                         rt_says(node, "nodeType", "ATTRIBUT") ? "@" : "", name);
        const char *in_file = rt_pool_printf(step->pool, "%s%s", tree->above, own);
        if (rt_says(node, "loop", "true") && tree->loops++ == 0) {
            talend_set(input->loop.column->element, "path", in_file);
            input->is_loop_optional = rt_says(node, "optional", "true");
        }
        if (!is_blank(talend_attribute(node, "expression")))
            talend_unsettled(step->mapping, step->component,
                             "a look-up by the node %s has no counterpart; give the input on",
                             name);
        talend_declare(step, rt_pool_printf(step->pool, "%s%s", tree->prefix, own),
                       talend_read_node(step->mapping, input, name, in_file, node));
        read_nodes(tree, node, own);
    }
}

static void read_documents(TalendStep *step, const xmlNode *table, TalendFlow *flow)
{
    TALEND_FOR (entry, table, entries(step)) {
        const char *name = talend_attribute(entry, "name");
        const TalendValue *document = talend_field(flow, name);
        if (!talend_seek(entry->children, "children"))
            continue;
        InputTree tree = {
            step, flow,
            .prefix = rt_pool_printf(step->pool, "%s.%s:", talend_attribute(table, "name"), name)};
        bool is_in_file = document && document->type == TALEND_DOCUMENT && !document->tree &&
                          flow->input->loop.column && talend_is_constant(flow->input->where, true);
        if (is_in_file) {
            tree.above = talend_resolve(step->pool, document->sql, "..");
            read_nodes(&tree, entry, "");
        }
        if (tree.loops != 1)
            talend_unsettled(step->mapping, step->component,
                             "the document %s has no counterpart unless it comes from a "
                             "tFileInputXML and has one loop; give the input its paths",
                             name);
    }
}

static const TalendLink *link_named(const TalendComponent *component, const char *name)
{
    for (guint i = 0; i < component->incoming->len; i++)
        if (g_str_equal(((const TalendLink *)component->incoming->pdata[i])->name, name))
            return component->incoming->pdata[i];
    return NULL;
}

static void add_map_keys(TalendStep *step, const xmlNode *element, const TalendFlow *table)
{
    TALEND_FOR (entry, element, entries(step)) {
        const char *name = talend_attribute(entry, "name"),
                   *java = talend_attribute(entry, "expression");
        if (is_blank(java) || rt_says(element, "matchingMode", "ALL_ROWS"))
            continue;
        talend_add_key(step, table, name,
                       talend_translate(step, name, java, talend_field_of(step, table, name).type));
        if (*talend_attribute(entry, "operator") && !rt_says(entry, "operator", "="))
            talend_unsettled(step->mapping, step->component,
                             "the key %s is not compared by =, which has no counterpart; use where",
                             name);
    }
}

/* Returns whether a row gets past it. With `wants_misses`, only those that do not are of use. */
static TalendValue add_lookup(TalendStep *step, const xmlNode *element, const TalendLink *link,
                              bool wants_misses)
{
    TalendFlow table = step->follow(step->mapping, link);
    read_documents(step, element, &table);
    add_map_keys(step, element, &table);
    TalendValue matched = talend_join(step, &table);
    TalendInput *outer = step->flow.input;
    step->flow.input = table.input;
    talend_declare_fields(step, link->name, &table);
    talend_filter(step->mapping, table.input, filter_of(step, element));
    step->flow.input = outer;

    bool is_inner = rt_says(element, "innerJoin", "true");
    for (guint i = 0; i < table.fields->len; i++) {
        TalendField *field = &g_array_index(table.fields, TalendField, i);
        field->value =
            talend_look_up(step, &table, field->name, field->value, !is_inner || wants_misses);
    }
    talend_declare_fields(step, link->name, &table);
    const xmlNode *schema = talend_schema(link->source, link->schema);
    TALEND_FOR (column, schema, "column") {
        const char *name =
            rt_pool_printf(step->pool, "%s.%s", link->name, talend_attribute(column, "name"));
        const TalendValue *value = g_hash_table_lookup(step->scope, name);
        if (value)
            talend_declare(step, name, talend_unless_unset(step, *value, column));
    }
    if (talend_seek(element->children, "globalMapKeysValues"))
        talend_unsettled(step->mapping, step->component,
                         "the globalMap keys of %s have no counterpart; join it by on", link->name);
    if (!rt_says(element, "matchingMode", "ALL_MATCHES")) {
        talend_remark_on_matches(step, &table);
    } else if (is_inner && !wants_misses && outer == step->mapping->inputs->pdata[0]) {
        table.input->multiplies = true;
        step->flow.input = table.input;
        return talend_truth(true);
    } else {
        talend_unsettled(step->mapping, step->component,
                         "all matches of %s have a counterpart only in one inner join of the main "
                         "rows; repeat over that input with from",
                         link->name);
    }
    return is_inner ? matched : talend_truth(true);
}

static bool is_linked(const TalendStep *step, const xmlNode *table)
{
    const GPtrArray *links = step->mapping->item->links;
    for (guint i = 0; i < links->len; i++) {
        const TalendLink *link = links->pdata[i];
        if (link->source == step->component && rt_says(table, "name", link->name))
            return true;
    }
    return false;
}

/* Which rows go to `output`, given which of them get past the inner joins. */
static TalendValue choose_rows(TalendStep *step, const xmlNode *output, TalendValue joined)
{
    RtPool *pool = step->pool;
    TalendValue chosen = joined;
    if (rt_says(output, "reject", "true")) {
        TALEND_FOR (other, output->parent, (const char *)output->name)
            if (!rt_says(other, "reject", "true") && !rt_says(other, "rejectInnerJoin", "true") &&
                !rt_says(other, "isErrorRejectTable", "true") && is_linked(step, other))
                chosen = talend_and(pool, chosen, talend_not(pool, filter_of(step, other)));
    }
    if (rt_says(output, "rejectInnerJoin", "true"))
        chosen = talend_or(pool, talend_not(pool, joined),
                           rt_says(output, "reject", "true") ? chosen : talend_truth(false));
    return talend_and(pool, chosen, filter_of(step, output));
}

static TalendValue entry_value(TalendStep *step, const xmlNode *entry, const xmlNode *schema)
{
    const char *name = talend_attribute(entry, "name"),
               *java = talend_attribute(entry, "expression");
    TalendType type = talend_type(talend_attribute(entry, "type"));
    if (is_blank(java))
        java = talend_attribute(schema, "defaultValue");
    if (is_blank(java))
        java = rt_says(entry, "nullable", "true") || !strchr("irb", (char)type) ? "null"
               : type == TALEND_BOOLEAN                                         ? "false"
                                                                                : "0";
    return talend_keep(step, name, talend_translate(step, name, java, type));
}

static void build_tree(TalendStep *step, const xmlNode *parent, TalendBranch *branch)
{
    TALEND_FOR (node, parent, "children") {
        const char *name = talend_attribute(node, "name"),
                   *java = talend_attribute(node, "expression");
        TalendBranch *child =
            talend_add_branch(step->pool, branch,
                              rt_says(node, "nodeType", "ATTRIBUT")     ? TALEND_ATTRIBUTE
                              : rt_says(node, "nodeType", "NAME_SPACE") ? TALEND_NAMESPACE
                                                                        : TALEND_ELEMENT,
                              name);
        child->is_loop = rt_says(node, "loop", "true");
        child->is_group = rt_says(node, "group", "true");
        child->schema = node;
        const char *fault = NULL;
        child->text = talend_attribute(node, "defaultValue");
        if (!is_blank(java)) /* a node is a string unless someone changed it, and takes any value */
            child->value = talend_java(step->mapping, step->flow.input, step->scope, java, &fault);
        if (fault || rt_says(node, "aggregate", "true"))
            child->value =
                talend_lack(step, name, TALEND_STRING, fault ? fault : "an aggregate node");
        build_tree(step, node, child);
    }
}

static TalendValue build_document(TalendStep *step, const xmlNode *output, const xmlNode *entry)
{
    TalendValue document = talend_atom(TALEND_DOCUMENT, "");
    document.tree = talend_add_branch(step->pool, NULL, TALEND_ELEMENT, "");
    document.tree->keeps_empty = !rt_says(output, "enableEmptyElement", "false");
    build_tree(step, entry, document.tree);
    if (!rt_says(output, "allInOne", "true"))
        talend_unsettled(step->mapping, step->component,
                         "without All in one, %s makes a document of each row, and Talend writes "
                         "them into one file; keep one document, or set mode=\"row\"",
                         step->link->name);
    return document;
}

TalendFlow talend_map_rows(TalendStep *step)
{
    TalendComponent *component = step->component;
    const xmlNode *data = talend_seek(component->element->children, "nodeData"), *output = NULL;
    TALEND_FOR (table, data, word_for(step, "outputTables", "outputTrees")) {
        if (rt_says(table, "name", step->link->name))
            output = table;
        if (rt_says(table, "isJoinTableOf", step->link->name) ||
            (output == table && (rt_says(table, "isErrorRejectTable", "true") ||
                                 rt_says(table, "errorReject", "true"))))
            talend_unsettled(step->mapping, component,
                             "the table %s has no counterpart; its rows are missing",
                             talend_attribute(table, "name"));
    }
    if (!output) {
        talend_unsettled(step->mapping, component, "it has no table %s; map the columns",
                         step->link->name);
        return step->flow;
    }
    TalendValue joined = talend_truth(true);
    TALEND_FOR (table, data, word_for(step, "inputTables", "inputTrees")) {
        const TalendLink *link = link_named(component, talend_attribute(table, "name"));
        if (link && link->is_lookup) {
            joined = talend_and(
                step->pool, joined,
                add_lookup(step, table, link, rt_says(output, "rejectInnerJoin", "true")));
        } else if (link) {
            read_documents(step, table, &step->flow);
            talend_filter(step->mapping, step->flow.input, filter_of(step, table));
        }
    }
    TALEND_FOR (table, data, "varTables")
        TALEND_FOR (entry, table, entries(step))
            talend_declare(step,
                           rt_pool_printf(step->pool, "%s.%s", talend_attribute(table, "name"),
                                          talend_attribute(entry, "name")),
                           entry_value(step, entry, NULL));
    talend_filter(step->mapping, step->flow.input, choose_rows(step, output, joined));

    TalendFlow out = talend_new_flow(step->mapping, step->flow.input);
    out.order = step->flow.order;
    const xmlNode *schema = talend_schema(component, step->link->name);
    const xmlNode *column = schema ? talend_seek(schema->children, "column") : NULL;
    TALEND_FOR (entry, output, entries(step)) {
        talend_add_field(&out, talend_attribute(entry, "name"),
                         talend_seek(entry->children, "children")
                             ? build_document(step, output, entry)
                             : entry_value(step, entry, column));
        column = column ? talend_seek(column->next, "column") : NULL;
    }
    return out;
}
