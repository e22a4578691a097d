/* Checks a job against rowtree-job.xsd. libxml2 judges; the XSD's own elements give the words. */
#include "base/xml.h"
#include "job/loader.h"

#include <libxml/xmlregexp.h>

static const char xsd_text[] = {
#include "job/rowtree-job.xsd.inc"
};

typedef struct {
    RtLoader *loader;
    const xmlNode *xsd;
} Grammar;

static void collect(const xmlNode *node, const char *kind, GPtrArray *found)
{
    for (xmlNode *child = node->children; child; child = child->next) {
        if (rt_is_element(child, kind))
            g_ptr_array_add(found, child);
        else if (child->type == XML_ELEMENT_NODE)
            collect(child, kind, found);
    }
}

/* The XSD's elements of one kind, at any depth below `node`. */
static GPtrArray *parts(const Grammar *grammar, const xmlNode *node, const char *kind)
{
    GPtrArray *found = rt_pool_list(grammar->loader->scratch);
    collect(node, kind, found);
    return found;
}

static const xmlNode *named(const GPtrArray *declarations, const void *name)
{
    for (guint i = 0; i < declarations->len; i++)
        if (rt_says(declarations->pdata[i], "name", name))
            return declarations->pdata[i];
    return NULL;
}

static const char *listed(const Grammar *grammar, const GPtrArray *declarations,
                          const char *attribute)
{
    GPtrArray *words = rt_pool_list(grammar->loader->scratch);
    for (guint i = 0; i < declarations->len; i++)
        g_ptr_array_add(words, (char *)rt_peek(declarations->pdata[i], attribute));
    return rt_load_choices(grammar->loader, words);
}

/* The type that the XSD gives an element, or NULL if it has no place there. */
static const xmlNode *type_of(const Grammar *grammar, const xmlNode *element)
{
    const char *type = "job";
    if (element->parent->type == XML_ELEMENT_NODE) {
        const xmlNode *outer = type_of(grammar, element->parent);
        const xmlNode *declaration =
            outer && !element->ns ? named(parts(grammar, outer, "element"), element->name) : NULL;
        type = declaration ? rt_peek(declaration, "type") : "";
    }
    return named(parts(grammar, grammar->xsd, "complexType"), type);
}

static void explain_stranger(const Grammar *grammar, const xmlNode *element)
{
    const xmlNode *parent = element->parent;
    const xmlNode *type = type_of(grammar, parent);
    if (!type)
        return;
    const GPtrArray *allowed = parts(grammar, type, "element");
    const char *advice = allowed->len > 0 ? "use " : "remove it";
    if (element->ns)
        rt_load_fail(grammar->loader, rt_line(element),
                     "<%s> is in a namespace; put xmlns only on the elements inside <template>",
                     element->name);
    if (xmlStrEqual(element->name, BAD_CAST "unsettled"))
        rt_load_fail(grammar->loader, rt_line(element),
                     "this job was imported with something left to settle; settle what its "
                     "comments name, then take <unsettled/> out");
    rt_load_fail(grammar->loader, rt_line(element), "<%s> cannot stand in <%s>; %s%s",
                 element->name, parent->name, advice, listed(grammar, allowed, "name"));
}

/* What a value of this type should be, or NULL if `value` is one. */
static const char *advice_on(const Grammar *grammar, const xmlNode *type, const char *value)
{
    const GPtrArray *choices = parts(grammar, type, "enumeration");
    for (guint i = 0; i < choices->len; i++)
        if (rt_says(choices->pdata[i], "value", value))
            return NULL;
    if (choices->len > 0)
        return listed(grammar, choices, "value");

    const char *pattern = rt_peek(parts(grammar, type, "pattern")->pdata[0], "value");
    xmlRegexp *expression = xmlRegexpCompile((const xmlChar *)pattern);
    bool fits = xmlRegexpExec(expression, (const xmlChar *)value) == 1;
    xmlRegFreeRegexp(expression);
    const xmlNode *documentation = parts(grammar, type, "documentation")->pdata[0];
    return fits ? NULL : (const char *)documentation->children->content;
}

