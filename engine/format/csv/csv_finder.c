#include "format/csv/csv_finder.h"

#include "format/csv/csv_header.h"
#include "format/line_rules.h"

/* The first three count the bytes of a byte-order mark, which may stand before a quote. */
typedef enum {
    BEFORE_ROW,
    IN_MARK,
    AT_MARK_END,
    BEFORE_VALUE,
    IN_VALUE,
    IN_QUOTES,
    AFTER_QUOTE
} CsvPlace;

typedef struct {
    RtRowFinder finder;
    const RtInput *input;
    bool separates[256];
    CsvPlace place;

    /* The rest is for an escape, a long separator and lines that are not rows. */
    GString *line;
    size_t cell_start; /* in `line`: no separator starts before this */
    bool line_starts_row;
    bool after_escape;
    bool after_cr;
    uint64_t first_lines_left; /* known only in a file that was empty */
    GHashTable *first_lines;   /* else these are those of the head */
} Finder;

static CsvPlace step(const Finder *self, CsvPlace place, char byte)
{
    bool is_quote = byte && byte == self->input->quote;
    if (place == IN_QUOTES)
        return is_quote ? AFTER_QUOTE : IN_QUOTES;
    if (place <= AT_MARK_END && byte == RT_BYTE_ORDER_MARK[place])
        return place == AT_MARK_END ? BEFORE_ROW : place + 1;
    if (is_quote && place != IN_VALUE)
        return IN_QUOTES;
    if (byte == '\n' || byte == '\r')
        return BEFORE_ROW;
    if (self->separates[(guchar)byte])
        return BEFORE_VALUE;
    return place <= BEFORE_VALUE && byte == ' ' && self->input->trim ? BEFORE_VALUE : IN_VALUE;
}

static bool find_plain_row_end(RtRowFinder *finder, const char *text, size_t size)
{
    Finder *self = (Finder *)finder;
    bool has_ended = false;
    for (size_t i = 0; i < size; i++) {
        self->place = step(self, self->place, text[i]);
        has_ended |= self->place == BEFORE_ROW && (text[i] == '\n' || text[i] == '\r');
    }
    return has_ended;
}

static bool is_left_out(const RtInput *input, RtCell line)
{
    return rt_text_grade(line) != RT_TEXT_BROKEN && (rt_line_fits(input->skip_lines, line, NULL) ||
                                                     rt_line_fits(input->stop_at, line, NULL));
}

/* A quote in a line that is no row opens nothing. */
static void end_line(Finder *self)
{
    bool goes_on = self->after_escape || self->place == IN_QUOTES;
    if (!goes_on || self->first_lines_left > 0 ||
        (self->line_starts_row &&
         (g_hash_table_contains(self->first_lines, self->line->str) ||
          is_left_out(self->input, (RtCell){self->line->str, self->line->len}))))
        self->place = BEFORE_ROW;
    self->first_lines_left -= self->first_lines_left > 0;
    self->line_starts_row = self->place == BEFORE_ROW;
    self->after_escape = false;
    self->cell_start = rt_text_clear(self->line)->len;
}

static void add_byte(Finder *self, char byte)
{
    const RtInput *input = self->input;
    GString *line = self->line;
    /* Such a row fails its run, wherever it is cut. */
    if (line->len > input->max_row)
        self->cell_start = rt_text_clear(line)->len;
    g_string_append_c(line, byte);
    if (self->after_escape || (byte && byte == input->escape)) {
        self->after_escape = !self->after_escape;
        self->place = self->place == IN_QUOTES ? IN_QUOTES : IN_VALUE;
        self->cell_start = line->len;
        return;
    }
    self->place = step(self, self->place, byte);
    RtCell separator = rt_cell_of(input->long_separator);
    if (separator.text && self->place != IN_QUOTES &&
        line->len - self->cell_start >= separator.size &&
        memcmp(line->str + line->len - separator.size, separator.text, separator.size) == 0) {
        self->place = BEFORE_VALUE;
        self->cell_start = line->len;
    }
}

static bool find_any_row_end(RtRowFinder *finder, const char *text, size_t size)
{
    Finder *self = (Finder *)finder;
    bool has_ended = false;
    for (const char *at = text; at < text + size; at++) {
        bool is_line_end = *at == '\n' || *at == '\r';
        if (!is_line_end)
            add_byte(self, *at);
        else if (*at == '\r' || !self->after_cr)
            end_line(self);
        self->after_cr = *at == '\r';
        has_ended |= is_line_end && self->place == BEFORE_ROW;
    }
    return has_ended;
}

static bool collect(void *data, const char *text, size_t size)
{
    g_string_append_len(data, text, (gssize)size);
    return true;
}

/* Notes the lines that skip-first takes, and returns the separator: 0 if the head does not hold the
 * whole header. */
static char read_head(Finder *self, RtCell head)
{
    const RtInput *input = self->input;
    g_autoptr(GString) text = g_string_new(NULL);
    RtDecoder *decoder = rt_decoder_new(input->encoding, collect, text);
    rt_decoder_feed(decoder, head.text, head.size);
    rt_decoder_free(decoder);

    RtCell rest = {text->str, text->len}, first = rest;
    char separator = input->separator;
    if (!separator)
        separator = rt_stated_separator(input, rt_take_line(&first));
    for (uint64_t i = 0; i < input->skip_first && rest.size > 0; i++) {
        RtCell line = rt_take_line(&rest);
        g_hash_table_add(self->first_lines, g_strndup(line.text, line.size));
    }
    if (separator || !input->header || input->record_types->len > 0)
        return (char)(separator ? separator : ',');

    RtHeaderSearch *search = rt_header_search_new(input, 0);
    RtHeaderState state = RT_HEADER_NOT_YET;
    while (rest.size > 0 && state == RT_HEADER_NOT_YET) {
        RtLine line = {rt_take_line(&rest), 1, .previous_end = "\n"};
        if (rt_text_grade(line.text) == RT_TEXT_BROKEN)
            break;
        if (rt_header_search_is_in_value(search) || !is_left_out(input, line.text))
            state = rt_header_search_line(search, &line);
    }
    separator = (char)(state == RT_HEADER_FOUND ? rt_header_found(search)->separator : 0);
    rt_header_search_free(search);
    return separator;
}

static void free_finder(void *finder)
{
    Finder *self = finder;
    g_string_free(self->line, TRUE);
    g_hash_table_unref(self->first_lines);
    g_free(self);
}

RtRowFinder *rt_csv_finder_new(const RtInput *input, RtCell head)
{
    bool is_plain = !input->escape && !input->long_separator && !rt_input_has_line_rules(input);
    Finder *self = g_new(Finder, 1);
    *self = (Finder){
        .finder = {is_plain ? find_plain_row_end : find_any_row_end, free_finder},
        .input = input,
        .line = g_string_new(NULL),
        .line_starts_row = true,
        .first_lines_left = head.size == 0 ? input->skip_first : 0,
        .first_lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    /* In doubt, a quote after any likely separator opens a value: bytes then wait longer. */
    const char found[] = {read_head(self, head), '\0'};
    for (const char *at = *found ? found : RT_LIKELY_SEPARATORS; *at; at++)
        self->separates[(guchar)*at] = true;
    return &self->finder;
}
