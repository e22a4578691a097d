#include "format/sheet/sheet_cells.h"

#include "base/error.h"
#include "format/sheet/cell_text.h"
#include "format/sheet/workbook.h"
#include "run/sheet_places.h"

enum { DATE_SIZE = sizeof "yyyy-mm-dd" - 1 };

struct RtSheetCells {
    RtRows *rows;
    GPtrArray *buffers; /* GString, by a column's index; each is made when it is first needed */
    const char **marks; /* by a column's index: the decimal mark that it is read by, if no point */
    bool has_warned_of_digits;
    bool has_warned_of_zeros;
};

static void free_buffer(void *buffer)
{
    if (buffer)
        g_string_free(buffer, TRUE);
}

/* Text that SQL passes on, as in '-' || AMOUNT, is read by the computed column's mark. */
static void pass_mark_on(RtSheetCells *cells, const RtColumn *column, const char *mark)
{
    cells->marks[column->index] = mark;
    for (guint i = 0; column->sql && i < column->sql->operands->len; i++) {
        const RtColumn *operand = g_array_index(column->sql->operands, RtOperand, i).column;
        if (operand->rules.type == RT_TYPE_TEXT && !cells->marks[operand->index])
            pass_mark_on(cells, operand, mark);
    }
}

RtSheetCells *rt_sheet_cells_new(RtRows *rows)
{
    const GPtrArray *columns = rows->reporter->job->columns;
    RtSheetCells *cells = g_new0(RtSheetCells, 1);
    cells->rows = rows;
    cells->buffers = g_ptr_array_new_with_free_func(free_buffer);
    g_ptr_array_set_size(cells->buffers, (gint)columns->len);
    cells->marks = g_new0(const char *, columns->len);
    for (guint i = 0; i < rows->input->columns->len; i++) {
        const RtColumn *column = rows->input->columns->pdata[i];
        if (rt_type_is_number(column->rules.type) && column->rules.decimal &&
            strcmp(column->rules.decimal, ".") != 0)
            pass_mark_on(cells, column, column->rules.decimal);
    }
    return cells;
}

void rt_sheet_cells_free(RtSheetCells *cells)
{
    g_ptr_array_unref(cells->buffers);
    g_free(cells->marks);
    g_free(cells);
}

static GString *empty_buffer(RtSheetCells *cells, const RtColumn *column)
{
    GString **buffer = (GString **)&cells->buffers->pdata[column->index];
    if (!*buffer)
        *buffer = g_string_new(NULL);
    return rt_text_clear(*buffer);
}

/* The values of a <record> may speak for many rows, so that it cannot be rejected alone. */
static bool reject(RtRows *rows, const char *column, const char *reason)
{
    return rows->input->record_types->len > 0
               ? rt_stop_at(rows->reporter, rows->origin, column, "%s", reason)
               : rt_reject(rows->reporter, &rows->row, column, "%s", reason);
}

static char *describe_fault(RtCellKind kind, RtCell text)
{
    g_autofree char *shown = rt_quoted(text.text, text.size);
    if (kind == RT_CELL_UNSAVED)
        return g_strdup("the formula has no saved value; open the workbook in a spreadsheet "
                        "program, and save it");
    return g_strdup_printf(kind == RT_CELL_ERROR
                               ? "the cell has the error %s; correct it"
                               : "the cell stores %s, which is no value of its type; type it again",
                           shown);
}

static void warn_once(RtRows *rows, bool *has_warned, const RtColumn *column, const char *text)
{
    if (*has_warned)
        return;
    *has_warned = true;
    g_autofree char *name = rt_printable(column->name, strlen(column->name));
    g_autofree char *placed =
        rt_with_sheet_place(rows->reporter->sheet_places, rows->origin, column->name, text);
    rt_warn(rows->reporter, rows->file, rows->origin->line, "column %s: %s", name, placed);
}

/* Without its sign, and the zeros that pad it. */
static RtCell bare_number(RtCell number)
{
    while (number.size > 1 && strchr("-0", *number.text) && number.text[1] != '.')
        number = (RtCell){number.text + 1, number.size - 1};
    return number;
}

static bool check_digits(RtSheetCells *cells, const RtColumn *column, RtCell *cell)
{
    RtCell number = bare_number(*cell);
    bool has_point = memchr(number.text, '.', number.size) != NULL;
    if (number.size - has_point <= RT_SHEET_DIGITS)
        return true;
    if (column->is_identifier) {
        *cell = RT_UNKNOWN;
        return reject(cells->rows, column->name,
                      "a number of over 15 digits cannot be a key, since a workbook rounds it; "
                      "format the column as text, and enter it again");
    }
    if (!has_point)
        warn_once(cells->rows, &cells->has_warned_of_digits, column,
                  "a number cell keeps 15 digits, and this one has more; if they matter, format "
                  "the column as text, and enter them again");
    return true;
}

