/* Reads CSV: cuts the text into lines, and offers each row to the scan before libcsv. */
#include "format/csv/csv_reader.h"
#include "format/csv/csv_dialect.h"
#include "format/csv/csv_table.h"
#include "format/line_rules.h"

/* Empty cells past the last column are harmless, and spreadsheets write them. */
enum { SPARE_CELLS = 256, HELD_AT_ONCE = 64 * 1024 };

static const char LF[] = "\n", CR[] = "\r", CRLF[] = "\r\n";

typedef struct {
    RtReader reader;
    RtRows rows;
    RtDecoder *decoder;
    GString *held; /* a line that has not ended yet */
    uint64_t line;
    const char *last_end; /* LF, CR or CRLF */

    RtLineRules *rules;   /* or NULL */
    uint64_t ruled_lines; /* the rules or the dialect must see the lines up to this one */
    bool is_in_footer;

    char given_separator;   /* by the job or the file; or 0 */
    RtHeaderSearch *search; /* from the first line until there is a table */
    RtCsvTable *table;
    RtRecordTypes *record_types; /* or NULL */
    RtCsvParser *parser;
    const RtCsvRow *open_row; /* the parser's, while a quoted value goes on */
    char mark_start;          /* a line that starts so may start with a byte-order mark */
    RtScan scan;
    RtScanner scanner;
} CsvReader;

static void begin_table(CsvReader *self, RtCsvTable *table, char separator)
{
    self->table = table;
    self->parser = rt_csv_parser_new(self->rows.input, separator);
    rt_scanner_init(&self->scanner, self->rows.input, separator,
                    MIN(rt_csv_table_width(table) + SPARE_CELLS, RT_MOST_COLUMNS));
}

/* Comes before the first row, once it is known what separator the file states, if any. */
static void begin_file(CsvReader *self, char stated)
{
    const RtInput *input = self->rows.input;
    char separator = (char)(input->separator ? input->separator : stated);
    self->given_separator = separator;
    self->rows.states_separator = stated != 0;
    if (input->header && !self->record_types)
        self->search = rt_header_search_new(input, separator);
    else
        begin_table(self, rt_csv_table_new(&self->rows, self->record_types),
                    (char)(separator ? separator : ','));
}

static bool look_for_header(CsvReader *self, const RtLine *line)
{
    RtRows *rows = &self->rows;
    RtHeaderState state = rt_header_search_line(self->search, line);
    if (state != RT_HEADER_FOUND)
        return state == RT_HEADER_NOT_YET || rt_header_stop_missing(self->search, rows);

    const RtHeader *header = rt_header_found(self->search);
    GArray *places = rt_header_places(self->search, rows);
    if (!places)
        return false;
    if (header->rows_above > 0)
        rt_warn(rows->reporter, rows->file, header->row->line,
                "skipped %zu row%s above this header", header->rows_above,
                header->rows_above == 1 ? "" : "s");
    begin_table(self, rt_csv_table_new_under(rows, header->row, places), header->separator);
    g_clear_pointer(&self->search, rt_header_search_free);
    return true;
}

static bool take_row(CsvReader *self, const RtCsvRow *row, bool is_clean)
{
    rt_rows_begin(&self->rows, row->line, row->raw, is_clean);
    return row->state == RT_CSV_WHOLE ? rt_csv_table_take(self->table, row->cells, row->count)
                                      : rt_csv_table_take_bad(self->table, row);
}

static bool parse_line(CsvReader *self, RtLine line)
{
    RtRows *rows = &self->rows;
    RtOrigin origin = {.file = rows->file, .line = line.number, .raw = line.text};
    if (!self->open_row && !rt_drop_marks(rows->reporter, self->decoder, &origin, &line.text))
        return false;
    if (self->search)
        return look_for_header(self, &line);
    const RtCsvRow *row = rt_csv_parse_line(self->parser, &line);
    self->open_row = row->state == RT_CSV_OPEN ? row : NULL;
    if (self->open_row)
        return true;
    if (rt_csv_row_is_lost(row))
        return rt_csv_stop_at_row(rows, row);
    return take_row(self, row, rt_text_grade(row->raw) == RT_TEXT_CLEAN);
}

/* The end of the line at `at` if the scan has taken it, or else NULL. */
static inline const char *scan_line(CsvReader *self, const char *at)
{
    bool may_scan = self->scan && self->table && !self->open_row && *at != self->mark_start;
    const char *end = may_scan ? self->scan(&self->scanner, at) : NULL;
    return end && (size_t)(end - at) <= self->rows.input->max_row ? end : NULL;
}

static inline bool take_scanned(CsvReader *self, uint64_t line, RtCell raw)
{
    rt_rows_begin(&self->rows, line, raw, self->scanner.clean);
    return rt_csv_table_take(self->table, self->scanner.cells, self->scanner.count);
}

/* A footer may have any shape, and a stray quote in it must not hide the rows that follow. So each
 * of its lines is tried alone, as well as with those before it. */
