#include "format/sheet/xlsx_sheet.h"

#include "format/sheet/cell_text.h"
#include "format/sheet/xlsx_merges.h"
#include "format/sheet/xlsx_styles.h"

enum { IN_SHEET = 1, IN_DATA, IN_ROW, IN_CELL };

typedef enum { NUMBER, SHARED, TEXT, BOOLEAN, ERROR, ISO_DATE, UNKNOWN } CellType;

typedef struct {
    RtWorkbook *book;
    const RtXlsxTables *tables;
    RtMerges *merges; /* or NULL */
    uint64_t next_column;

    /* The open cell. */
    CellType type;
    RtCellStyle style;
    bool has_formula;
    bool has_value;
    bool is_inline;
    RtRichText value; /* of <v> or <is> */
} Sheet;

static CellType type_named(RtCell name)
{
    if (name.size == 0 || rt_text_is(name, "n"))
        return NUMBER;
    if (rt_text_is(name, "s"))
        return SHARED;
    if (rt_text_is(name, "str") || rt_text_is(name, "inlineStr"))
        return TEXT;
    if (rt_text_is(name, "b"))
        return BOOLEAN;
    if (rt_text_is(name, "e"))
        return ERROR;
    return rt_text_is(name, "d") ? ISO_DATE : UNKNOWN;
}

/* Of a reference such as B17. A cell that has none follows the one before it. */
static uint64_t column_of(const Sheet *sheet, RtCell reference)
{
    uint64_t column = rt_take_column(&reference);
    return column > 0 ? column - 1 : sheet->next_column;
}

static bool open_cell(Sheet *sheet, const RtTag *tag)
{
    const GArray *styles = sheet->tables->styles;
    uint64_t column = column_of(sheet, rt_attribute(tag, "r"));
    sheet->next_column = column + 1;
    if (sheet->merges && rt_merges_cover(sheet->merges, sheet->book->row.number, column))
        return false;
    RtCell style_text = rt_attribute(tag, "s");
    uint64_t style = style_text.size > 0 ? rt_whole_number(sheet->book, style_text, 0) : 0;
    sheet->style =
        style < styles->len ? g_array_index(styles, RtCellStyle, style) : (RtCellStyle){0};
    sheet->type = type_named(rt_attribute(tag, "t"));
    sheet->has_formula = sheet->has_value = sheet->is_inline = false;
    rt_text_clear(sheet->value.text);
    rt_cell_begin(sheet->book, column);
    return true;
}

static bool open_in_cell(Sheet *sheet, const RtTag *tag)
{
    sheet->has_formula |= rt_tag_is(tag, "f");
    bool is_inline = rt_tag_is(tag, "is");
    if (!is_inline && (sheet->is_inline || !rt_tag_is(tag, "v")))
        return false;
    sheet->has_value = true;
    sheet->is_inline = is_inline;
    sheet->value.is_in_text = !is_inline;
    sheet->value.start = rt_text_clear(sheet->value.text)->len;
    return true;
}

/* To pass over an unknown element here might be to lose rows or cells. */
static bool expect(Sheet *sheet, const RtTag *tag, const char *name)
{
    return rt_tag_is(tag, name) ||
           (!rt_tag_is(tag, "extLst") &&
            rt_workbook_fail_damaged(sheet->book, "an unknown element stands among its cells"));
}

static bool on_open(void *data, const RtTag *tag)
{
    Sheet *sheet = data;
    RtWorkbook *book = sheet->book;
    switch (tag->depth) {
    case 0:
        return true;
    case IN_SHEET:
        return rt_tag_is(tag, "sheetData");
    case IN_DATA:
        if (!expect(sheet, tag, "row"))
            return false;
        sheet->next_column = 0;
        rt_row_begin(book, rt_whole_number(book, rt_attribute(tag, "r"), book->row.number + 1),
                     rt_text_is_true(rt_attribute(tag, "hidden")));
        return true;
    case IN_ROW:
        return expect(sheet, tag, "c") && open_cell(sheet, tag);
    case IN_CELL:
        return open_in_cell(sheet, tag);
    default:
        return rt_rich_text_open(&sheet->value, tag);
    }
}

