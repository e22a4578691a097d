/* Reads XML with libxml2's push parser, which builds no tree.
 *
 * The parser knows only the entities that get_entity() hands it. Those are the document's own
 * internal ones, so nothing is ever loaded, and each expansion is counted. */
#include "format/xml/xml_reader.h"
#include "base/xml.h"
#include "format/xml/xml_match.h"
#include "format/xml/xml_validation.h"

#include <libxml/entities.h>
#include <libxml/parserInternals.h>

enum {
    PUSHED_AT_ONCE = 64 * 1024,
    EBCDIC_LESS_THAN = 0x4C,
    EBCDIC_GREATER_THAN = 0x6E,
    DECLARATION_SIZE = 200,
    /* Entities may give this much text, and this many times the document's size besides. */
    FREE_EXPANSION = 1024 * 1024,
    MOST_EXPANSION = 10,
    COST_OF_REFERENCE = 20,
    MOST_DECLARED = 8 * 1024 * 1024,
    /* libxml2's time grows with the square of each of these. */
    MOST_ATTRIBUTES = 1000,
    MOST_NAMES = 100000,
};

typedef struct {
    RtReader reader;
    RtRows rows;
    xmlParserCtxt *parser;
    xmlDoc *entities;
    RtXmlMatcher *matcher;
    RtXmlValidation *validation; /* or NULL */
    GString *held;               /* bytes that wait to be pushed */
    uint64_t size;               /* pushed so far */
    uint64_t expanded;
    char first_byte;
    bool has_root;
    bool after_cr; /* in a CDATA section */
    bool finished;
} XmlReader;

/* Once the run has stopped, the parser goes on to the end of its bytes, unheard. */
static bool has_stopped(const XmlReader *self)
{
    return self->rows.reporter->stopped;
}

static uint64_t current_line(const XmlReader *self)
{
    return self->parser->inputNr > 0 ? (unsigned)self->parser->inputTab[0]->line : 0;
}

static bool stop(XmlReader *self, const char *fault, const char *advice)
{
    RtOrigin origin = {.file = self->rows.file, .line = current_line(self)};
    return !has_stopped(self) &&
           rt_stop_at(self->rows.reporter, &origin, NULL, "%s; %s", fault, advice);
}

/* The parser stands at the end of the tag, and no "<" can be inside one. */
static uint64_t line_of_tag(const XmlReader *self)
{
    const xmlParserInput *input = self->parser->input;
    uint64_t line = current_line(self);
    if (self->parser->depth == 0)
        for (const xmlChar *at = input->cur; at > input->base && *--at != '<';)
            line -= *at == '\n';
    return line;
}

static bool stop_at_attributes(XmlReader *self)
{
    return stop(self, "an element has more than 1,000 attributes, which is the limit",
                "make elements of them");
}

static void stop_at_false_mark(XmlReader *self)
{
    stop(self, "the byte-order mark says UTF-8, and the declaration names another encoding",
         "correct the declaration");
}

static void on_open(void *data, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                    int binding_count, const xmlChar **bindings, int attribute_count,
                    G_GNUC_UNUSED int defaulted_count, const xmlChar **attributes)
{
    XmlReader *self = data;
    RtXmlTag tag = {
        .name = {local, uri},
        .prefix = prefix,
        .bindings = (const RtXmlBinding *)bindings,
        .binding_count = (size_t)binding_count,
        .attributes = (const RtXmlAttribute *)attributes,
        .attribute_count = (size_t)attribute_count,
    };
    if (!self->has_root && self->first_byte == *RT_BYTE_ORDER_MARK &&
        self->parser->inputTab[0]->buf->encoder)
        stop_at_false_mark(self);
    if (attribute_count + binding_count > MOST_ATTRIBUTES)
        stop_at_attributes(self);
    self->has_root = true;
    self->after_cr = false;
    if (self->validation && !has_stopped(self))
        rt_xml_validate_open(self->validation, &tag, line_of_tag(self));
    if (!has_stopped(self))
        rt_xml_match_open(self->matcher, &tag, line_of_tag(self));
}

