#include "format/sheet/ods.h"

#include "format/sheet/cell_text.h"
#include "format/sheet/xml_part.h"
#include "job/job.h"

#define CONTENT "content.xml"
#define MANIFEST "META-INF/manifest.xml"

/* <document-content><body><spreadsheet><table>. Rows may stand in groups of any depth. */
enum { STYLE_DEPTH = 2, TABLE_DEPTH = 3 };

typedef enum { NO_TYPE, STRING, NUMBER, DATE, TIME, BOOLEAN, ERROR } CellType;

typedef struct {
    RtWorkbook *book;
    GHashTable *hiding_styles; /* their names */
    char *style;               /* the name of the open one */
    bool is_in_styles;
    unsigned row_depth; /* 0 outside a row */
    uint64_t row_repeats;
    uint64_t column;

    /* The open cell. */
    CellType type;
    uint64_t repeats;
    bool has_formula;
    unsigned paragraphs;
    bool is_in_paragraph;
    bool has_value;
    GString *value; /* from the attribute for its type */
    GString *shown; /* its paragraphs */
} Content;

static const struct {
    const char *name;
    CellType type;
    const char *attribute;
} types[] = {
    {"string", STRING, "string-value"},    {"float", NUMBER, "value"},
    {"currency", NUMBER, "value"},         {"percentage", NUMBER, "value"},
    {"date", DATE, "date-value"},          {"time", TIME, "time-value"},
    {"boolean", BOOLEAN, "boolean-value"}, {"error", ERROR, "string-value"},
};

/* Cells */

/* LibreOffice adds a value-type of its own, which alone tells an error. */
static void read_type(Content *content, const RtTag *tag)
{
    RtCell value = RT_NULL;
    content->type = NO_TYPE;
    for (size_t i = 0; i < tag->attribute_count && content->type != ERROR; i++) {
        if (strcmp(rt_attribute_name(tag, i), "value-type") != 0)
            continue;
        for (size_t j = 0; j < G_N_ELEMENTS(types); j++) {
            if (types[j].type != content->type &&
                rt_text_is(rt_attribute_value(tag, i), types[j].name)) {
                content->type = types[j].type;
                value = rt_attribute(tag, types[j].attribute);
            }
        }
    }
    content->has_value = value.text != NULL;
    rt_text_append(rt_text_clear(content->value), value.text, value.size);
}

static bool open_cell(Content *content, const RtTag *tag)
{
    content->repeats =
        rt_whole_number(content->book, rt_attribute(tag, "number-columns-repeated"), 1);
    /* What a merged cell covers may still hold a value, which no one sees. */
    if (rt_tag_is(tag, "covered-table-cell"))
        content->column += content->repeats;
    if (!rt_tag_is(tag, "table-cell"))
        return false;
    read_type(content, tag);
    content->has_formula = rt_attribute(tag, "formula").text != NULL;
    content->paragraphs = 0;
    rt_text_clear(content->shown);
    return true;
}

static void show(Content *content, char character, uint64_t count)
{
    GString *shown = content->shown;
    if (rt_workbook_has_room(content->book, shown, count))
        rt_text_end_at(shown,
                       (char *)memset(rt_text_reserve(shown, count), character, count) + count);
}

/* Comments and drawings have paragraphs too, but not as the cell's own children. */
static bool open_in_cell(Content *content, const RtTag *tag)
{
    if (!content->is_in_paragraph) {
        content->is_in_paragraph = rt_tag_is(tag, "p") || rt_tag_is(tag, "h");
        if (content->is_in_paragraph && content->paragraphs++ > 0)
            show(content, '\n', 1);
        return content->is_in_paragraph;
    }
    if (rt_tag_is(tag, "s"))
        show(content, ' ', rt_whole_number(content->book, rt_attribute(tag, "c"), 1));
    else if (rt_tag_is(tag, "tab") || rt_tag_is(tag, "line-break"))
        show(content, rt_tag_is(tag, "tab") ? '\t' : '\n', 1);
    return !rt_tag_is(tag, "annotation") && !rt_tag_is(tag, "note") && !rt_tag_is(tag, "frame") &&
           !rt_tag_is(tag, "ruby-text");
}

