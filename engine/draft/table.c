#include "draft/table.h"

#include "format/csv/csv_header.h"

enum {
    MOST_ROWS = 1000,
    MOST_CELLS = 500000,
    LAST_ROWS = 20,
    MOST_TITLES = 100,
    MOST_STRAY_QUOTES = 10,
};

/* Of two that fit as well, the earlier is taken. */
static const char *const separators[] = {",", ";", "\t", "||", "|~|", "~|~", "|", "\x01", "\x1F"};

static void free_row(void *data)
{
    RtSampleRow *row = data;
    g_ptr_array_unref(row->cells);
    g_free(row->text);
    g_free(row);
}

RtSampleTable *rt_sample_table_new(void)
{
    RtSampleTable *table = g_new0(RtSampleTable, 1);
    table->rows = g_ptr_array_new_with_free_func(free_row);
    table->separator = ",";
    return table;
}

void rt_sample_table_free(RtSampleTable *table)
{
    g_ptr_array_unref(table->rows);
    g_free(table);
}

/* Another control character stands in for a NUL, which would end the text. NULL if it is empty. */
static char *copy_cell(RtCell cell)
{
    char *copy = cell.size > 0 ? g_malloc0(cell.size + 1) : NULL;
    for (size_t i = 0; i < cell.size; i++)
        copy[i] = (char)(cell.text[i] ? cell.text[i] : '\x01');
    return copy;
}

static bool has_first_rows(const RtSampleTable *table)
{
    return table->first_count >= MOST_ROWS || table->first_cells >= MOST_CELLS;
}