static void on_close(void *data, const xmlChar *local, const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *uri)
{
    XmlReader *self = data;
    self->after_cr = false;
    if (self->validation && !has_stopped(self))
        rt_xml_validate_close(self->validation);
    if (!has_stopped(self))
        rt_xml_match_close(self->matcher, prefix, local);
}

static void on_text(void *data, const xmlChar *text, int size)
{
    XmlReader *self = data;
    self->after_cr = false;
    if (self->validation && !has_stopped(self))
        rt_xml_validate_text(self->validation, (RtCell){(const char *)text, (size_t)size});
    if (!has_stopped(self))
        rt_xml_match_text(self->matcher, (RtCell){(const char *)text, (size_t)size});
}

/* The push parser leaves line ends in CDATA as they are. */
static void on_cdata(void *data, const xmlChar *text, int size)
{
    XmlReader *self = data;
    const xmlChar *end = text + size;
    while (text < end) {
        text += self->after_cr && *text == '\n';
        const xmlChar *carriage = memchr(text, '\r', (size_t)(end - text));
        on_text(self, text, (int)((carriage ? carriage : end) - text));
        if (!carriage)
            break;
        on_text(self, BAD_CAST "\n", 1);
        self->after_cr = true;
        text = carriage + 1;
    }
}

static void on_comment(void *data, const xmlChar *text)
{
    XmlReader *self = data;
    g_autofree char *markup = g_strconcat("<!--", (const char *)text, "-->", NULL);
    if (!has_stopped(self))
        rt_xml_match_remark(self->matcher, markup);
}

static void on_instruction(void *data, const xmlChar *target, const xmlChar *text)
{
    XmlReader *self = data;
    g_autofree char *markup = g_strconcat("<?", (const char *)target, text ? " " : "",
                                          text ? (const char *)text : "", "?>", NULL);
    if (!has_stopped(self))
        rt_xml_match_remark(self->matcher, markup);
}

static void on_entity(void *data, const xmlChar *name, int type,
                      G_GNUC_UNUSED const xmlChar *public_id,
                      G_GNUC_UNUSED const xmlChar *system_id, xmlChar *content)
{
    XmlReader *self = data;
    if (type == XML_INTERNAL_GENERAL_ENTITY || type == XML_INTERNAL_PARAMETER_ENTITY)
        xmlAddDocEntity(self->entities, name, type, NULL, NULL, content);
    else if (type == XML_EXTERNAL_PARAMETER_ENTITY) /* a part of the DTD, skipped like the rest */
        xmlAddDocEntity(self->entities, name, XML_INTERNAL_PARAMETER_ENTITY, NULL, NULL,
                        BAD_CAST "");
}

static bool stop_runaway(XmlReader *self)
{
    return stop(self,
                "entities refer to themselves, or expand to far more than the document's size",
                "write the text out in full");
}

static xmlEntity *count_expansion(XmlReader *self, xmlEntity *entity)
{
    self->expanded += entity ? (uint64_t)entity->length + COST_OF_REFERENCE : 0;
    if (self->expanded > FREE_EXPANSION + MOST_EXPANSION * self->size)
        stop_runaway(self);
    return has_stopped(self) ? NULL : entity;
}

static xmlEntity *get_entity(void *data, const xmlChar *name)
{
    XmlReader *self = data;
    return count_expansion(self, xmlGetDocEntity(self->entities, name));
}

static xmlEntity *get_parameter_entity(void *data, const xmlChar *name)
{
    XmlReader *self = data;
    return count_expansion(self, xmlGetParameterEntity(self->entities, name));
}

static void stop_unfinished(XmlReader *self)
{
    if (!self->has_root) {
        stop(self, "the file holds no XML document",
             "check that it is whole, and the job's format");
        return;
    }
    g_autofree char *fault =
        g_strdup_printf("the file ends before </%.200s>", (const char *)self->parser->name);
    g_autofree char *shown = g_utf8_make_valid(fault, -1);
    stop(self, shown, "it is cut short, so get the whole file again");
}

