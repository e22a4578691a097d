#include "format/csv/csv_parser.h"

#include "format/csv/csv_dialect.h"

#include <csv.h>

enum { NO_QUOTE = 0xFF, GROWTH = 64 * 1024, STRICT = CSV_STRICT };

struct RtCsvParser {
    struct csv_parser csv;
    const RtInput *dialect; /* NULL if libcsv needs no help */
    bool had_quotes;        /* the cell that is ending; kept for a dialect only */
    size_t max_row;
    RtCsvRow row;
    RtCsvState fault; /* RT_CSV_WHOLE while the row has none */
    uint64_t line;
    GString *raw;
    GString *values;
    GArray *cells; /* RtCell; those in `values` have no text until the row ends */
};

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static int is_nothing(G_GNUC_UNUSED unsigned char byte)
{
    return 0;
}

RtCsvParser *rt_csv_parser_new(const RtInput *input, char separator)
{
    RtCsvParser *parser = g_new0(RtCsvParser, 1);
    csv_init(&parser->csv, STRICT);
    csv_set_delim(&parser->csv, (unsigned char)separator);
    csv_set_quote(&parser->csv, input->quote ? (unsigned char)input->quote : NO_QUOTE);
    csv_set_space_func(&parser->csv, input->trim ? is_space : is_nothing);
    csv_set_realloc_func(&parser->csv, g_realloc);
    csv_set_free_func(&parser->csv, g_free);
    csv_set_blk_size(&parser->csv, GROWTH);
    parser->dialect = rt_csv_has_dialect(input) ? input : NULL;
    parser->max_row = input->max_row;
    parser->raw = g_string_new(NULL);
    parser->values = g_string_new(NULL);
    parser->cells = g_array_sized_new(FALSE, FALSE, sizeof(RtCell), 1);
    return parser;
}

void rt_csv_parser_free(RtCsvParser *parser)
{
    csv_free(&parser->csv);
    g_string_free(parser->raw, TRUE);
    g_string_free(parser->values, TRUE);
    g_array_unref(parser->cells);
    g_free(parser);
}

static void note_fault(RtCsvParser *parser, RtCsvState fault)
{
    if (parser->fault == RT_CSV_WHOLE) {
        parser->fault = fault;
        parser->row.valid_count = parser->cells->len;
    }
}

static RtCell decode_cell(RtCsvParser *parser, RtCell text)
{
    const RtInput *input = parser->dialect;
    GString *values = parser->values;
    size_t start = values->len;
    if (input->null_text && !(input->quotes_hide_null && parser->had_quotes)) {
        RtCell null = rt_cell_of(input->null_text);
        rt_csv_decode_cell(input, text, true, values);
        bool is_null = rt_same_bytes((RtCell){values->str + start, values->len - start}, null);
        g_string_truncate(values, start);
        if (is_null)
            return null;
    }
    rt_csv_decode_cell(input, text, false, values);
    if (input->unwraps)
        rt_csv_unwrap(values, start);
    return (RtCell){NULL, values->len - start};
}

static void add_cell(void *text, size_t size, void *data)
{
    RtCsvParser *parser = data;
    parser->row.quote_line = parser->line;
    if (parser->cells->len == RT_MOST_COLUMNS) {
        note_fault(parser, RT_CSV_TOO_WIDE);
        return;
    }
    RtCell cell = {NULL, size};
    if (parser->dialect)
        cell = decode_cell(parser, (RtCell){size > 0 ? text : "", size});
    else
        g_string_append_len(parser->values, text, (gssize)size);
    g_array_append_val(parser->cells, cell);
}

static size_t parse(RtCsvParser *parser, const char *text, size_t size)
{
    return csv_parse(&parser->csv, text, size, add_cell, NULL, parser);
}

/* Strict libcsv stops at two things. A quote in an unquoted value is only text. Text after a
 * closing quote is a fault, and the rest of that cell is then read as if it were unquoted. */
static bool parse_leniently(RtCsvParser *parser, RtCell text)
{
    for (size_t at = 0; (at += parse(parser, text.text + at, text.size - at)) < text.size; at++) {
        csv_set_opts(&parser->csv, 0);
        if (parser->csv.quoted) {
            if (parser->row.quote_line != parser->line)
                return false;
            note_fault(parser, RT_CSV_TEXT_AFTER_QUOTE);
            csv_fini(&parser->csv, NULL, NULL, NULL);
            parse(parser, "\xFE", 1); /* neither a separator nor a quote; the cell is not used */
        } else {
            parse(parser, text.text + at, 1);
        }
        csv_set_opts(&parser->csv, STRICT);
    }
    return true;
}

/* Separators go to libcsv by themselves, since only between calls does it show whether a cell had
 * quotes. */
