#include "talend/item.h"

#include "base/error.h"
#include "base/xml.h"

xmlNode *talend_seek(xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && g_str_equal(node->name, name)))
        node = node->next;
    return node;
}

const char *talend_attribute(const xmlNode *element, const char *name)
{
    const char *value = element ? rt_peek(element, name) : NULL;
    return value ? value : "";
}

static const xmlNode *ask(TalendComponent *component, const char *name)
{
    g_hash_table_add(component->asked, (char *)name);
    return g_hash_table_lookup(component->options, name);
}

const char *talend_option(TalendComponent *component, const char *name)
{
    return talend_attribute(ask(component, name), "value");
}

const char *talend_cell(GHashTable *row, const char *name)
{
    const char *value = row ? g_hash_table_lookup(row, name) : NULL;
    return value ? value : "";
}

bool talend_is_on(TalendComponent *component, const char *name)
{
    return g_str_equal(talend_option(component, name), "true");
}

bool talend_is_a(const TalendComponent *component, const char *kind)
{
    return g_str_equal(component->kind, kind);
}

/* The cells stand in one list. A row ends where a cell's name comes again. */
GPtrArray *talend_table(RtPool *pool, TalendComponent *component, const char *name)
{
    GPtrArray *rows = rt_pool_list(pool);
    GHashTable *row = NULL;
    const xmlNode *option = ask(component, name);
    TALEND_FOR (cell, option, "elementValue") {
        const char *column = talend_attribute(cell, "elementRef");
        if (!row || g_hash_table_contains(row, column))
            g_ptr_array_add(rows, row = rt_pool_table(pool));
        g_hash_table_insert(row, (char *)column, (char *)talend_attribute(cell, "value"));
    }
    return rows;
}

const xmlNode *talend_schema(const TalendComponent *component, const char *name)
{
    const xmlNode *usual = NULL;
    TALEND_FOR (schema, component->element, "metadata") {
        if (rt_says(schema, "name", name))
            return schema;
        if (!usual && !rt_says(schema, "connector", "REJECT"))
            usual = schema;
    }
    return usual;
}

const TalendLink *talend_incoming(const TalendComponent *component, bool is_lookup)
{
    for (guint i = 0; i < component->incoming->len; i++)
        if (((const TalendLink *)component->incoming->pdata[i])->is_lookup == is_lookup)
            return component->incoming->pdata[i];
    return NULL;
}

/* Returns whether it is switched on. */
static bool read_component(RtPool *pool, const xmlNode *element, const xmlNode *options,
                           TalendComponent *component)
{
    *component = (TalendComponent){
        .kind = talend_attribute(element, "componentName"),
        .element = element,
        .options = rt_pool_table(pool),
        .asked = rt_pool_table(pool),
        .incoming = rt_pool_list(pool),
    };
    TALEND_FOR (option, options, "elementParameter")
        g_hash_table_insert(component->options, (char *)talend_attribute(option, "name"), option);
    component->name = talend_option(component, "UNIQUE_NAME");
    if (!*component->name)
        component->name = component->kind;
    return !g_str_equal(talend_option(component, "ACTIVATE"), "false");
}

static void read_links(RtPool *pool, TalendItem *item, GHashTable *components)
{
    TALEND_FOR (element, item->job.element, "connection") {
        TalendLink *link = rt_pool_make(pool, TalendLink);
        *link = (TalendLink){
            .name = talend_attribute(element, "label"),
            .connector = talend_attribute(element, "connectorName"),
            .schema = talend_attribute(element, "metaname"),
            .source = g_hash_table_lookup(components, talend_attribute(element, "source")),
            .target = g_hash_table_lookup(components, talend_attribute(element, "target")),
            .is_lookup = rt_says(element, "lineStyle", "8"),
        };
        bool is_merge = rt_says(element, "lineStyle", "10");
        link->carries_rows = link->is_lookup || is_merge || rt_says(element, "lineStyle", "0");
        TalendComponent settings;
        if (!link->source || !link->target || !read_component(pool, element, element, &settings))
            continue;
        g_ptr_array_add(item->links, link);
        if (link->carries_rows)
            g_ptr_array_add(link->target->incoming, link);
    }
}

/* Studio writes none, and its entities could be made to read files or fill memory. */
static void stop_at_doctype(void *data, G_GNUC_UNUSED const xmlChar *name,
                            G_GNUC_UNUSED const xmlChar *public_id,
                            G_GNUC_UNUSED const xmlChar *system_id)
{
    xmlStopParser(data);
}

/* The fault's own words are not kept, since they may quote a password. */
static void note_line(void *data, RtXmlError *fault)
{
    int *line = ((xmlParserCtxt *)data)->_private;
    if (fault->level == XML_ERR_FATAL && *line == 0)
        *line = fault->line;
}

static const xmlNode *parse(RtPool *pool, GBytes *text, int *line)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    if (size == 0)
        return NULL;
    rt_xml_init();
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = line;
    parser->sax->internalSubset = stop_at_doctype;
    parser->sax->serror = note_line;
    xmlDoc *document = xmlCtxtReadMemory(parser, bytes, (int)size, NULL, NULL,
                                         XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_BIG_LINES);
    xmlFreeParserCtxt(parser);
    if (!document)
        return NULL;
    rt_pool_keep(pool, document, (GDestroyNotify)xmlFreeDoc);
    const xmlNode *envelope = talend_seek(document->children, "XMI");
    return talend_seek(envelope ? envelope->children : document->children, "ProcessType");
}

TalendItem *talend_read_item(RtPool *pool, const char *path, GBytes *text, GError **error)
{
    int line = 0;
    const xmlNode *root = parse(pool, text, &line);
    if (!root) {
        rt_fail_at(error, RT_ERROR_JOB, path, (uint64_t)MAX(line, 0),
                   "this is %s Talend job; give an .item file from the project's process folder",
                   line > 0 ? "not well-formed XML, and so no" : "no");
        return NULL;
    }
    TalendItem *item = rt_pool_make(pool, TalendItem);
    read_component(pool, root, talend_seek(root->children, "parameters"), &item->job);
    item->job.name = "the job";
    item->components = rt_pool_list(pool);
    item->links = rt_pool_list(pool);
    GHashTable *by_name = rt_pool_table(pool);
    TALEND_FOR (element, root, "node") {
        TalendComponent *component = rt_pool_make(pool, TalendComponent);
        if (!read_component(pool, element, element, component))
            continue;
        g_ptr_array_add(item->components, component);
        g_hash_table_insert(by_name, (char *)component->name, component);
    }
    read_links(pool, item, by_name);
    return item;
}