static void on_text(void *data, RtCell text)
{
    Content *content = data;
    if (content->is_in_paragraph && rt_workbook_has_room(content->book, content->shown, text.size))
        rt_text_append(content->shown, text.text, text.size);
}

/* Older writers give a failed formula a value of nothing, and show the error. */
static bool is_error(const Content *content)
{
    const char *shown = content->shown->str, *value = content->value->str;
    return content->type == ERROR ||
           (content->has_formula && content->has_value && (!*value || g_str_equal(value, "0")) &&
            ((*shown == '#' && g_ascii_isalpha(shown[1])) || g_str_has_prefix(shown, "Err:")));
}

/* A number that is shown as digits with zeros in front has a format of zeros alone. */
static size_t padded_width(const GString *shown)
{
    const char *digits = shown->str + (*shown->str == '-');
    size_t width = *digits == '0' ? strspn(digits, G_CSET_DIGITS) : 0;
    return digits[width] == '\0' ? width : 0;
}

/* LibreOffice saves the booleans of an .xlsx as numbers, which it still shows as words. */
static bool is_boolean(const Content *content, RtCell stored)
{
    if (content->type == NUMBER)
        return (rt_text_is(stored, "1") && g_str_equal(content->shown->str, "TRUE")) ||
               (rt_text_is(stored, "0") && g_str_equal(content->shown->str, "FALSE"));
    return content->type == BOOLEAN &&
           (rt_text_is_true(stored) || rt_text_is(stored, "false") || rt_text_is(stored, "0"));
}

static RtCellKind append_cell(const Content *content, GString *out)
{
    const GString *value = content->value, *shown = content->shown;
    RtCell stored = {value->str, value->len};
    if (is_error(content) || content->type <= STRING) {
        const GString *text = value->len > 0 && !is_error(content) ? value : shown;
        rt_text_append(out, text->str, text->len);
        bool is_unsaved = content->has_formula && !content->has_value && content->paragraphs == 0;
        return is_error(content) ? RT_CELL_ERROR : is_unsaved ? RT_CELL_UNSAVED : RT_CELL_TEXT;
    }
    if (is_boolean(content, stored)) {
        g_string_append(out, rt_text_is_true(stored) ? "true" : "false");
        return RT_CELL_TEXT;
    }
    if (content->type == NUMBER && rt_append_sheet_number(out, stored, padded_width(shown)))
        return RT_CELL_NUMBER;
    if ((content->type == DATE && rt_append_iso_date(out, stored.text)) ||
        (content->type == TIME && rt_append_iso_duration(out, stored.text)))
        return RT_CELL_DATE;
    rt_text_append(out, stored.text, stored.size);
    return content->has_formula && stored.size == 0 ? RT_CELL_UNSAVED : RT_CELL_INVALID;
}

static void close_cell(Content *content)
{
    RtWorkbook *book = content->book;
    uint64_t end = content->column + content->repeats;
    /* An empty cell leaves the count as it is, however often it is repeated. */
    for (uint64_t column = content->column; column < end && book->next == RT_NEXT_ROW; column++) {
        rt_cell_begin(book, column);
        rt_cell_end(book, append_cell(content, book->text));
        if (book->row.count <= column)
            break;
    }
    content->column = MIN(end, RT_MOST_COLUMNS);
}

/* Sheets and rows */

static bool open_style(Content *content, const RtTag *tag)
{
    if (tag->depth == STYLE_DEPTH) {
        RtCell name = rt_attribute(tag, "name");
        g_free(content->style);
        content->style = g_strndup(name.text, name.size);
        return content->style != NULL;
    }
    if (rt_tag_is(tag, "table-properties") && rt_text_is(rt_attribute(tag, "display"), "false") &&
        rt_workbook_keep(content->book, strlen(content->style)))
        g_hash_table_add(content->hiding_styles, g_strdup(content->style));
    return false;
}

