#include "draft/from_copybook.h"

#include "base/error.h"
#include "copybook/length_word.h"
#include "job/loader.h"

enum { SAMPLE_SIZE = 1 << 20, MOST_NOTES = 20 };

static GString *read_start(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    g_autoptr(GString) bytes = g_string_sized_new(SAMPLE_SIZE);
    g_string_set_size(bytes, file ? fread(bytes->str, 1, SAMPLE_SIZE, file) : 0);
    bool was_read = (file && !ferror(file)) || rt_fail_errno(error, "cannot read %s", path);
    if (file && file != stdin)
        (void)fclose(file);
    return was_read ? g_steal_pointer(&bytes) : NULL;
}

/* By the spaces, capitals and digits. */
static bool looks_ebcdic(const GString *bytes)
{
    ptrdiff_t lead = 0;
    for (size_t i = 0; i < bytes->len; i++) {
        guchar byte = (guchar)bytes->str[i];
        lead += byte == 0x40 || (byte > 0xC0 && byte < 0xFA && (byte & 0xF) <= 9);
        lead -= byte == ' ' || g_ascii_isdigit(byte) || g_ascii_isupper(byte);
    }
    return lead > 0;
}

static bool has_length_words(const GString *bytes, size_t greatest)
{
    size_t at = 0;
    while (at + RT_LENGTH_WORD_SIZE <= bytes->len) {
        size_t size = rt_read_length_word((const guchar *)bytes->str + at, greatest);
        if (size == 0)
            return false;
        at += size;
    }
    return at > 0 && (at == bytes->len || bytes->len == SAMPLE_SIZE);
}

/* Among packed and binary numbers, only the place of a line end tells that it is one. */
static bool has_lines(const RtCopybook *copybook, const GString *bytes, char line_feed)
{
    size_t length = copybook->root->size, at = length;
    if (!copybook->has_bytes)
        return memchr(bytes->str, line_feed, bytes->len) != NULL;
    for (; at < bytes->len; at += 1 + length) {
        at += bytes->str[at] == '\r' && line_feed != '\r';
        if (bytes->str[at] != line_feed)
            return false;
    }
    return length < bytes->len;
}

/* NULL for the default. */
static const char *find_newline(const RtCopybook *copybook, const GString *bytes, bool is_ebcdic)
{
    if (has_length_words(bytes, copybook->root->size))
        return "rdw";
    if (has_lines(copybook, bytes, is_ebcdic ? '\x25' : '\n') || has_lines(copybook, bytes, '\r'))
        return NULL;
    return is_ebcdic && has_lines(copybook, bytes, '\x15') ? "nel" : "none";
}

static void describe_input(const RtCopybook *copybook, const GString *bytes, const char *encoding,
                           xmlNode *input, RtNotes *notes)
{
    if (!encoding && looks_ebcdic(bytes)) {
        encoding = "IBM037";
        rt_note(notes, RT_NOTE_INPUT,
                "The data is EBCDIC. IBM037 is the American code page: ask whether it is another, "
                "such as IBM1047, IBM500 or IBM273.");
    }
    bool is_ebcdic = encoding && rt_charset_family(rt_charset_find(encoding)) == RT_FAMILY_EBCDIC;
    size_t length = copybook->root->size;
    const char *newline = find_newline(copybook, bytes, is_ebcdic);
    if (g_strcmp0(newline, "none") == 0 && bytes->len < SAMPLE_SIZE && bytes->len % length != 0)
        rt_note(notes, RT_NOTE_INPUT,
                "The file's %zu bytes are no multiple of the record's %zu. Check that this is its "
                "copybook, and that it was transferred as binary.",
                bytes->len, length);
    xmlNewProp(input, BAD_CAST "format", BAD_CAST "fixed");
    xmlNewProp(input, BAD_CAST "copybook", BAD_CAST copybook->file);
    if (encoding)
        xmlNewProp(input, BAD_CAST "encoding", BAD_CAST encoding);
    if (newline)
        xmlNewProp(input, BAD_CAST "newline", BAD_CAST newline);
    if (!g_path_is_absolute(copybook->file))
        rt_note(notes, RT_NOTE_STRUCTURE,
                "The copybook is looked for from the job's folder. Change its path if the job is "
                "saved elsewhere.");
}

