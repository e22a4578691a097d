#include "format/xml/xml_validation.h"

#include "base/xml.h"

enum { LONGEST_REASON = 1000 };

typedef struct {
    RtXmlName name;
    uint64_t line;
} Element;

struct RtXmlValidation {
    RtRows *rows;
    xmlSchemaValidCtxt *checker;
    xmlSchemaSAXPlugStruct *plug;
    xmlSAXHandler *events;
    void *data;
    GArray *open; /* Element */
    bool is_ending;
};

static const Element *innermost(const RtXmlValidation *self)
{
    return &g_array_index(self->open, Element, self->open->len - 1);
}

static void on_fault(void *data, RtXmlError *fault)
{
    RtXmlValidation *self = data;
    if (self->is_ending || self->rows->reporter->stopped || fault->level < XML_ERR_ERROR)
        return;
    g_autofree char *whole = rt_xml_reason(fault);
    g_autoptr(GString) reason = g_string_new(whole);
    /* Within a document that the schema knows, its namespace is long and tells nothing. */
    g_autofree char *own = g_strdup_printf(
        "{%s}", innermost(self)->name.uri ? (const char *)innermost(self)->name.uri : "");
    if (fault->code != XML_SCHEMAV_CVC_ELT_1 &&
        innermost(self)->name.uri == g_array_index(self->open, Element, 0).name.uri)
        g_string_replace(reason, own, "", 0);
    g_autofree char *shown =
        g_utf8_substring(reason->str, 0, MIN(g_utf8_strlen(reason->str, -1), LONGEST_REASON));
    RtOrigin origin = {.file = self->rows->file, .line = innermost(self)->line};
    rt_stop_at(self->rows->reporter, &origin, NULL,
               "the document fails its schema: %s; ask its sender for a valid one", shown);
}

RtXmlValidation *rt_xml_validation_new(RtRows *rows)
{
    if (!rows->input->schema)
        return NULL;
    RtXmlValidation *self = g_new0(RtXmlValidation, 1);
    self->rows = rows;
    self->open = g_array_new(FALSE, FALSE, sizeof(Element));
    self->checker = xmlSchemaNewValidCtxt(rows->input->schema);
    xmlSchemaSetValidStructuredErrors(self->checker, on_fault, self);
    self->plug = xmlSchemaSAXPlug(self->checker, &self->events, &self->data);
    return self;
}

void rt_xml_validation_free(RtXmlValidation *self)
{
    /* libxml2 leaks what it holds for the xs:unique and xs:key of elements that stay open. */
    self->is_ending = true;
    while (self->open->len > 0)
        rt_xml_validate_close(self);
    xmlSchemaSAXUnplug(self->plug);
    xmlSchemaFreeValidCtxt(self->checker);
    g_array_unref(self->open);
    g_free(self);
}

void rt_xml_validate_open(RtXmlValidation *self, const RtXmlTag *tag, uint64_t line)
{
    g_array_append_val(self->open, ((Element){tag->name, line}));
    self->events->startElementNs(self->data, tag->name.local, tag->prefix, tag->name.uri,
                                 (int)tag->binding_count, (const xmlChar **)tag->bindings,
                                 (int)tag->attribute_count, 0, (const xmlChar **)tag->attributes);
}

void rt_xml_validate_close(RtXmlValidation *self)
{
    RtXmlName name = innermost(self)->name;
    self->events->endElementNs(self->data, name.local, NULL, name.uri);
    g_array_set_size(self->open, self->open->len - 1);
}

void rt_xml_validate_text(RtXmlValidation *self, RtCell text)
{
    if (self->open->len > 0 && text.size > 0)
        self->events->characters(self->data, BAD_CAST text.text, (int)text.size);
}