RtSampleRow *rt_sample_table_add(RtSampleTable *table, uint64_t line, RtCell text,
                                 const RtCell *cells, size_t count)
{
    RtSampleRow *row = g_new0(RtSampleRow, 1);
    row->cells = g_ptr_array_new_full((guint)count, g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(row->cells, copy_cell(cells[i]));
    row->text = g_strndup(text.text, rt_take_line(&(RtCell){text.text, text.size}).size);
    row->line = line;
    g_ptr_array_add(table->rows, row);
    if (!has_first_rows(table)) {
        table->first_count++;
        table->first_cells += count;
    } else if (table->rows->len > table->first_count + LAST_ROWS) {
        g_ptr_array_remove_index(table->rows, table->first_count);
    }
    return row;
}

void rt_sample_table_pad(RtSampleTable *table)
{
    guint width = 0;
    for (guint i = 0; i < table->rows->len; i++)
        width = MAX(width, rt_sample_row(table, i)->cells->len);
    for (guint i = 0; i < table->rows->len; i++)
        g_ptr_array_set_size(rt_sample_row(table, i)->cells, (int)width);
}

guint rt_sample_table_width(const RtSampleTable *table, guint *row_count)
{
    g_autofree guint *tally = g_new0(guint, RT_MOST_COLUMNS + 1);
    for (guint i = 0; i < table->rows->len; i++)
        tally[rt_sample_row(table, i)->cells->len]++;
    guint width = 1;
    for (guint other = 2; other <= RT_MOST_COLUMNS; other++)
        if (tally[other] > 0 && (width == 1 || tally[other] >= tally[width]))
            width = other;
    *row_count = tally[width];
    return width;
}

typedef struct {
    RtSampleTable *table;
    RtInput input;
    RtCsvParser *parser;
    RtCell rest;
    uint64_t line;
    guint stray_quotes;
    bool after_blank;
} Reading;

static void note_quotes(RtSampleTable *table, const RtCsvRow *row)
{
    for (size_t i = 0; i < row->count; i++) {
        RtCell cell = row->cells[i];
        table->is_wrapped |= cell.size > 2 && rt_starts_with(cell, rt_cell_of("=\"")) &&
                             cell.text[cell.size - 1] == '"';
    }
    g_autofree char *empty = g_strconcat(table->separator, "\"\"", NULL);
    size_t size = strlen(empty);
    const char *end = row->raw.text + row->raw.size,
               *at = memmem(row->raw.text, row->raw.size, empty, size);
    table->has_empty_quotes |=
        at && *row->raw.text != '"' && (at + size == end || at[size] == *empty);
}

/* A line whose quote swallows those after it, as one in a title may, is taken by itself. */
static void read_row(Reading *reading)
{
    RtSampleTable *table = reading->table;
    RtLine line = {rt_take_line(&reading->rest), ++reading->line, .previous_end = "\n"};
    RtCell first = line.text, after_first = reading->rest;
    const RtCsvRow *row = rt_csv_parse_line(reading->parser, &line);
    while (row->state == RT_CSV_OPEN && reading->rest.size > 0) {
        line = (RtLine){rt_take_line(&reading->rest), ++reading->line, .previous_end = "\n"};
        row = rt_csv_parse_line(reading->parser, &line);
    }
    bool is_whole = row->state == RT_CSV_WHOLE, was_blank = reading->after_blank;
    table->too_wide_line = row->state == RT_CSV_TOO_WIDE ? row->line : 0;
    reading->after_blank = is_whole && (rt_cells_are_empty(row->cells, row->count) ||
                                        rt_same_bytes(first, rt_cell_of(RT_DOS_END)));
    if (reading->after_blank || table->too_wide_line)
        return;
    RtSampleRow *added = rt_sample_table_add(
        table, row->line, first, is_whole ? row->cells : &first, is_whole ? row->count : 1);
    added->is_broken = !is_whole;
    added->follows_blank = was_blank;
    if (is_whole)
        note_quotes(table, row);
    if (row->state == RT_CSV_OPEN || rt_csv_row_is_lost(row)) {
        reading->rest = after_first;
        reading->line = row->line;
        reading->stray_quotes++;
        rt_csv_parser_free(reading->parser);
        reading->parser = rt_csv_parser_new(&reading->input, reading->input.separator);
    }
}

/* Reads as `like` says, and only the first rows unless it `has_end`. */
static RtSampleTable *parse(RtCell text, RtSampleTable like)
{
    Reading reading = {
        .table = rt_sample_table_new(),
        .input = {.separator = (char)(like.separator[1] ? RT_LONG_SEPARATOR : *like.separator),
                  .long_separator = like.separator[1] ? like.separator : NULL,
                  .quote = '"',
                  .escape = like.has_escapes ? '\\' : '\0',
                  .null_text = like.has_escapes ? "\\N" : NULL,
                  .unwraps = like.is_wrapped,
                  .trim = true,
                  .max_row = text.size},
        .rest = text};
    RtSampleTable *table = reading.table;
    like.rows = table->rows;
    like.first_count = like.first_cells = 0;
    *table = like;
    if (rt_stated_separator(&reading.input, rt_take_line(&text))) {
        reading.rest = text;
        reading.line = 1;
    }
    reading.parser = rt_csv_parser_new(&reading.input, reading.input.separator);
    while (reading.rest.size > 0 && !table->too_wide_line &&
           reading.stray_quotes < MOST_STRAY_QUOTES && (table->has_end || !has_first_rows(table)))
        read_row(&reading);
    table->has_end &= reading.rest.size == 0;
    rt_csv_parser_free(reading.parser);
    return table;
}

/* As in one column of amounts, under a name that has no comma. */
static bool splits_numbers(const RtSampleTable *table)
{
    g_autoptr(GRegex) number = g_regex_new("^[^,]{0,4}\\d[\\d. ]*,\\d+[^,\\d]{0,5}$", 0, 0, NULL);
    for (guint i = 1; i < table->rows->len; i++)
        if (rt_sample_row(table, i)->cells->len > 1 &&
            !g_regex_match(number, rt_sample_row(table, i)->text, 0, NULL))
            return false;
    return rt_sample_row(table, 0)->cells->len == 1;
}

/* Under the right dialect, many rows have the same number of cells, and more than one. */
static uint64_t score(const RtSampleTable *table)
{
    if (table->too_wide_line)
        return table->rows->len == 0 ? UINT64_MAX : 0;
    guint count = 0, width = rt_sample_table_width(table, &count), single = 0;
    for (guint i = 0; i < table->rows->len; i++)
        single += rt_sample_row(table, i)->cells->len == 1;
    /* Where most rows stay whole, the file has one column and any splitting is harm. */
    if (width == 1)
        return count > 0;
    if (single > MOST_TITLES || (single > 1 && count < 2) || splits_numbers(table))
        return 0;
    /* A part of a long separator makes more cells of the same rows. */
    bool is_long = table->separator[1] != '\0';
    for (guint i = 0; is_long && i < rt_sample_row(table, 0)->cells->len; i++)
        is_long = !strchr(rt_sample_cell(rt_sample_row(table, 0), i), '|');
    uint64_t points =
        (uint64_t)count * (RT_MOST_COLUMNS + 2) + (is_long ? RT_MOST_COLUMNS + 1 : width);
    /* Beside another separator that fits as many rows, a comma among digits is a decimal one. */
    bool is_doubtful =
        *table->separator == ',' && g_regex_match_simple("[;\t|].*\\d,\\d|\\d,\\d.*[;\t|]",
                                                         rt_sample_row(table, 0)->text, 0, 0);
    return is_doubtful ? points - width + 1 : points;
}

RtSampleTable *rt_sample_table_parse(RtCell text, bool is_whole)
{
    char stated[] = {rt_stated_separator(&(RtInput){.quote = '"'},
                                         rt_take_line(&(RtCell){text.text, text.size})),
                     '\0'};
    bool has_backslash = memchr(text.text, '\\', text.size) && *stated != '\\';
    RtSampleTable best = {0};
    uint64_t best_score = 0;
    for (size_t i = 0; i < (*stated ? 1 : G_N_ELEMENTS(separators)); i++) {
        const char *separator = *stated ? g_intern_string(stated) : separators[i];
        for (int escapes = 0; escapes <= has_backslash; escapes++) {
            g_autoptr(RtSampleTable) table =
                parse(text, (RtSampleTable){.separator = separator, .has_escapes = escapes});
            if (!best.separator || score(table) > best_score) {
                best = *table;
                best_score = score(table);
            }
        }
    }
    best.has_end = is_whole;
    return parse(text, best);
}