static void explain_attributes(const Grammar *grammar, const xmlNode *element, const xmlNode *type)
{
    RtLoader *loader = grammar->loader;
    const GPtrArray *allowed = parts(grammar, type, "attribute");
    const GPtrArray *value_types = parts(grammar, grammar->xsd, "simpleType");
    for (const xmlAttr *it = element->properties; it && !rt_load_failed(loader); it = it->next) {
        const xmlNode *declaration = it->ns ? NULL : named(allowed, it->name);
        if (!declaration) {
            rt_load_fail(loader, rt_line(element), "<%s> has no attribute %s; %s%s", element->name,
                         rt_load_quote(loader, (const char *)it->name),
                         allowed->len > 0 ? "use " : "remove it", listed(grammar, allowed, "name"));
            return;
        }
        const char *value = rt_peek(element, (const char *)it->name);
        const xmlNode *value_type = named(value_types, rt_peek(declaration, "type"));
        const char *advice = value_type ? advice_on(grammar, value_type, value) : NULL;
        if (advice)
            rt_load_fail(loader, rt_line(element), "%s cannot be %s; use %s", it->name,
                         rt_load_quote(loader, value), advice);
    }
    for (guint i = 0; i < allowed->len; i++) {
        const char *name = rt_peek(allowed->pdata[i], "name");
        if (rt_says(allowed->pdata[i], "use", "required") && !rt_peek(element, name))
            rt_load_fail(loader, rt_line(element), "<%s> has no %s; add %s=\"%s\"", element->name,
                         name, name, g_str_equal(name, "version") ? "1" : "…");
    }
}

static void explain_content(const Grammar *grammar, const xmlNode *element, const xmlNode *type)
{
    RtLoader *loader = grammar->loader;
    bool takes_text = parts(grammar, type, "simpleContent")->len > 0;
    bool takes_elements =
        parts(grammar, type, "any")->len > 0 || parts(grammar, type, "element")->len > 0;
    for (const xmlNode *child = element->children; child; child = child->next) {
        bool is_text = child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE;
        if (is_text && !takes_text && !xmlIsBlankNode(child))
            rt_load_fail(loader, rt_line(element), "<%s> cannot hold the text %s; remove it",
                         element->name, rt_load_quote(loader, g_strstrip((char *)child->content)));
        else if (child->type == XML_ELEMENT_NODE && !takes_elements)
            explain_stranger(grammar, child);
        if (rt_load_failed(loader))
            return;
    }
}

static void explain(void *data, RtXmlError *fault)
{
    const Grammar *grammar = data;
    const xmlNode *element = fault->node;
    if (rt_load_failed(grammar->loader))
        return;
    if (element && element->type == XML_ELEMENT_NODE) {
        const xmlNode *type = type_of(grammar, element);
        if (type) {
            explain_attributes(grammar, element, type);
            explain_content(grammar, element, type);
        } else {
            explain_stranger(grammar, element);
        }
    }
    rt_load_fail(grammar->loader, element ? rt_line(element) : 0,
                 "this does not fit rowtree-job.xsd; see rowtree-job(5)");
}

/* To an XSD, even a line break is too much content for an element that has none. */
static void drop_blanks(xmlNode *element)
{
    for (xmlNode *child = element->children, *next; child; child = next) {
        next = child->next;
        if (child->type == XML_TEXT_NODE && xmlIsBlankNode(child)) {
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        } else if (child->type == XML_ELEMENT_NODE && !rt_is_element(child, "template")) {
            drop_blanks(child);
        }
    }
}

void rt_check_grammar(RtLoader *loader, xmlNode *root)
{
    if (!rt_is_element(root, "job") || root->ns) {
        rt_load_fail(loader, rt_line(root),
                     "this is not a job; one starts with <job version=\"1\">, in no namespace");
        return;
    }
    drop_blanks(root);
    g_autoptr(xmlDoc) xsd = xmlReadMemory(xsd_text, sizeof xsd_text, NULL, NULL, 0);
    xmlSchemaParserCtxt *compiler = xmlSchemaNewDocParserCtxt(xsd);
    xmlSchema *schema = xmlSchemaParse(compiler);
    xmlSchemaFreeParserCtxt(compiler);

    Grammar grammar = {loader, xmlDocGetRootElement(xsd)};
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    xmlSchemaSetValidStructuredErrors(validator, explain, &grammar);
    if (xmlSchemaValidateDoc(validator, root->doc) != 0)
        rt_load_fail(loader, 0, "the job does not fit rowtree-job.xsd; see rowtree-job(5)");
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
}