static void note_choices(const RtCopybook *copybook, RtNotes *notes)
{
    size_t count = 0;
    for (guint i = 1; i < copybook->items->len && count < MOST_NOTES; i++) {
        const RtDataItem *item = copybook->items->pdata[i];
        if (!item->name)
            continue;
        if (item->is_table)
            rt_note(notes, RT_NOTE_STRUCTURE,
                    "For a row for each occurrence, add each=\"%s\" to <input>, and drop the "
                    "numbers from its fields' names.",
                    item->name);
        if (item->redefined != item)
            rt_note(notes, RT_NOTE_STRUCTURE,
                    "%s is not read. If it is a kind of record, give it and each of its "
                    "alternatives a <record item=\"%s\" when=\"[FIELD] = 'X'\" row=\"true\"/>.",
                    item->name, item->name);
        count += item->is_table + (item->redefined != item);
    }
}

static xmlNode *add_element(xmlNode *parent, const char *name)
{
    g_autofree char *tag = g_strconcat(g_ascii_isalpha(*name) ? "" : "_", name, NULL);
    g_strcanon(tag, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
    return xmlNewChild(parent, NULL, BAD_CAST tag, NULL);
}

/* `field` goes through the copybook's fields, which stand in the order of this walk. */
static void add_content(xmlNode *parent, const RtDataItem *item, void ***field, bool is_written)
{
    if (item->children->len == 0) {
        const char *name = ((const RtDataField *)*(*field)++)->name;
        g_autofree char *placeholder = g_strconcat("{", name, "}", NULL);
        if (is_written && name)
            xmlNodeAddContent(parent, BAD_CAST placeholder);
    }
    for (guint i = 0; i < item->children->len; i++) {
        const RtDataItem *child = item->children->pdata[i];
        bool writes = is_written && child->redefined == child;
        for (size_t n = 0; n < child->most; n++)
            add_content(writes && child->name ? add_element(parent, child->name) : parent, child,
                        field, writes);
    }
}

static void write_template(const RtCopybook *copybook, xmlNode *output)
{
    const RtDataItem *first = copybook->root->children->pdata[0];
    xmlNode *template = xmlNewChild(output, NULL, BAD_CAST "template", NULL);
    xmlNs *directives = xmlNewNs(template, BAD_CAST RT_TEMPLATE_URI, BAD_CAST "rt");
    xmlNode *record =
        add_element(add_element(template, "records"), first->name ? first->name : "record");
    xmlNewNsProp(record, directives, BAD_CAST "each", BAD_CAST "");
    void **field = copybook->fields->pdata;
    add_content(record, first, &field, true);
}

bool rt_draft_copybook(const char *file, const char *data, const char *encoding, xmlNode *input,
                       xmlNode *output, RtNotes *notes, GError **error)
{
    if (!g_utf8_validate(file, -1, NULL))
        return rt_fail_at(error, RT_ERROR_JOB, file, 0,
                          "a job can only name a file whose name is UTF-8; rename it");
    g_autoptr(GError) fault = NULL;
    g_autoptr(GBytes) source = rt_read_small_file(file, &fault);
    if (!source)
        return rt_fail_at(error, RT_ERROR_JOB, file, 0, "the copybook %s", fault->message);
    g_autoptr(RtCopybook) copybook = rt_copybook_parse(
        file, (RtCell){g_bytes_get_data(source, NULL), g_bytes_get_size(source)}, error);
    if (!copybook || !rt_copybook_add_fields(copybook, NULL, error))
        return false;
    g_autoptr(GString) bytes = read_start(data, error);
    if (!bytes)
        return false;
    describe_input(copybook, bytes, encoding, input, notes);
    note_choices(copybook, notes);
    write_template(copybook, output);
    return true;
}