static void fit_number(RtSheetCells *cells, const RtColumn *column, RtCell *cell)
{
    const char *mark = cells->marks[column->index];
    const char *point = mark ? memchr(cell->text, '.', cell->size) : NULL;
    if (!point)
        return;
    size_t before = (size_t)(point - cell->text);
    GString *text = rt_text_append(empty_buffer(cells, column), cell->text, before);
    rt_text_append(rt_text_append(text, mark, strlen(mark)), point + 1, cell->size - before - 1);
    *cell = (RtCell){text->str, text->len};
}

/* A column takes ISO 8601 beside its own format, with few exceptions. */
static void fit_date(RtSheetCells *cells, const RtColumn *column, RtCell *cell)
{
    const RtRules *rules = &column->rules;
    if (cell->size < DATE_SIZE || cell->text[4] != '-')
        return;
    const char *format = rules->date_format ? rules->date_format : "";
    GString *text = empty_buffer(cells, column);
    if (g_str_has_prefix(format, "%Y-%d-%m")) {
        if (rt_format_date(format, cell, text, NULL))
            rt_text_reserve(text, 0);
    } else if (rules->type == RT_TYPE_DATETIME && cell->size == DATE_SIZE) {
        rt_text_append(rt_text_append(text, cell->text, DATE_SIZE), "T00:00:00",
                       strlen("T00:00:00"));
    } else if (rules->type == RT_TYPE_DATE && rt_find_date_code(format, "HIklTR")) {
        cell->size = DATE_SIZE;
    }
    if (text->len > 0)
        *cell = (RtCell){text->str, text->len};
}

/* Only a format of digits alone, such as %Y%m%d, or a code list can make a date of a number. */
static bool reads_number_as_date(const RtRules *rules)
{
    return rules->map || (rules->date_format && !strpbrk(rules->date_format, "./-"));
}

static bool reject_as_no_date(RtRows *rows, const RtColumn *column, RtCell *cell)
{
    g_autofree char *shown = rt_quoted(cell->text, cell->size);
    g_autofree char *reason = g_strdup_printf(
        "the cell holds the number %s, and no date; give it a date format in the workbook or, if "
        "its digits spell the date, set date-format=\"%%Y%%m%%d\"",
        shown);
    *cell = RT_UNKNOWN;
    return reject(rows, column->name, reason);
}

static bool fit(RtSheetCells *cells, const RtColumn *column, RtCellKind kind)
{
    RtRows *rows = cells->rows;
    RtCell *cell = &rows->row.cells[column->index];
    /* null-text="#N/A" says that such a cell has no value, and that this is well. */
    if (!cell->text)
        return true;
    if (kind >= RT_CELL_ERROR) {
        g_autofree char *reason = describe_fault(kind, *cell);
        *cell = RT_UNKNOWN;
        return reject(rows, column->name, reason);
    }
    if (kind == RT_CELL_PLACEHOLDER)
        warn_once(rows, &cells->has_warned_of_zeros, column,
                  "the formula's saved value is 0, and it may never have been calculated; if that "
                  "is wrong, recalculate the workbook in a spreadsheet program, and save it");
    if (kind == RT_CELL_NUMBER && cell->size > RT_SHEET_DIGITS &&
        !check_digits(cells, column, cell))
        return false;
    bool wants_date = column->rules.type == RT_TYPE_DATE || column->rules.type == RT_TYPE_DATETIME;
    if (kind == RT_CELL_NUMBER && wants_date && !reads_number_as_date(&column->rules))
        return reject_as_no_date(rows, column, cell);
    if (kind == RT_CELL_NUMBER)
        fit_number(cells, column, cell);
    else if (kind == RT_CELL_DATE && wants_date)
        fit_date(cells, column, cell);
    return true;
}

/* The output takes the columns that the job does not name, so every cell is read. */
static bool check_others(RtRows *rows, const RtCell *fields, const char *kinds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kinds[i] < RT_CELL_ERROR || !rt_rows_value(rows, fields[i]).text)
            continue;
        g_autofree char *letters = rt_column_letters(i);
        g_autofree char *fault = describe_fault(kinds[i], fields[i]);
        g_autofree char *reason = g_strdup_printf("in column %s, %s", letters, fault);
        return reject(rows, NULL, reason);
    }
    return true;
}

bool rt_sheet_cells_fit(RtSheetCells *cells, const GArray *places, const RtCell *fields,
                        const char *kinds, size_t count)
{
    RtRows *rows = cells->rows;
    const GPtrArray *columns = rows->reporter->job->columns;
    for (guint i = 0; i < places->len; i++) {
        RtPlace place = g_array_index(places, RtPlace, i);
        if (place.field < count && kinds[place.field] != RT_CELL_TEXT &&
            !fit(cells, columns->pdata[place.cell], kinds[place.field]))
            return false;
    }
    return !rows->input->wants_others || check_others(rows, fields, kinds, count);
}
