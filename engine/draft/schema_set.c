#include "draft/schema_set.h"

#include <libxml/uri.h>

struct RtSchemaSet {
    GHashTable *documents;   /* address → xmlDoc, whose _private is its target namespace */
    GHashTable *definitions; /* "kind {uri}name" → xmlNode */
    GPtrArray *elements;
    GHashTable *prefixes; /* URI → prefix, both interned */
    GHashTable *taken_prefixes;
    const char *target;
};

const char *rt_xsd_get(const xmlNode *node, const char *attribute)
{
    const xmlAttr *found = xmlHasNsProp(node, BAD_CAST attribute, NULL);
    if (!found || found->type != XML_ATTRIBUTE_NODE)
        return NULL;
    return found->children ? (const char *)found->children->content : "";
}

bool rt_xsd_is(const xmlNode *node, const char *name)
{
    return xmlStrEqual(node->name, BAD_CAST name);
}

const char *rt_xsd_namespace(const xmlNode *declaration)
{
    const xmlNode *schema = xmlDocGetRootElement(declaration->doc);
    const char *form = rt_xsd_get(declaration, "form");
    if (!form)
        form = rt_xsd_get(schema, rt_xsd_is(declaration, "element") ? "elementFormDefault"
                                                                    : "attributeFormDefault");
    bool qualified = declaration->parent == schema || g_strcmp0(form, "qualified") == 0;
    return qualified ? declaration->doc->_private : NULL;
}

static char *key_of(const char *kind, const char *uri, const char *name)
{
    return g_strstrip(g_strdup_printf("%s {%s}%s", kind, uri ? uri : "", name));
}

static void define(RtSchemaSet *set, xmlNode *node)
{
    const char *name = rt_xsd_get(node, "name");
    if (!name)
        return;
    bool is_type = rt_xsd_is(node, "complexType") || rt_xsd_is(node, "simpleType");
    const char *kind = is_type ? "type" : (const char *)node->name;
    g_hash_table_insert(set->definitions, key_of(kind, node->doc->_private, name), node);
    if (rt_xsd_is(node, "element"))
        g_ptr_array_add(set->elements, node);
}

static void offer_prefix(RtSchemaSet *set, const char *uri, const char *prefix)
{
    uri = g_intern_string(uri);
    prefix = g_intern_string(prefix);
    if (prefix && !g_hash_table_contains(set->prefixes, uri) &&
        g_hash_table_add(set->taken_prefixes, (char *)prefix))
        g_hash_table_insert(set->prefixes, (char *)uri, (char *)prefix);
}

/* An included file with no namespace of its own takes on `inherited`. */
static void load(RtSchemaSet *set, const char *address, const char *inherited)
{
    if (g_hash_table_contains(set->documents, address))
        return;
    xmlDoc *document = xmlReadFile(address, NULL, XML_PARSE_NOENT);
    if (!document)
        return;
    xmlNode *schema = xmlDocGetRootElement(document);
    const char *own = rt_xsd_get(schema, "targetNamespace");
    const char *target = own ? g_intern_string(own) : inherited;
    document->_private = (char *)target;
    if (g_hash_table_size(set->documents) == 0)
        set->target = target;
    g_hash_table_insert(set->documents, g_strdup(address), document);

    for (const xmlNs *ns = schema->nsDef; ns; ns = ns->next)
        offer_prefix(set, (const char *)ns->href, (const char *)ns->prefix);
    for (xmlNode *node = xmlFirstElementChild(schema); node; node = xmlNextElementSibling(node))
        define(set, node);
    for (xmlNode *node = xmlFirstElementChild(schema); node; node = xmlNextElementSibling(node)) {
        const char *location = rt_xsd_get(node, "schemaLocation");
        xmlChar *other = location ? xmlBuildURI(BAD_CAST location, BAD_CAST address) : NULL;
        if (other)
            load(set, (char *)other, rt_xsd_is(node, "import") ? NULL : target);
        xmlFree(other);
    }
}

RtSchemaSet *rt_schema_set_load(const char *path, GError **error)
{
    xmlSchema *compiled = rt_xml_load_schema(path, error);
    if (!compiled)
        return NULL;
    xmlSchemaFree(compiled);

    RtSchemaSet *set = g_new(RtSchemaSet, 1);
    *set = (RtSchemaSet){
        .documents =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)xmlFreeDoc),
        .definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .elements = g_ptr_array_new(),
        .prefixes = g_hash_table_new(NULL, NULL),
        .taken_prefixes = g_hash_table_new(NULL, NULL),
    };
    offer_prefix(set, (const char *)XML_XML_NAMESPACE, "xml");
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *address = g_filename_to_uri(absolute, NULL, NULL);
    load(set, address, NULL);
    return set;
}

void rt_schema_set_free(RtSchemaSet *set)
{
    g_hash_table_unref(set->documents);
    g_hash_table_unref(set->definitions);
    g_ptr_array_unref(set->elements);
    g_hash_table_unref(set->prefixes);
    g_hash_table_unref(set->taken_prefixes);
    g_free(set);
}

const GPtrArray *rt_schema_elements(const RtSchemaSet *set)
{
    return set->elements;
}

xmlNode *rt_schema_follow(const RtSchemaSet *set, xmlNode *node, const char *attribute,
                          const char *kind)
{
    const char *name = rt_xsd_get(node, attribute);
    if (!name)
        return NULL;
    const char *colon = strchr(name, ':');
    g_autofree char *prefix = colon ? g_strndup(name, (size_t)(colon - name)) : NULL;
    const xmlNs *ns = xmlSearchNs(node->doc, node, BAD_CAST prefix);
    bool is_chameleon = !rt_xsd_get(xmlDocGetRootElement(node->doc), "targetNamespace");
    const char *uri = ns ? (const char *)ns->href : is_chameleon ? node->doc->_private : NULL;
    g_autofree char *key = key_of(kind, uri, colon ? colon + 1 : name);
    return g_hash_table_lookup(set->definitions, key);
}

static void collect_references(const RtSchemaSet *set, xmlNode *parent, GHashTable *referred)
{
    for (xmlNode *node = xmlFirstElementChild(parent); node; node = xmlNextElementSibling(node)) {
        if (rt_xsd_is(node, "element"))
            g_hash_table_add(referred, rt_schema_follow(set, node, "ref", "element"));
        collect_references(set, node, referred);
    }
}

GPtrArray *rt_schema_likely_roots(const RtSchemaSet *set)
{
    g_autoptr(GHashTable) referred = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) documents = g_hash_table_get_values(set->documents);
    for (const GList *next = documents; next; next = next->next)
        collect_references(set, xmlDocGetRootElement(next->data), referred);

    GPtrArray *roots = g_ptr_array_new();
    for (guint i = 0; i < set->elements->len; i++) {
        xmlNode *element = set->elements->pdata[i];
        if (element->doc->_private == set->target && !g_hash_table_contains(referred, element) &&
            !rt_xsd_get(element, "substitutionGroup"))
            g_ptr_array_add(roots, element);
    }
    return roots;
}

const char *rt_schema_prefix(RtSchemaSet *set, const char *uri)
{
    uri = g_intern_string(uri);
    for (guint number = 1; !g_hash_table_contains(set->prefixes, uri); number++) {
        g_autofree char *prefix = g_strdup_printf("ns%u", number);
        offer_prefix(set, uri, prefix);
    }
    return g_hash_table_lookup(set->prefixes, uri);
}
