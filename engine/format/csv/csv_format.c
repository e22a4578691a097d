/* CSV: where its rows end, and its row for the table of formats. */
#include "format/csv/csv_header.h"
#include "format/csv/csv_reader.h"
#include "format/flat/flat.h"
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

static bool find_row_end(RtRowFinder *finder, const char *text, size_t size)
{
    Finder *self = (Finder *)finder;
    bool has_ended = false;
    for (size_t i = 0; i < size; i++) {
        self->place = step(self, self->place, text[i]);
        has_ended |= self->place == BEFORE_ROW && (text[i] == '\n' || text[i] == '\r');
    }
    return has_ended;
}

static bool collect(void *data, const char *text, size_t size)
{
    g_string_append_len(data, text, (gssize)size);
    return true;
}

/* 0 if the head does not hold the whole header. */
static char find_separator(const RtInput *input, RtCell head)
{
    if (input->separator)
        return input->separator;

    g_autoptr(GString) text = g_string_new(NULL);
    RtDecoder *decoder = rt_decoder_new(input->encoding, collect, text);
    rt_decoder_feed(decoder, head.text, head.size);
    rt_decoder_free(decoder);

    const char *end = text->str + text->len;
    RtCell first_line = {text->str, (size_t)(rt_find_line_end(text->str, end) - text->str)};
    char stated = rt_stated_separator(input, first_line);
    if (stated || !input->header || input->record_types->len > 0)
        return (char)(stated ? stated : ',');

    RtHeaderSearch *search = rt_header_search_new(input, 0);
    RtHeaderState state = RT_HEADER_NOT_YET;
    uint64_t number = 0;
    for (const char *at = text->str; at < end && state == RT_HEADER_NOT_YET;) {
        RtLine line = {
            {at, (size_t)(rt_find_line_end(at, end) - at)}, ++number, .previous_end = "\n"};
        if (rt_text_grade(line.text) == RT_TEXT_BROKEN)
            break;
        if (number > input->skip_first && !rt_line_fits(input->skip_lines, line.text, NULL))
            state = rt_header_search_line(search, &line);
        at += line.text.size;
        at += strncmp(at, "\r\n", 2) == 0 ? 2 : 1;
    }
    char separator = (char)(state == RT_HEADER_FOUND ? rt_header_found(search)->separator : 0);
    rt_header_search_free(search);
    return separator;
}

static RtRowFinder *finder_new(const RtInput *input, RtCell head)
{
    Finder *self = g_memdup2(&(Finder){{find_row_end, g_free}, .input = input}, sizeof(Finder));
    /* In doubt, a quote after any likely separator opens a value: bytes then wait longer. */
    const char found[] = {find_separator(input, head), '\0'};
    for (const char *at = *found ? found : RT_LIKELY_SEPARATORS; *at; at++)
        self->separates[(guchar)*at] = true;
    return &self->finder;
}

static RtReader *reader_new(const RtRows *rows)
{
    return rt_csv_reader_new(rows, rt_fastest_scan());
}

const RtFormat rt_csv_format = {
    .name = "csv",
    .title = "CSV",
    .has_names = true,
    .match = "*.csv *.tsv *.txt *.dat",
    .input_attributes = "separator quote short-rows " RT_LINES_ATTRIBUTES,
    .reader_new = reader_new,
    .row_finder_new = finder_new,
    .pattern = "%f.csv",
    .output_attributes = "separator quote null-text " RT_FLAT_ATTRIBUTES,
    RT_FLAT_OUTPUT,
};
