#include "draft/sample.h"

#include "base/charset.h"
#include "base/error.h"
#include "base/xml.h"
#include "draft/layout.h"
#include "draft/sample_file.h"
#include "draft/sample_sheet.h"
#include "format/input_text.h"

enum { MOST_CELLS = 500000 };

static bool append_text(void *out, const char *text, size_t size)
{
    g_string_append_len(out, text, (gssize)size);
    return true;
}

/* The whole lines of the bytes, or NULL if they are not text in this set. */
static GString *decode(const GString *bytes, const char *encoding, RtNotes *notes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    RtDecoder *decoder = rt_decoder_new(rt_charset_find(encoding), append_text, text);
    rt_decoder_feed(decoder, bytes->str, bytes->len);
    rt_decoder_flush(decoder);
    rt_decoder_free(decoder);
    size_t whole = text->len;
    while (whole > 0 && text->str[whole - 1] == '\0')
        whole--;
    while (bytes->len == RT_SAMPLE_BYTES && whole > 0 && !strchr("\r\n", text->str[whole - 1]))
        whole--;
    if (!g_utf8_validate_len(text->str, whole, NULL))
        return NULL;
    if (whole > 0 && whole < text->len && !strchr("\r\n", text->str[whole - 1]))
        rt_note(notes, RT_NOTE_INPUT,
                "The last line ends in NUL bytes, so it may be cut short, and its row is bad. Get "
                "the whole file again.");
    return g_string_truncate(g_steal_pointer(&text), whole);
}

static const char *marked_encoding(const GString *bytes)
{
    RtCell start = {bytes->str, bytes->len};
    if (rt_starts_with(start, (RtCell){"\xFF\xFE\0\0", 4}))
        return "UTF-32";
    if (rt_starts_with(start, rt_cell_of("\xFF\xFE")) ||
        rt_starts_with(start, rt_cell_of("\xFE\xFF")))
        return "UTF-16";
    if (bytes->len >= 2 && !bytes->str[0] != !bytes->str[1])
        return bytes->str[0] ? "UTF-16LE" : "UTF-16BE";
    return NULL;
}

/* Sets `encoding` if it is NULL, unless the bytes are UTF-8. */
static GString *decode_sample(const char **encoding, const GString *bytes, RtNotes *notes)
{
    if (!*encoding)
        *encoding = marked_encoding(bytes);
    GString *text = decode(bytes, *encoding ? *encoding : "UTF-8", notes);
    if (text || *encoding)
        return text;
    *encoding = "windows-1252";
    rt_note(notes, RT_NOTE_INPUT,
            "The file is not UTF-8, and windows-1252 is a guess. If letters come out wrong, give "
            "init the right encoding.");
    return decode(bytes, *encoding, notes);
}

static void set(RtSample *sample, const char *attribute, const char *value)
{
    g_ptr_array_add(sample->attributes, g_strdup(attribute));
    g_ptr_array_add(sample->attributes, g_strdup(value));
}

static void set_number(RtSample *sample, const char *attribute, uint64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    if (number > 0)
        set(sample, attribute, text);
}

/* Columns */

static void column_free(RtSampleColumn *column)
{
    g_free(column->name);
    g_ptr_array_unref(column->values);
    g_free(column);
}

static guint count_values(const RtSampleColumn *column, const char *value)
{
    guint count = 0;
    for (guint i = 0; i < column->values->len; i++)
        count += strcmp(column->values->pdata[i], value) == 0;
    return count;
}

/* Why a job cannot find a column or a sheet by its name, or NULL. `repeated` may be NULL. */
static const char *find_obstacle(const char *name, GHashTable *repeated)
{
    if (rt_trim_spaces(rt_cell_of(name)).size == 0)
        return "it has no name";
    if (rt_text_grade(rt_cell_of(name)) != RT_TEXT_CLEAN)
        return "its name has a character that XML cannot hold";
    if (strstr(name, "{$"))
        return "a job would take part of its name for a parameter";
    return repeated && g_hash_table_contains(repeated, name) ? "another has the same name" : NULL;
}

/* Such as Amount_3 or column3, and unlike every name in `taken`, which is in folded case. */
static char *invent_name(const char *stem, guint position, GHashTable *taken)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s%s%u", stem ? stem : "column", stem ? "_" : "", position);
    while (!g_hash_table_add(taken, g_utf8_casefold(name->str, -1)))
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