static bool open_table(Content *content, const RtTag *tag)
{
    RtCell name = rt_attribute(tag, "name"), style = rt_attribute(tag, "style-name");
    g_autofree char *name_text = g_strndup(name.text ? name.text : "", name.size);
    g_autofree char *style_text = g_strndup(style.text ? style.text : "", style.size);
    return rt_workbook_keep(content->book, name.size) &&
           rt_sheet_begin(content->book, name_text,
                          g_hash_table_contains(content->hiding_styles, style_text));
}

static bool open_in_table(Content *content, const RtTag *tag)
{
    RtWorkbook *book = content->book;
    if (!rt_tag_is(tag, "table-row"))
        return rt_tag_is(tag, "table-row-group") || rt_tag_is(tag, "table-header-rows") ||
               rt_tag_is(tag, "table-rows");
    RtCell visibility = rt_attribute(tag, "visibility");
    content->row_repeats = rt_whole_number(book, rt_attribute(tag, "number-rows-repeated"), 1);
    content->row_depth = tag->depth;
    content->column = 0;
    rt_row_begin(book, book->row.number + 1,
                 visibility.size > 0 && !rt_text_is(visibility, "visible"));
    return true;
}

static bool on_open(void *data, const RtTag *tag)
{
    Content *content = data;
    if (content->row_depth > 0)
        return tag->depth == content->row_depth + 1 ? open_cell(content, tag)
                                                    : open_in_cell(content, tag);
    if (tag->depth < STYLE_DEPTH) {
        content->is_in_styles = rt_tag_is(tag, "automatic-styles");
        return tag->depth == 0 || content->is_in_styles || rt_tag_is(tag, "body");
    }
    if (content->is_in_styles)
        return open_style(content, tag);
    if (tag->depth < TABLE_DEPTH)
        return rt_tag_is(tag, "spreadsheet");
    if (tag->depth == TABLE_DEPTH)
        return rt_tag_is(tag, "table") && open_table(content, tag);
    return content->book->next == RT_NEXT_ROW && open_in_table(content, tag);
}

static void on_close(void *data, const RtTag *tag)
{
    Content *content = data;
    if (content->row_depth == 0)
        return;
    if (tag->depth == content->row_depth + 2) {
        content->is_in_paragraph = false;
    } else if (tag->depth == content->row_depth + 1) {
        close_cell(content);
    } else if (tag->depth == content->row_depth) {
        content->row_depth = 0;
        rt_row_end(content->book, MAX(content->row_repeats, 1));
    }
}

/* The file */

static bool add_to_manifest(void *data, const char *bytes, size_t size)
{
    enum { ENOUGH = 1 << 20 };
    return g_string_append_len(data, bytes, (gssize)size)->len < ENOUGH;
}

/* The manifest is only searched, since old ones have a DTD. */
static bool is_encrypted(RtArchive *archive)
{
    int member = rt_archive_find(archive, MANIFEST);
    g_autoptr(GString) manifest = g_string_new(NULL);
    if (member >= 0)
        rt_archive_unpack(archive, member, add_to_manifest, manifest);
    return strstr(manifest->str, ":encryption-data") != NULL;
}

bool rt_is_ods(const RtArchive *archive)
{
    return rt_archive_find(archive, CONTENT) >= 0 || rt_archive_find(archive, MANIFEST) >= 0;
}

void rt_read_ods(RtWorkbook *book)
{
    if (is_encrypted(book->archive)) {
        rt_workbook_fail(book, "the workbook is encrypted; open it, and save it with no password");
        return;
    }
    g_autoptr(GHashTable) styles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GString) shown = g_string_new(NULL);
    Content content = {book, styles, .value = value, .shown = shown};
    rt_read_part(book, CONTENT, &(RtPartReader){on_open, on_close, .text = on_text}, &content);
    g_free(content.style);
}
