#include "format/sheet/workbook.h"

#include "job/job.h"

enum { MOST_KEPT = 32 << 20, COST_OF_KEEPING = 32 };

#define MOST_ROWS UINT32_MAX

void rt_workbook_init(RtWorkbook *book)
{
    book->text = g_string_new(NULL);
    book->row.cells = book->cells = g_new(RtCell, RT_MOST_COLUMNS);
    book->row.kinds = book->kinds = g_malloc(RT_MOST_COLUMNS);
}

void rt_workbook_clear(RtWorkbook *book)
{
    g_string_free(book->text, TRUE);
    g_free(book->cells);
    g_free(book->kinds);
    g_clear_error(&book->error);
}

bool rt_workbook_fail(RtWorkbook *book, const char *format, ...)
{
    if (!rt_workbook_goes_on(book))
        return false;
    va_list arguments;
    va_start(arguments, format);
    book->error = g_error_new_valist(RT_ERROR, RT_ERROR_DATA, format, arguments);
    va_end(arguments);
    book->error_line = book->row.number;
    book->next = RT_NEXT_NOTHING;
    return false;
}

bool rt_workbook_fail_damaged(RtWorkbook *book, const char *detail)
{
    return rt_workbook_fail(book, "the workbook is damaged (%s); open it, and save it again",
                            detail);
}

bool rt_workbook_keep(RtWorkbook *book, size_t size)
{
    book->kept += size + COST_OF_KEEPING;
    return book->kept <= MOST_KEPT ||
           rt_workbook_fail(book, "the workbook's lists of sheets and styles take more than 32 "
                                  "MiB, which is the limit; copy the rows into a new one");
}

bool rt_workbook_has_room(RtWorkbook *book, const GString *text, size_t more)
{
    return (more <= book->max_row && text->len <= book->max_row - more) ||
           rt_workbook_fail(book,
                            "a row is longer than max-row, %zu bytes; if it is meant to be, raise "
                            "<input max-row=\"…\">",
                            book->max_row);
}

bool rt_sheet_begin(RtWorkbook *book, const char *name, bool is_hidden)
{
    book->row.number = 0;
    if (rt_workbook_goes_on(book))
        book->next = book->visitor.sheet(book->visitor.data, name, is_hidden);
    return book->next == RT_NEXT_ROW;
}

void rt_row_begin(RtWorkbook *book, uint64_t number, bool is_hidden)
{
    if (number <= book->row.number || number > MOST_ROWS)
        rt_workbook_fail_damaged(book, "its rows are out of order, or too many");
    book->row.number = number;
    book->row.is_hidden = is_hidden;
    book->row.count = 0;
    rt_text_clear(book->text);
}

/* An empty cell costs nothing until a later one of its row holds something. So the commas before a
 * cell are put in when it ends. */
void rt_cell_begin(RtWorkbook *book, uint64_t column)
{
    book->column = column;
    if (book->row.count > 0)
        rt_text_append(book->text, ",", 1);
    book->cell_start = book->text->len;
}

void rt_cell_end(RtWorkbook *book, RtCellKind kind)
{
    GString *text = book->text;
    if (kind >= RT_CELL_ERROR && text->len == book->cell_start)
        g_string_append(text, "(no value)");
    size_t size = text->len - book->cell_start, count = book->row.count;
    if (size > 0 && book->column >= RT_MOST_COLUMNS)
        rt_workbook_fail(book, "the row has more than 16,384 columns, which is the limit");
    if (size > 0 && book->column < count)
        rt_workbook_fail_damaged(book, "its cells are out of order");
    if (size == 0 || book->next != RT_NEXT_ROW) {
        rt_text_end_at(text, text->str + book->cell_start - (count > 0));
        return;
    }
    size_t gap = book->column - count;
    if (gap > 0) {
        rt_text_end_at(text, rt_text_reserve(text, gap) + gap);
        memmove(text->str + book->cell_start + gap, text->str + book->cell_start, size);
        memset(text->str + book->cell_start, ',', gap);
        memset(book->cells + count, 0, gap * sizeof(RtCell));
        memset(book->kinds + count, RT_CELL_TEXT, gap);
    }
    book->cells[book->column].size = size;
    book->kinds[book->column] = (char)kind;
    book->row.count = book->column + 1;
    rt_workbook_has_room(book, text, 0);
}

void rt_row_end(RtWorkbook *book, uint64_t repeats)
{
    RtSheetRow *row = &book->row;
    uint64_t first = row->number;
    if (repeats > MOST_ROWS)
        rt_workbook_fail_damaged(book, "its rows are too many");
    if (row->count > 0 && book->next == RT_NEXT_ROW) {
        rt_text_reserve(book->text, 0);
        row->text = (RtCell){book->text->str, book->text->len};
        const char *at = row->text.text;
        for (size_t i = 0; i < row->count; at += book->cells[i++].size + 1)
            book->cells[i].text = at;
        if (repeats * (row->text.size + 1) > book->room) {
            rt_archive_fail_too_large(book->archive);
            book->next = RT_NEXT_NOTHING;
        }
        book->room -= repeats * (row->text.size + 1);
        for (; row->number < first + repeats && book->next == RT_NEXT_ROW; row->number++)
            book->next = book->visitor.row(book->visitor.data, row);
    }
    row->number = first + repeats - 1;
}