static bool try_footer_line(CsvReader *self, const RtLine *line)
{
    if (self->open_row) {
        RtCsvParser *alone = rt_csv_parser_new(self->rows.input, self->scanner.separator);
        const RtCsvRow *row = rt_csv_parse_line(alone, line);
        if (row->state == RT_CSV_WHOLE)
            take_row(self, row, false);
        rt_csv_parser_free(alone);
    }
    self->is_in_footer = true;
    if (parse_line(self, *line))
        return true;
    /* What has failed is of no more use, and the next line is tried all the same. */
    if (self->search) {
        rt_header_search_free(self->search);
        self->search = rt_header_search_new(self->rows.input, self->given_separator);
    } else {
        rt_csv_parser_free(self->parser);
        self->parser = rt_csv_parser_new(self->rows.input, self->scanner.separator);
    }
    return true;
}

/* Without quotes and escapes, a line in a dialect is a plain one but for its NULLs. */
static bool scan_in_dialect(CsvReader *self, RtCell text)
{
    const RtInput *input = self->rows.input;
    if (input->long_separator || memchr(text.text, '"', text.size) ||
        memchr(text.text, input->quote, text.size) || memchr(text.text, input->escape, text.size) ||
        !scan_line(self, text.text))
        return false;
    RtCell *cells = self->scanner.cells, null = self->rows.null_text;
    for (size_t i = 0; null.text && i < self->scanner.count; i++)
        if (rt_same_bytes(cells[i], null))
            cells[i] = null;
    return true;
}

static bool take_kept_line(void *data, const RtLine *line)
{
    CsvReader *self = data;
    if (self->rows.is_on_trial)
        return try_footer_line(self, line);
    bool is_scanned = self->rows.marks_nulls ? scan_in_dialect(self, line->text)
                                             : scan_line(self, line->text.text) != NULL;
    return is_scanned ? take_scanned(self, line->number, line->text) : parse_line(self, *line);
}

static bool is_in_value(void *data)
{
    const CsvReader *self = data;
    return self->search ? rt_header_search_is_in_value(self->search) : self->open_row != NULL;
}

/* Whether the text is only what stands between and around empty cells. */
static bool is_blank(const CsvReader *self, RtCell text)
{
    const RtInput *input = self->rows.input;
    char known = (char)(self->table ? self->scanner.separator : self->given_separator);
    const char *others = input->long_separator ? input->long_separator
                         : known               ? ""
                                               : RT_LIKELY_SEPARATORS;
    for (const char *at = text.text; at < text.text + text.size; at++)
        if (!*at || !(*at == input->quote || strchr(" \t\f" RT_DOS_END, *at) || *at == known ||
                      strchr(others, *at)))
            return false;
    return true;
}

/* Takes a line that the scan has not. */
static bool take_line(CsvReader *self, RtCell text)
{
    RtRows *rows = &self->rows;
    RtLine line = {text, self->line, .previous_end = self->last_end};
    /* A zip's first line may well decode. */
    if (self->line == 1 && rt_starts_with(text, rt_cell_of(RT_ZIP_START)))
        return rt_stop_at(rows->reporter, &(RtOrigin){.file = rows->file}, NULL, "%s",
                          rt_misnamed_file_reason(text));
    /* Length first: how much of an overlong line has come depends on how the input was cut. */
    if (text.size > rows->input->max_row)
        return self->open_row && !self->rules ? parse_line(self, line)
                                              : rt_rows_stop_too_long(rows, self->line);
    if (rt_text_grade(text) == RT_TEXT_BROKEN) {
        rt_rows_begin(rows, self->line, text, false);
        return rt_stop_undecodable(rows->reporter, rows->input, rows->origin);
    }
    if (!self->search && !self->table) {
        RtOrigin origin = {.file = rows->file, .line = self->line, .raw = text};
        if (!rt_drop_marks(rows->reporter, self->decoder, &origin, &text))
            return false;
        begin_file(self, rt_stated_separator(rows->input, text));
        if (rows->states_separator)
            return true;
    }
    if (!self->rules)
        return self->rows.marks_nulls ? take_kept_line(self, &line) : parse_line(self, line);
    line.is_blank = is_blank(self, text);
    return rt_line_rules_take(self->rules, &line);
}

/* The text ends with a CR or LF, and RT_SCAN_REACH readable bytes follow it. */
static bool take_lines(CsvReader *self, const char *at, const char *end)
{
    while (at < end) {
        if (self->last_end == CR && *at == '\n') {
            self->last_end = CRLF;
            at++;
            continue;
        }
        const char *line_end = self->line > self->ruled_lines ? scan_line(self, at) : NULL;
        if (line_end) {
            if (!take_scanned(self, self->line, (RtCell){at, (size_t)(line_end - at)}))
                return false;
        } else {
            line_end = rt_find_line_end(at, end);
            if (!take_line(self, (RtCell){at, (size_t)(line_end - at)}))
                return false;
        }
        self->last_end = *line_end == '\r' ? CR : LF;
        self->line++;
        at = line_end + 1;
    }
    return true;
}

/* Just past the last CR or LF, or `start`. */
static const char *find_last_line(const char *start, const char *end)
{
    const char *feed = memrchr(start, '\n', (size_t)(end - start));
    start = feed ? feed + 1 : start;
    const char *carriage = memrchr(start, '\r', (size_t)(end - start));
    return carriage ? carriage + 1 : start;
}