static void take_columns(RtSample *sample, const RtSampleLayout *layout, RtNotes *notes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) repeated = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; layout->header && i < layout->width; i++) {
        char *name = (char *)rt_sample_cell(layout->header, i);
        if (!g_hash_table_add(seen, name) && !find_obstacle(name, repeated))
            g_hash_table_add(repeated, name);
        g_hash_table_add(taken, g_utf8_casefold(name, -1));
    }

    sample->row_count = MIN(layout->rows->len, MOST_CELLS / MAX(layout->width, 1));
    for (guint i = 0; i < layout->width; i++) {
        RtSampleColumn *column = g_new0(RtSampleColumn, 1);
        column->values = g_ptr_array_new_with_free_func(g_free);
        for (guint row = 0; row < sample->row_count; row++)
            g_ptr_array_add(column->values, g_strdup(rt_sample_cell(layout->rows->pdata[row], i)));
        const char *name = layout->header ? rt_sample_cell(layout->header, i) : "";
        const char *obstacle = find_obstacle(name, repeated);
        if (layout->header && !*name && count_values(column, "") == sample->row_count) {
            column_free(column);
            continue;
        }
        column->name = obstacle ? invent_name(g_hash_table_contains(repeated, name) ? name : NULL,
                                              i + 1, taken)
                                : g_strdup(name);
        column->position = obstacle && layout->header ? i + 1 : 0;
        if (column->position)
            rt_note(notes, RT_NOTE_INPUT,
                    "%s goes by its position, since %s. Give it a better name.", column->name,
                    obstacle);
        g_ptr_array_add(sample->columns, column);
    }
}

static bool has_value(const RtSample *sample, const char *value)
{
    for (guint i = 0; i < sample->columns->len; i++)
        if (count_values(sample->columns->pdata[i], value) > 0)
            return true;
    return false;
}

/* Reports leave out what repeats in their first columns. */
static void note_gaps(const RtSample *sample, RtNotes *notes)
{
    for (guint i = 0; i + 1 < sample->columns->len && sample->row_count > 0; i++) {
        const RtSampleColumn *column = sample->columns->pdata[i];
        if (!*(const char *)column->values->pdata[0] || count_values(column, "") == 0)
            return;
        rt_note(notes, RT_NOTE_INPUT,
                "If an empty %s means the one above it, set fill=\"down\" on that column.",
                column->name);
    }
}

/* Such as PAYMENT_ID or Invoice no., but not what names a party, since one may be paid twice. */
static bool is_named_like_key(const char *name)
{
    return g_regex_match_simple("(?i)(^|\\PL)(id|key|no|nr|num|number|ref|reference|invoice)\\.?$|"
                                "(nummer|referenz|rechnung)$|(?-i)\\p{Ll}(Id|ID|No|Nr|Ref|Number)$",
                                name, 0, 0) &&
           !g_regex_match_simple(
               "account|acct|konto|customer|kunde|supplier|vendor|lieferant|payee|"
               "creditor|debtor|mandat|product|item|phone|\\b(vat|tax)|,",
               name, G_REGEX_CASELESS, 0);
}

static bool identifies_rows(const RtSampleColumn *column)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, "");
    for (guint i = 0; i < column->values->len; i++)
        if (!g_hash_table_add(seen, column->values->pdata[i]))
            return false;
    return column->values->len > 1;
}

static void note_key(const RtSample *sample, RtNotes *notes)
{
    for (guint i = 0; i < sample->columns->len; i++) {
        const RtSampleColumn *column = sample->columns->pdata[i];
        if (is_named_like_key(column->name) && identifies_rows(column)) {
            rt_note(
                notes, RT_NOTE_STRUCTURE,
                "If no %s may ever be sent twice, set previous=\"keep\" once=\"%s\" on the output.",
                column->name, column->name);
            return;
        }
    }
}

static void note_control_characters(const RtSampleLayout *layout, RtNotes *notes)
{
    for (guint i = 0; i < layout->rows->len; i++) {
        const RtSampleRow *row = layout->rows->pdata[i];
        for (guint cell = 0; cell < row->cells->len; cell++) {
            if (rt_text_grade(rt_cell_of(rt_sample_cell(row, cell))) == RT_TEXT_CLEAN)
                continue;
            rt_note(notes, RT_NOTE_INPUT,
                    "Line %" G_GUINT64_FORMAT " has a character that XML cannot hold. Mend it, or "
                    "set invalid-chars=\"drop\" on the output.",
                    row->line);
            return;
        }
    }
}

/* The input */