static RtCellKind append_number(const Sheet *sheet, RtCell value, GString *out)
{
    const RtXlsxTables *tables = sheet->tables;
    bool is_placeholder = sheet->has_formula && tables->wants_calculation && rt_text_is(value, "0");
    bool is_date = sheet->style.shown_as != RT_SHOWN_AS_NUMBER;
    if (is_date ? !rt_append_serial_date(out, value.text, sheet->style.shown_as, tables->from_1904)
                : !rt_append_sheet_number(out, value, sheet->style.width))
        return RT_CELL_INVALID;
    return is_placeholder ? RT_CELL_PLACEHOLDER : is_date ? RT_CELL_DATE : RT_CELL_NUMBER;
}

/* Without the white space of indented XML. */
static RtCell stripped(GString *text)
{
    const char *start = text->str;
    while (text->len > 0 && (guchar)text->str[text->len - 1] <= ' ')
        rt_text_end_at(text, text->str + text->len - 1);
    while (*start && (guchar)*start <= ' ')
        start++;
    return (RtCell){start, text->len - (size_t)(start - text->str)};
}

/* Appends nothing for an error or an invalid value. */
static RtCellKind append_value(Sheet *sheet, RtCell value, GString *out)
{
    switch (sheet->type) {
    case NUMBER:
        return append_number(sheet, value, out);
    case SHARED:
        rt_shared_strings_append(sheet->tables->strings, rt_whole_number(sheet->book, value, 0),
                                 out);
        return RT_CELL_TEXT;
    case BOOLEAN:
        if (!rt_text_is_true(value) && !rt_text_is(value, "0") && !rt_text_is(value, "false"))
            return RT_CELL_INVALID;
        g_string_append(out, rt_text_is_true(value) ? "true" : "false");
        return RT_CELL_TEXT;
    case ISO_DATE:
        return rt_append_iso_date(out, value.text) || rt_append_iso_duration(out, value.text)
                   ? RT_CELL_DATE
                   : RT_CELL_INVALID;
    default:
        return sheet->type == ERROR ? RT_CELL_ERROR : RT_CELL_INVALID;
    }
}

static RtCellKind append_cell(Sheet *sheet, GString *out)
{
    GString *text = sheet->value.text;
    if (sheet->has_value && (sheet->type == TEXT || sheet->is_inline)) {
        rt_text_append(out, text->str, text->len);
        return RT_CELL_TEXT;
    }
    RtCell value = stripped(text);
    if (value.size == 0)
        return sheet->has_formula ? RT_CELL_UNSAVED : RT_CELL_TEXT;
    RtCellKind kind = append_value(sheet, value, out);
    if (kind >= RT_CELL_ERROR)
        rt_text_append(out, value.text, value.size);
    return kind;
}

static void on_close(void *data, const RtTag *tag)
{
    Sheet *sheet = data;
    if (tag->depth >= IN_CELL)
        rt_rich_text_close(&sheet->value);
    else if (tag->depth == IN_ROW)
        rt_cell_end(sheet->book, append_cell(sheet, sheet->book->text));
    else if (tag->depth == IN_DATA)
        rt_row_end(sheet->book, 1);
}

static void on_text(void *data, RtCell text)
{
    rt_rich_text_add(&((Sheet *)data)->value, text);
}

void rt_read_xlsx_sheet(RtWorkbook *book, const RtXlsxTables *tables, const char *path)
{
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(RtMerges) merges = rt_merges_read(book, path);
    Sheet sheet = {book, tables, merges, .value = {book, .text = value}};
    rt_read_part(book, path, &(RtPartReader){on_open, on_close, on_text, .is_sheet = true}, &sheet);
}