static bool take_held(CsvReader *self, size_t size)
{
    rt_add_slack(self->held, RT_SCAN_REACH);
    bool goes_on = take_lines(self, self->held->str, self->held->str + size);
    g_string_erase(self->held, 0, (gssize)size);
    return goes_on;
}

static bool end_held_line(CsvReader *self)
{
    if (self->held->len == 0)
        return true;
    g_string_append_c(self->held, '\n');
    bool goes_on = take_held(self, self->held->len);
    self->line--; /* the file has no such line end */
    return goes_on;
}

static bool copy_and_take(CsvReader *self, const char *at, const char *end)
{
    while (at < end) {
        size_t size = MIN((size_t)(end - at), HELD_AT_ONCE);
        size_t whole = (size_t)(find_last_line(at, at + size) - at);
        size_t before = self->held->len;
        g_string_append_len(self->held, at, (gssize)size);
        if (whole > 0 && !take_held(self, before + whole))
            return false;
        if (self->held->len > self->rows.input->max_row)
            return end_held_line(self);
        at += size;
    }
    return true;
}

/* Lines are read where they lie, but for one that began earlier and those too near the end. */
static bool take_text(void *data, const char *text, size_t size)
{
    CsvReader *self = data;
    const char *end = text + size;
    if (size > RT_SCAN_REACH) {
        const char *last = find_last_line(text, end - RT_SCAN_REACH);
        if (last > text) {
            const char *first = self->held->len > 0 ? rt_find_line_end(text, last) + 1 : text;
            if (!copy_and_take(self, text, first) || !take_lines(self, first, last))
                return false;
            text = last;
        }
    }
    return copy_and_take(self, text, end);
}

static bool feed(RtReader *reader, const char *bytes, size_t size)
{
    return rt_decoder_feed(((CsvReader *)reader)->decoder, bytes, size);
}

static bool check_quotes(CsvReader *self)
{
    return !self->open_row || self->is_in_footer || rt_csv_stop_at_row(&self->rows, self->open_row);
}

static bool end_row(RtReader *reader)
{
    CsvReader *self = (CsvReader *)reader;
    if (!rt_decoder_flush(self->decoder))
        return false;
    if (rt_is_padding(self->rows.input, (RtCell){self->held->str, self->held->len})) {
        g_string_truncate(self->held, 0);
        if (!rt_drop_padding(self->rows.reporter, self->rows.file, self->line))
            return false;
    }
    if (!end_held_line(self))
        return false;
    /* Under skip-last the parser lags behind, so that only the end of the file can tell. */
    if (self->rows.input->skip_last == 0 && !check_quotes(self))
        return false;
    return !self->record_types || rt_record_types_flush(self->record_types);
}

static bool finish(RtReader *reader)
{
    CsvReader *self = (CsvReader *)reader;
    if (!end_row(reader) || (self->rules && !rt_line_rules_finish(self->rules)) ||
        !check_quotes(self))
        return false;
    if (!self->search && !self->table && self->rows.input->header)
        begin_file(self, 0);
    if (self->search)
        return rt_header_stop_missing(self->search, &self->rows);
    return !self->record_types || rt_record_types_finish(self->record_types);
}

static void free_reader(RtReader *reader)
{
    CsvReader *self = (CsvReader *)reader;
    g_clear_pointer(&self->search, rt_header_search_free);
    g_clear_pointer(&self->rules, rt_line_rules_free);
    g_clear_pointer(&self->table, rt_csv_table_free);
    g_clear_pointer(&self->record_types, rt_record_types_free);
    g_clear_pointer(&self->parser, rt_csv_parser_free);
    rt_scanner_clear(&self->scanner);
    rt_decoder_free(self->decoder);
    g_string_free(self->held, TRUE);
    rt_rows_clear(&self->rows);
    g_free(self);
}

static void relocate(RtReader *reader, const char *file, uint64_t line)
{
    ((CsvReader *)reader)->rows.file = file;
    ((CsvReader *)reader)->line = line;
}

RtReader *rt_csv_reader_new(const RtRows *rows, RtScan scan)
{
    const RtInput *input = rows->input;
    CsvReader *self = g_new0(CsvReader, 1);
    self->reader = (RtReader){feed, end_row, finish, free_reader, relocate};
    self->rows = *rows;
    self->decoder = rt_decoder_new(input->encoding, take_text, self);
    self->mark_start = *rt_decoder_mark(self->decoder).text;
    self->held = g_string_new(NULL);
    self->line = 1;
    self->last_end = LF;
    self->scan = scan;
    self->rules = rt_line_rules_new(&self->rows, (RtLineReader){take_kept_line, is_in_value, self});
    self->rows.marks_nulls = rt_csv_has_dialect(input);
    bool sees_all =
        self->rows.marks_nulls || input->skip_last > 0 || input->skip_lines || input->stop_at;
    self->ruled_lines = sees_all ? UINT64_MAX : input->skip_first;
    if (input->record_types->len > 0)
        self->record_types = rt_record_types_new(&self->rows);
    return &self->reader;
}