static void take_dialect(RtSample *sample, const RtSampleTable *table, RtNotes *notes)
{
    const char *separator = table->separator;
    g_autofree char *hex = g_strdup_printf("hex:%02X", (guchar)*separator);
    if (*separator != ',')
        set(sample, "separator",
            *separator == '\t'            ? "tab"
            : g_ascii_iscntrl(*separator) ? hex
                                          : separator);
    if (table->is_wrapped)
        set(sample, "unwrap", "true");
    if (table->has_escapes) {
        set(sample, "escape", "\\");
        set(sample, "null-text", "\\N");
    } else if (has_value(sample, "\\N")) {
        rt_note(notes, RT_NOTE_INPUT,
                "If \\N means no value, set null-text=\"\\N\". If other backslashes are escapes "
                "too, add escape=\"\\\".");
    } else if (has_value(sample, "NULL")) {
        rt_note(notes, RT_NOTE_INPUT, "If NULL means no value, set null-text=\"NULL\".");
    } else if (table->has_empty_quotes) {
        rt_note(notes, RT_NOTE_INPUT,
                "If \"\" is an empty text and nothing is NULL, as PostgreSQL writes them, set "
                "null-text=\"\" quoted-null=\"false\".");
    }
}

static void take_layout(RtSample *sample, const RtSampleLayout *layout, RtNotes *notes)
{
    if (!layout->header)
        set(sample, "header", "false");
    set_number(sample, "skip-first", layout->skip_first);
    set_number(sample, "skip-last", layout->skip_last);
    if (layout->skip_lines->len > 0) {
        g_autofree char *any = g_strjoinv("|", (char **)layout->skip_lines->pdata);
        g_autofree char *pattern =
            g_strdup_printf(layout->skip_lines->len > 1 ? "^(%s)" : "^%s", any);
        set(sample, "skip-lines", pattern);
        rt_note(notes, RT_NOTE_INPUT,
                "skip-lines leaves out every line that it fits. Check that no row can.");
    }
    if (layout->stop_at) {
        g_autofree char *pattern = g_strconcat("^", layout->stop_at, NULL);
        set(sample, "stop-at", pattern);
    }
    if (layout->has_short_rows) {
        set(sample, "short-rows", "pad");
        rt_note(notes, RT_NOTE_INPUT,
                "Some rows have fewer cells than others. If that is a fault, take out "
                "short-rows=\"pad\".");
    }
}

static bool take_table(RtSample *sample, const char *path, RtSampleTable *table, RtNotes *notes,
                       GError **error)
{
    if (table->too_wide_line)
        return rt_fail_at(error, RT_ERROR_DATA, path, table->too_wide_line,
                          "the row has more than 16,384 columns, which is the limit; export fewer");
    if (table->rows->len == 0)
        return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                          "the file has no header; start it with a row that names the columns");
    g_auto(RtSampleLayout) layout = {0};
    rt_sample_layout_find(&layout, table, notes);
    if (!layout.header && rt_sample_row(table, 0)->is_broken)
        return rt_fail_at(error, RT_ERROR_DATA, path, rt_sample_row(table, 0)->line,
                          "a quote opens here and is not closed as it should be; mend the line");
    sample->has_header = layout.header != NULL;
    take_columns(sample, &layout, notes);
    take_dialect(sample, table, notes);
    take_layout(sample, &layout, notes);
    note_gaps(sample, notes);
    note_control_characters(&layout, notes);
    note_key(sample, notes);
    if (!table->has_end)
        rt_note(notes, RT_NOTE_INPUT,
                "Only the start of the sample was looked at. If it has a footer, set skip-last or "
                "stop-at.");
    return true;
}

static bool take_workbook(RtSample *sample, const char *path, RtSpool *workbook, const char *sheet,
                          RtNotes *notes, GError **error)
{
    g_autofree char *name = NULL;
    g_autoptr(RtSampleTable) table =
        rt_sample_sheet_read(workbook, path, sheet, &name, notes, error);
    const char *obstacle = name ? find_obstacle(name, NULL) : NULL;
    if (obstacle)
        rt_note(notes, RT_NOTE_INPUT, "The job cannot name the sheet, since %s. Rename it.",
                obstacle);
    else if (name)
        set(sample, "sheet", name);
    return table && take_table(sample, path, table, notes, error);
}

static bool take_text(RtSample *sample, const char *path, const GString *bytes,
                      const char *encoding, RtNotes *notes, GError **error)
{
    const char *found = encoding;
    g_autoptr(GString) text = decode_sample(&found, bytes, notes);
    if (!text && !encoding && !marked_encoding(bytes) && memchr(bytes->str, '\0', bytes->len))
        return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                          "the file holds NUL bytes; remove them, name its encoding with "
                          "--encoding, or its layout with --copybook");
    if (!text)
        return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                          "this is not text in %s; name its encoding with --encoding",
                          encoding ? encoding : "UTF-8, UTF-16 or windows-1252");
    if (found)
        set(sample, "encoding", found);
    g_autoptr(RtSampleTable) table =
        rt_sample_table_parse((RtCell){text->str, text->len}, bytes->len < RT_SAMPLE_BYTES);
    return take_table(sample, path, table, notes, error);
}