static void on_fault(void *data, RtXmlError *fault)
{
    XmlReader *self = data;
#if LIBXML_VERSION >= 21200
    if (fault->code == XML_WAR_ENCODING_MISMATCH && self->first_byte == *RT_BYTE_ORDER_MARK)
        stop_at_false_mark(self);
#endif
    /* A namespace's name is only compared, so it need not be a sound URI. */
    if (fault->level < XML_ERR_ERROR || fault->code == XML_WAR_NS_URI || has_stopped(self))
        return;
    g_autofree char *reason = rt_xml_reason(fault);
    if (fault->code == XML_ERR_ENTITY_LOOP || g_str_has_prefix(reason, "Maximum entity"))
        stop_runaway(self);
    else if (fault->code == XML_ERR_INVALID_ENCODING)
        stop(self, reason, "save the document as UTF-8, or declare the encoding that it has");
    else if (fault->code == XML_ERR_UNDECLARED_ENTITY || fault->code == XML_WAR_UNDECLARED_ENTITY)
        stop(self, reason,
             "external entities and DTDs are never loaded, so put its text in the document");
    else if (fault->code == XML_ERR_DOCUMENT_EMPTY ||
             (fault->code == XML_ERR_TAG_NOT_FINISHED && self->finished) ||
             (fault->code == XML_ERR_DOCUMENT_END && (!self->has_root || self->parser->name)))
        stop_unfinished(self);
    else
        stop(self, reason, "correct the document: it is not well-formed XML");
}

/* The parser keeps a tag, comment or CDATA section until its end has come. */
static size_t unparsed_size(const XmlReader *self)
{
    const xmlParserInput *input = self->parser->input;
    return input ? (size_t)(input->end - input->cur) : 0;
}

static size_t longest_markup(const XmlReader *self)
{
    return MAX(self->rows.input->max_row, XML_MAX_TEXT_LENGTH) + PUSHED_AT_ONCE;
}

static bool push(XmlReader *self, const char *bytes, size_t size, bool is_last)
{
    if (self->size == 0 && size > 0)
        self->first_byte = *bytes;
    self->size += size;
    /* A failure of the decoder shows only in the result. */
    int result = xmlParseChunk(self->parser, bytes, (int)size, is_last);
    if (result != XML_ERR_OK && (self->parser->disableSAX || !self->parser->wellFormed))
        return stop(self, "bytes on or after this line are not in the document's encoding",
                    "correct its declaration");
    if (!self->has_root && self->size > MOST_DECLARED)
        return stop(self, "more than 8 MiB come before the root element, which is the limit",
                    "shorten the DTD");
    if (xmlDictSize(self->parser->dict) > MOST_NAMES)
        return stop(self, "the document has more than 100,000 different names, which is the limit",
                    "put what varies into text or attributes");
    if (!has_stopped(self) && unparsed_size(self) > longest_markup(self))
        return rt_rows_stop_too_long(&self->rows, current_line(self));
    return !has_stopped(self);
}

/* Of a start tag that is so long that the parser waits for its end, which may be among the held
 * bytes. Those can be read only if they are UTF-8. */
static size_t count_waiting_attributes(const XmlReader *self)
{
    const xmlParserInput *input = self->parser->input;
    if (unparsed_size(self) < 2 || input->cur[0] != '<' || strchr("!?/", input->cur[1]))
        return 0;
    RtCell parts[] = {{(const char *)input->cur, unparsed_size(self)},
                      {self->held->str, input->buf && input->buf->encoder ? 0 : self->held->len}};
    size_t count = 0;
    char quote = 0;
    for (const RtCell *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        for (const char *at = part->text; at < part->text + part->size; at++) {
            if (!quote && *at == '>')
                return count;
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            count += !quote && *at == '=';
        }
    }
    return count;
}

