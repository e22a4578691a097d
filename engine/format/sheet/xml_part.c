#include "format/sheet/xml_part.h"

#include "base/error.h"
#include "base/xml.h"

#include <libxml/parserInternals.h>

enum {
    PUSHED_AT_ONCE = 32 * 1024,
    MOST_DIGITS = 12,
    LONGEST_NAME = 128, /* of a root that is searched for, with its prefix */
    /* No real workbook comes near these, and libxml2's time grows with the square of most. */
    LONGEST_TAG = 256 * 1024,
    MOST_ATTRIBUTES = 500,
    MOST_NAMES = 100000,
    MOST_DEPTH = 200,
};

typedef struct {
    RtWorkbook *book;
    const char *path;
    const RtPartReader *reader;
    void *data;
    xmlParserCtxt *parser;
    unsigned depth;
    unsigned unread_depth; /* of the elements that are being passed over */
    bool has_root;
    GString *searched; /* the latest bytes, until the reader's own root is found; else NULL */
} Part;

static bool is_wanted(const Part *part)
{
    if (part->reader->root && part->has_root && part->depth == 0)
        return false;
    return part->book->next == RT_NEXT_ROW ||
           (part->book->next == RT_NEXT_SHEET && !part->reader->is_sheet);
}

static bool fail(Part *part, const char *reason)
{
    g_autofree char *path = rt_printable(part->path, strlen(part->path));
    g_autofree char *detail = g_strdup_printf("%s: %s", path, reason);
    return is_wanted(part) && rt_workbook_fail_damaged(part->book, detail);
}

static void on_open(void *data, const xmlChar *local, G_GNUC_UNUSED const xmlChar *prefix,
                    G_GNUC_UNUSED const xmlChar *uri, G_GNUC_UNUSED int binding_count,
                    G_GNUC_UNUSED const xmlChar **bindings, int attribute_count,
                    G_GNUC_UNUSED int defaulted_count, const xmlChar **attributes)
{
    Part *part = data;
    RtTag tag = {(const char *)local, part->depth++, (size_t)attribute_count, attributes};
    part->has_root = true;
    if (attribute_count + part->parser->nsNr / 2 > MOST_ATTRIBUTES || tag.depth > MOST_DEPTH)
        fail(part, "an element lies too deep, or has too many attributes");
    if (part->unread_depth > 0 || !is_wanted(part) || !part->reader->open(part->data, &tag))
        part->unread_depth++;
}

static void on_close(void *data, const xmlChar *local, G_GNUC_UNUSED const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *uri)
{
    Part *part = data;
    RtTag tag = {.name = (const char *)local, .depth = --part->depth};
    if (part->unread_depth > 0)
        part->unread_depth--;
    else if (part->reader->close && is_wanted(part))
        part->reader->close(part->data, &tag);
}

static void on_text(void *data, const xmlChar *text, int size)
{
    Part *part = data;
    if (part->unread_depth == 0 && part->reader->text && is_wanted(part))
        part->reader->text(part->data, (RtCell){(const char *)text, (size_t)size});
}

static void on_doctype(void *data, G_GNUC_UNUSED const xmlChar *name,
                       G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id)
{
    Part *part = data;
    fail(part, "it has a DTD");
    xmlStopParser(part->parser);
}

static void on_fault(void *data, RtXmlError *fault)
{
    /* A prefix that was never declared does no harm here. */
    if (fault->level < XML_ERR_FATAL)
        return;
    g_autofree char *reason = rt_xml_reason(fault);
    fail(data, reason);
}

static bool push(Part *part, const char *bytes, size_t size, bool is_last)
{
    xmlParserCtxt *parser = part->parser;
    if (xmlParseChunk(parser, bytes, (int)size, is_last) != XML_ERR_OK &&
        (parser->disableSAX || !parser->wellFormed))
        return fail(part, "it is not in the encoding that it declares");
    if (xmlDictSize(parser->dict) > MOST_NAMES ||
        (parser->input && parser->input->end - parser->input->cur > LONGEST_TAG))
        return fail(part, "it has too long a tag, or too many names");
    return is_wanted(part);
}

static bool take_bytes(void *data, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PUSHED_AT_ONCE)
        if (!push(data, bytes + at, MIN(size - at, PUSHED_AT_ONCE), false))
            return false;
    return true;
}

/* The < of the first start tag with this local name; or NULL. */
static const char *find_start_tag(const GString *bytes, const char *name)
{
    const char *end = bytes->str + bytes->len;
    size_t size = strlen(name);
    for (const char *at = bytes->str; (at = memmem(at, (size_t)(end - at), name, size));
         at += size) {
        const char *start = at, *first = at - MIN((size_t)(at - bytes->str), LONGEST_NAME - size);
        if (start > first && start[-1] == ':')
            while (--start > first && !strchr("</>\"' ", start[-1]))
                ;
        if (start > first && start[-1] == '<')
            return start - 1;
    }
    return NULL;
}

static bool search_bytes(void *data, const char *bytes, size_t size)
{
    Part *part = data;
    if (!part->searched)
        return take_bytes(part, bytes, size);
    const char *start = find_start_tag(g_string_append_len(part->searched, bytes, (gssize)size),
                                       part->reader->root);
    if (!start) {
        size_t length = part->searched->len;
        g_string_erase(part->searched, 0, (gssize)(length - MIN(length, LONGEST_NAME)));
        return true;
    }
    g_autoptr(GString) found = g_steal_pointer(&part->searched);
    return take_bytes(part, start, (size_t)(found->str + found->len - start));
}

/* Whether there is a document, and the parser has had all its bytes. */
static bool unpack(Part *part, int member)
{
    if (!part->reader->root)
        return rt_archive_unpack(part->book->archive, member, take_bytes, part);
    part->searched = g_string_new(NULL);
    bool is_accepted = rt_archive_preview(part->book->archive, member, search_bytes, part);
    g_autoptr(GString) unfound = part->searched;
    return is_accepted && !unfound;
}

bool rt_read_part(RtWorkbook *book, const char *path, const RtPartReader *reader, void *data)
{
    Part part = {book, path, reader, .data = data};
    int member = rt_archive_find(book->archive, path);
    if (member < 0 || !rt_workbook_goes_on(book))
        return fail(&part, "it is missing");
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_open,
        .endElementNs = on_close,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .internalSubset = on_doctype,
        .serror = on_fault,
    };
    rt_xml_init();
    part.parser = xmlCreatePushParserCtxt(&handler, &part, NULL, 0, NULL);
    xmlCtxtUseOptions(part.parser, XML_PARSE_NOENT | XML_PARSE_NONET);
    if (unpack(&part, member) && push(&part, NULL, 0, true) && (!part.has_root || part.depth > 0))
        fail(&part, "it ends too soon");
    xmlFreeParserCtxt(part.parser);
    return rt_workbook_goes_on(book);
}

uint64_t rt_whole_number(RtWorkbook *book, RtCell text, uint64_t fallback)
{
    uint64_t number = 0;
    size_t count = 0;
    for (; count < MIN(text.size, MOST_DIGITS) && g_ascii_isdigit(text.text[count]); count++)
        number = number * 10 + (uint64_t)(text.text[count] - '0');
    if (count > 0 && count == text.size)
        return number;
    if (text.text) {
        g_autofree char *shown = rt_quoted(text.text, text.size);
        g_autofree char *detail = g_strdup_printf("%s stands for a whole number", shown);
        rt_workbook_fail_damaged(book, detail);
    }
    return fallback;
}