static bool parse_dialect(RtCsvParser *parser, RtCell text)
{
    const RtInput *input = parser->dialect;
    char own = (char)csv_get_delim(&parser->csv);
    RtCell separator =
        own == RT_LONG_SEPARATOR ? rt_cell_of(input->long_separator) : (RtCell){&own, 1};
    const char *start = text.text, *end = start + text.size;
    for (const char *at = start; at < end;) {
        bool is_escape = input->escape && *at == input->escape;
        if (!is_escape && !(*at == *separator.text &&
                            rt_starts_with((RtCell){at, (size_t)(end - at)}, separator))) {
            at++;
            continue;
        }
        if (!parse_leniently(parser, (RtCell){start, (size_t)(at - start)}))
            return false;
        char code[RT_ESCAPE_CODE_SIZE] = {own};
        parser->had_quotes = parser->csv.quoted;
        parser->row.ends_in_escape = is_escape && at + 1 == end;
        if (is_escape)
            rt_csv_encode_escape((char)(at + 1 == end ? '\n' : at[1]), code);
        if (!parse_leniently(parser, (RtCell){code, is_escape ? sizeof code : 1}))
            return false;
        start = at += is_escape ? MIN(2, (size_t)(end - at)) : separator.size;
    }
    return parse_leniently(parser, (RtCell){start, (size_t)(end - start)});
}

static void begin_row(RtCsvParser *parser, uint64_t line)
{
    parser->row = (RtCsvRow){.line = line, .quote_line = line};
    parser->fault = RT_CSV_WHOLE;
    g_string_truncate(parser->raw, 0);
    g_string_truncate(parser->values, 0);
    g_array_set_size(parser->cells, 0);
}

static RtCsvState end_row(RtCsvParser *parser)
{
    RtCsvRow *row = &parser->row;
    row->cells = (RtCell *)(void *)parser->cells->data;
    row->count = parser->cells->len;
    if (parser->fault == RT_CSV_WHOLE)
        row->valid_count = row->count;

    rt_add_slack(parser->values, RT_SLACK);
    const char *at = parser->values->str;
    for (size_t i = 0; i < row->count; i++) {
        if (row->cells[i].text)
            continue;
        row->cells[i].text = at;
        at += row->cells[i].size;
    }
    return parser->fault;
}

static RtCsvState add_line(RtCsvParser *parser, RtCell text)
{
    if (parser->raw->len + text.size > parser->max_row)
        return RT_CSV_TOO_LONG;
    g_string_append_len(parser->raw, text.text, (gssize)text.size);
    parser->row.ends_in_escape = false;
    if (!(parser->dialect ? parse_dialect(parser, text) : parse_leniently(parser, text)))
        return RT_CSV_STRAY_QUOTE;
    if (parser->row.ends_in_escape)
        return RT_CSV_OPEN;
    parser->had_quotes = parser->csv.quoted;
    parse(parser, "\n", 1);
    return parser->csv.quoted ? RT_CSV_OPEN : end_row(parser);
}

const RtCsvRow *rt_csv_parse_line(RtCsvParser *parser, const RtLine *line)
{
    if (parser->row.state == RT_CSV_OPEN)
        g_string_append(parser->raw, line->previous_end);
    else
        begin_row(parser, line->number);
    parser->line = line->number;
    parser->row.state = add_line(parser, line->text);
    parser->row.raw = (RtCell){parser->raw->str, parser->raw->len};
    return &parser->row;
}

const char *rt_csv_advise_escape(const RtInput *input, RtCell raw)
{
    for (size_t i = 0; !input->escape && i < raw.size; i++)
        if (raw.text[i] == '\\' && (i + 1 == raw.size || !g_ascii_isalnum(raw.text[i + 1])))
            return "; if backslashes are escapes, set <input escape=\"\\\">";
    return "";
}

bool rt_csv_stop_at_row(RtRows *rows, const RtCsvRow *row)
{
    /* What the quote swallowed may be the rest of the file: show only the row's first line. */
    const char *line_end = rt_find_line_end(row->raw.text, row->raw.text + row->raw.size);
    RtOrigin origin = {.file = rows->file,
                       .line = row->quote_line,
                       .raw = {row->raw.text, (size_t)(line_end - row->raw.text)}};
    if (row->ends_in_escape && row->state == RT_CSV_TOO_LONG)
        return rt_rows_stop_too_long(rows, row->line);
    if (row->ends_in_escape)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "the row's last line end is escaped, and the file ends there; get the "
                          "whole file again, or double the escape");
    g_autofree char *advice = g_strconcat("close the quote, and double any quote inside the value",
                                          rt_csv_advise_escape(rows->input, row->raw), NULL);
    if (row->state == RT_CSV_TOO_LONG)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "a quote opens here, and its row is longer than max-row, %zu bytes; %s, "
                          "or raise <input max-row=\"…\">",
                          rows->input->max_row, advice);
    return rt_stop_at(rows->reporter, &origin, NULL, "a quote opens here and %s; %s",
                      row->state == RT_CSV_OPEN
                          ? "never closes"
                          : "runs on to a later line, where text follows the next quote",
                      advice);
}