static bool push_held(XmlReader *self)
{
    if (self->parser->instate == XML_PARSER_START_TAG &&
        count_waiting_attributes(self) > MOST_ATTRIBUTES)
        return stop_at_attributes(self);
    bool goes_on = push(self, self->held->str, self->held->len, false);
    g_string_truncate(self->held, 0);
    return goes_on;
}

/* The parser searches all that it keeps at each push, so the pushes must grow with that. */
static bool push_or_hold(XmlReader *self, const char *bytes, size_t size)
{
    size_t unparsed = unparsed_size(self);
    if (unparsed <= PUSHED_AT_ONCE)
        return push(self, bytes, size, false);
    g_string_append_len(self->held, bytes, (gssize)size);
    return self->held->len < MIN(unparsed, longest_markup(self) - unparsed) / 4 || push_held(self);
}

static bool feed(RtReader *reader, const char *bytes, size_t size)
{
    XmlReader *self = (XmlReader *)reader;
    GString *head = self->held;
    size_t at = 0;
    rt_xml_init(); /* a run may move between threads */

    /* libxml2 takes all of its first bytes for one EBCDIC page, and needs the whole declaration
     * among them. So that is pushed by itself. */
    if (self->size == 0 && size > 0 && (head->len > 0 || *bytes == EBCDIC_LESS_THAN)) {
        const char *end = memchr(bytes, EBCDIC_GREATER_THAN, size);
        at = MIN(end ? (size_t)(end + 1 - bytes) : size, DECLARATION_SIZE - head->len);
        g_string_append_len(head, bytes, (gssize)at);
        if ((end || head->len == DECLARATION_SIZE) && !push_held(self))
            return false;
    }
    for (; at < size; at += PUSHED_AT_ONCE)
        if (!push_or_hold(self, bytes + at, MIN(size - at, PUSHED_AT_ONCE)))
            return false;
    return true;
}

static bool finish(RtReader *reader)
{
    XmlReader *self = (XmlReader *)reader;
    if (self->finished)
        return true;
    self->finished = true;
    rt_xml_init();
    if (self->held->len > 0 && !push_held(self))
        return false;
    if (push(self, NULL, 0, true) && (!self->has_root || self->parser->name))
        stop_unfinished(self);
    return !has_stopped(self);
}

static void free_reader(RtReader *reader)
{
    XmlReader *self = (XmlReader *)reader;
    g_clear_pointer(&self->validation, rt_xml_validation_free);
    rt_xml_matcher_free(self->matcher);
    xmlFreeDoc(self->parser->myDoc); /* the parser makes one if it meets an entity */
    xmlFreeParserCtxt(self->parser);
    xmlFreeDoc(self->entities);
    g_string_free(self->held, TRUE);
    rt_rows_clear(&self->rows);
    g_free(self);
}

RtReader *rt_xml_reader_new(const RtRows *rows)
{
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_open,
        .endElementNs = on_close,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_cdata,
        .comment = on_comment,
        .processingInstruction = on_instruction,
        .entityDecl = on_entity,
        .getEntity = get_entity,
        .getParameterEntity = get_parameter_entity,
        .serror = on_fault,
    };
    rt_xml_init();
    XmlReader *self = g_new0(XmlReader, 1);
    self->reader = (RtReader){feed, rt_end_no_row, finish, free_reader, NULL};
    self->rows = *rows;
    self->parser = xmlCreatePushParserCtxt(&handler, self, NULL, 0, NULL);
    /* HUGE lifts libxml2's limits on size, depth and entities. This reader has its own. */
    xmlCtxtUseOptions(self->parser, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE);
    xmlDictSetLimit(self->parser->dict, XML_MAX_DICTIONARY_LIMIT);
    self->held = g_string_new(NULL);
    self->entities = xmlNewDoc(NULL);
    xmlCreateIntSubset(self->entities, BAD_CAST "entities", NULL, NULL);
    self->matcher = rt_xml_matcher_new(&self->rows, self->parser->dict);
    self->validation = rt_xml_validation_new(&self->rows);
    return &self->reader;
}
