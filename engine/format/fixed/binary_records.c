#include "format/fixed/binary_records.h"

#include "copybook/length_word.h"

#include "format/input_text.h"

enum { HELD_AT_ONCE = 64 * 1024 };

struct RtBinaryRecords {
    const RtBinaryLayout *layout;
    RtRecordTaker take;
    void *data;
    GString *separator; /* empty if records have no end; CR and LF if any line end will do */
    bool ends_at_lines;

    GString *held;
    size_t searched; /* for this record's end */
    bool after_cr;
};

/* The first record of some bytes. */
typedef struct {
    RtCell record;
    RtRecordState state;
    size_t size; /* with all that belongs to it; 0 if it has not ended */
} Cut;

static Cut cut_by_length_word(const RtBinaryRecords *records, RtCell bytes)
{
    if (bytes.size < RT_LENGTH_WORD_SIZE)
        return (Cut){0};
    size_t size = rt_read_length_word((const guchar *)bytes.text, records->layout->greatest);
    if (size == 0)
        return (Cut){
            {bytes.text, RT_LENGTH_WORD_SIZE}, RT_RECORD_BAD_LENGTH_WORD, RT_LENGTH_WORD_SIZE};
    return (Cut){{bytes.text + RT_LENGTH_WORD_SIZE, size - RT_LENGTH_WORD_SIZE},
                 .size = size <= bytes.size ? size : 0};
}

/* 0 until enough of its tag is there. One with no kind is cut after a byte, for the message. */
static size_t length_of(const RtBinaryLayout *layout, RtCell bytes)
{
    if (layout->input->copybook)
        return layout->greatest;
    for (const RtByteKind *kind = layout->kinds; kind < layout->kinds + layout->count; kind++)
        if (bytes.size < kind->tag->len &&
            rt_starts_with((RtCell){kind->tag->str, kind->tag->len}, bytes))
            return 0;
    const RtByteKind *kind = rt_binary_tagged(layout, bytes);
    return kind ? kind->size : 1;
}

static bool is_line_end(const RtBinaryRecords *records, char byte)
{
    return records->ends_at_lines &&
           (byte == records->separator->str[0] || byte == records->separator->str[1]);
}

static size_t end_size(const RtBinaryRecords *records)
{
    return records->ends_at_lines ? 1 : records->separator->len;
}

/* A packed or binary number can look like a line end, so the length says where that must be. */
static Cut cut_by_length(const RtBinaryRecords *records, RtCell bytes)
{
    size_t length = length_of(records->layout, bytes), size = length + end_size(records);
    if (length == 0 || size > bytes.size)
        return (Cut){0};
    const char *end = bytes.text + length;
    bool has_end = records->ends_at_lines
                       ? is_line_end(records, *end)
                       : memcmp(end, records->separator->str, records->separator->len) == 0;
    return (Cut){{bytes.text, length}, has_end ? RT_RECORD_WHOLE : RT_RECORD_NO_LINE_END, size};
}

static Cut cut_at_end(RtBinaryRecords *records, RtCell bytes)
{
    const char *end = bytes.text + bytes.size;
    const char *at = bytes.text + records->searched - MIN(records->searched, end_size(records));
    if (!records->ends_at_lines)
        at = memmem(at, (size_t)(end - at), records->separator->str, records->separator->len);
    while (records->ends_at_lines && at < end && !is_line_end(records, *at))
        at++;
    records->searched = bytes.size;
    if (!at || at == end)
        return (Cut){0};
    size_t length = (size_t)(at - bytes.text);
    return (Cut){{bytes.text, length}, .size = length + end_size(records)};
}

static bool is_text(const RtBinaryRecords *records)
{
    return records->separator->len > 0 && !records->layout->has_bytes;
}

static bool take_whole_records(RtBinaryRecords *records)
{
    RtCell rest = {records->held->str, records->held->len};
    while (rest.size > 0) {
        Cut cut = {.size = 1};
        bool ends_crlf = records->after_cr && *rest.text == records->separator->str[1];
        records->after_cr = false;
        if (!ends_crlf) {
            cut = records->layout->input->has_length_words ? cut_by_length_word(records, rest)
                  : is_text(records)                       ? cut_at_end(records, rest)
                                                           : cut_by_length(records, rest);
            if (cut.size == 0)
                break;
            records->searched = 0;
            records->after_cr =
                records->ends_at_lines && rest.text[cut.size - 1] == records->separator->str[0];
            if (!records->take(records->data, cut.record, cut.state))
                return false;
        }
        rest = (RtCell){rest.text + cut.size, rest.size - cut.size};
    }
    g_string_erase(records->held, 0, rest.text - records->held->str);
    return true;
}

bool rt_binary_records_feed(RtBinaryRecords *records, const char *bytes, size_t size)
{
    size_t most = records->layout->input->max_row + RT_LENGTH_WORD_SIZE + records->separator->len;
    for (size_t at = 0; at < size; at += HELD_AT_ONCE) {
        rt_text_append(records->held, bytes + at, MIN(size - at, HELD_AT_ONCE));
        if (!take_whole_records(records) ||
            (is_text(records) && records->held->len > most && !rt_binary_records_flush(records)))
            return false;
    }
    return true;
}

bool rt_binary_records_flush(RtBinaryRecords *records)
{
    RtCell rest = {records->held->str, records->held->len};
    size_t line_ends = 0;
    while (line_ends < rest.size && is_line_end(records, rest.text[line_ends]))
        line_ends++;
    /* The last line may lack its end. */
    bool is_whole = line_ends == rest.size || is_text(records) ||
                    (records->separator->len > 0 && length_of(records->layout, rest) == rest.size);
    bool is_record =
        line_ends < rest.size || (rest.size > 0 && length_of(records->layout, rest) == rest.size);
    records->searched = 0;
    bool goes_on = !is_record || records->take(records->data, rest,
                                               is_whole ? RT_RECORD_WHOLE : RT_RECORD_CUT_SHORT);
    g_string_truncate(records->held, 0);
    return goes_on;
}

size_t rt_binary_records_waiting(const RtBinaryRecords *records)
{
    return records->held->len;
}

RtBinaryRecords *rt_binary_records_new(const RtBinaryLayout *layout, RtRecordTaker take, void *data)
{
    const char *newline = layout->input->newline ? layout->input->newline : "\n";
    bool is_line_end = !strcmp(newline, "\n") || !strcmp(newline, "\r") || !strcmp(newline, "\r\n");
    RtBinaryRecords *records = g_new(RtBinaryRecords, 1);
    *records = (RtBinaryRecords){
        .layout = layout,
        .take = take,
        .data = data,
        .separator = rt_binary_encode(layout->input, is_line_end ? "\r\n" : newline),
        .held = g_string_new(NULL),
    };
    records->ends_at_lines = is_line_end && records->separator->len == 2;
    return records;
}

void rt_binary_records_free(RtBinaryRecords *records)
{
    g_string_free(records->separator, TRUE);
    g_string_free(records->held, TRUE);
    g_free(records);
}