/* XML */

/* In any of Unicode's encodings. A CSV header may start with < too, but hardly ends with >. */
static bool looks_like_xml(const GString *bytes)
{
    static const char ignored[] = " \t\r\n\xEF\xBB\xBF\xFF\xFE"; /* and its NUL */
    const char *first = bytes->str, *last = first + bytes->len;
    while (first < last && memchr(ignored, *first, sizeof ignored))
        first++;
    while (first < last && memchr(ignored, last[-1], sizeof ignored))
        last--;
    return *first == '<' &&
           (last[-1] == '>' || bytes->len == RT_SAMPLE_BYTES || g_str_has_prefix(first, "<?xml"));
}

typedef struct {
    const char *path;
    GError *error;
} XmlParse;

static void note_xml_fault(void *parser, RtXmlError *fault)
{
    XmlParse *parse = ((xmlParserCtxt *)parser)->_private;
    if (parse->error || fault->level < XML_ERR_ERROR || fault->code == XML_WAR_NS_URI)
        return;
    g_autofree char *reason = rt_xml_reason(fault);
    rt_fail_at(&parse->error, RT_ERROR_DATA, parse->path, (uint64_t)fault->line,
               "%s; correct the document: it is not well-formed XML", reason);
}

/* Of a long document, the start is enough. Entities stay references, so no file is drawn in. */
static bool take_xml(RtSample *sample, const char *path, const GString *bytes, GError **error)
{
    enum { PIECE = 64 * 1024 };
    rt_xml_init();
    XmlParse parse = {path, NULL};
    xmlParserCtxt *parser = xmlCreatePushParserCtxt(NULL, NULL, NULL, 0, NULL);
    parser->_private = &parse;
    parser->sax->serror = note_xml_fault;
    xmlCtxtUseOptions(parser, XML_PARSE_NONET);
    for (size_t at = 0; at < bytes->len && !parse.error; at += PIECE)
        xmlParseChunk(parser, bytes->str + at, (int)MIN(PIECE, bytes->len - at), false);
    if (bytes->len < RT_SAMPLE_BYTES && !parse.error)
        xmlParseChunk(parser, NULL, 0, true);
    sample->document = parser->myDoc;
    xmlFreeParserCtxt(parser);
    if (parse.error) {
        g_propagate_error(error, parse.error);
        return false;
    }
    return xmlDocGetRootElement(sample->document) ||
           rt_fail_at(error, RT_ERROR_DATA, path, 0, "this cannot be read as XML");
}

RtSample *rt_sample_read(const char *path, const char *encoding, const char *sheet, RtNotes *notes,
                         GError **error)
{
    g_auto(RtSampleFile) file = {0};
    if (!rt_sample_file_read(&file, path, error))
        return NULL;
    if (sheet && !file.workbook) {
        rt_fail_at(error, RT_ERROR_DATA, path, 0, "this is no workbook; leave out --sheet");
        return NULL;
    }
    RtSample *sample = g_new0(RtSample, 1);
    sample->attributes = g_ptr_array_new_with_free_func(g_free);
    sample->columns = g_ptr_array_new_with_free_func((GDestroyNotify)column_free);
    if (file.match)
        set(sample, "match", file.match);
    bool is_read = file.workbook ? take_workbook(sample, path, file.workbook, sheet, notes, error)
                   : looks_like_xml(file.start)
                       ? take_xml(sample, path, file.start, error)
                       : take_text(sample, path, file.start, encoding, notes, error);
    if (is_read)
        return sample;
    rt_sample_free(sample);
    return NULL;
}

void rt_sample_free(RtSample *sample)
{
    xmlFreeDoc(sample->document);
    g_ptr_array_unref(sample->attributes);
    g_ptr_array_unref(sample->columns);
    g_free(sample);
}

void rt_sample_describe(const RtSample *sample, xmlNode *input)
{
    for (guint i = 0; i < sample->attributes->len; i += 2)
        xmlNewProp(input, sample->attributes->pdata[i], sample->attributes->pdata[i + 1]);
}

xmlNode *rt_sample_declare(const RtSampleColumn *column, xmlNode *input)
{
    xmlNode *element = xmlNewChild(input, NULL, BAD_CAST "column", NULL);
    xmlNewProp(element, BAD_CAST "name", BAD_CAST column->name);
    g_autofree char *position = g_strdup_printf("%u", column->position);
    if (column->position)
        xmlNewProp(element, BAD_CAST "position", BAD_CAST position);
    return element;
}
