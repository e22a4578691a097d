#include "format/input_text.h"

#include "base/charset.h"
#include "base/error.h"
#include "base/vector.h"

#include <errno.h>

enum { DECODED_SIZE = 64 * 1024, MARK_SIZE = 3, SHOWN_BEFORE_FAULT = 20, COMPARED_BYTES = 64 };

typedef struct {
    char bytes[3];
    uint8_t size;
} Character;

struct RtDecoder {
    GIConv converter; /* NULL for UTF-8 */
    RtTextTaker take;
    void *data;
    Character *characters; /* by byte, in a code page; else NULL */
    GString *undecoded;    /* the start of a character */
    char *decoded;
    char *garbled_mark; /* UTF-8's, as a code page reads it; or NULL */
    bool has_converted;
    bool past_mark;
    size_t mark_bytes; /* seen so far, and held back */
};

/* Where characters have several bytes, those of the mark can begin honest text. */
static char *garble_mark(const char *charset)
{
    g_autofree char *text =
        g_convert(RT_BYTE_ORDER_MARK, MARK_SIZE, "UTF-8", charset, NULL, NULL, NULL);
    return text && g_utf8_strlen(text, -1) == MARK_SIZE ? g_steal_pointer(&text) : NULL;
}

/* NULL unless each byte by itself is one character, or none, and ASCII is as it is. Where a letter
 * may combine with the next byte, iconv holds it back, which rules out those code pages too. */
static Character *list_characters(GIConv converter)
{
    g_autofree Character *characters = g_new0(Character, 256);
    for (int code = 0; code < 256; code++) {
        Character *character = &characters[code];
        char byte = (char)code, *in = &byte, *out = character->bytes;
        size_t left = 1, room = sizeof character->bytes;
        if (g_iconv(converter, &in, &left, &out, &room) == (gsize)-1 && errno == EILSEQ)
            *out++ = '\xFF';
        character->size = (uint8_t)(out - character->bytes);
        g_iconv(converter, NULL, NULL, NULL, NULL);
        if (character->size == 0 ||
            (code < 0x80 && (character->size > 1 || *character->bytes != byte)))
            return NULL;
    }
    return g_steal_pointer(&characters);
}

RtDecoder *rt_decoder_new(const char *charset, RtTextTaker take, void *data)
{
    RtDecoder *decoder = g_new0(RtDecoder, 1);
    decoder->take = take;
    decoder->data = data;
    if (!rt_charset_is_utf8(charset)) {
        decoder->converter = g_iconv_open("UTF-8", charset);
        decoder->characters = list_characters(decoder->converter);
        decoder->undecoded = g_string_new(NULL);
        decoder->decoded = g_malloc(DECODED_SIZE);
        decoder->garbled_mark = garble_mark(charset);
    }
    return decoder;
}

void rt_decoder_free(RtDecoder *decoder)
{
    if (decoder->converter) {
        g_iconv_close(decoder->converter);
        g_string_free(decoder->undecoded, TRUE);
        g_free(decoder->characters);
        g_free(decoder->decoded);
        g_free(decoder->garbled_mark);
    }
    g_free(decoder);
}

RtCell rt_decoder_mark(const RtDecoder *decoder)
{
    return rt_cell_of(decoder->garbled_mark ? decoder->garbled_mark : RT_BYTE_ORDER_MARK);
}

bool rt_drop_marks(RtReporter *reporter, const RtDecoder *decoder, const RtOrigin *origin,
                   RtCell *row)
{
    if (decoder->garbled_mark && rt_starts_with(*row, rt_decoder_mark(decoder)))
        return rt_stop_at(
            reporter, origin, NULL,
            "a byte-order mark says that UTF-8 starts here, and the job reads another "
            "encoding; save the whole file in the job's encoding");
    while (rt_starts_with(*row, (RtCell){RT_BYTE_ORDER_MARK, MARK_SIZE}))
        *row = (RtCell){row->text + MARK_SIZE, row->size - MARK_SIZE};
    return true;
}

static bool leave_mark_behind(RtDecoder *decoder)
{
    size_t held = decoder->mark_bytes;
    decoder->past_mark = true;
    decoder->mark_bytes = 0;
    return held == 0 || held == MARK_SIZE || decoder->take(decoder->data, RT_BYTE_ORDER_MARK, held);
}

static bool pass_text(RtDecoder *decoder, const char *text, size_t size)
{
    while (!decoder->past_mark && size > 0) {
        if (decoder->mark_bytes < MARK_SIZE && *text == RT_BYTE_ORDER_MARK[decoder->mark_bytes]) {
            decoder->mark_bytes++;
            text++;
            size--;
        } else if (!leave_mark_behind(decoder)) {
            return false;
        }
    }
    return size == 0 || decoder->take(decoder->data, text, size);
}

static bool convert(RtDecoder *decoder)
{
    /* A code page would decode UTF-8's mark, and garble all that follows. It counts as a fault. */
    RtCell bytes = {decoder->undecoded->str, decoder->undecoded->len};
    RtCell mark = rt_cell_of(RT_BYTE_ORDER_MARK);
    if (!decoder->has_converted && bytes.size < mark.size && rt_starts_with(mark, bytes))
        return true;
    if (!decoder->has_converted && rt_starts_with(bytes, mark) && !pass_text(decoder, "\xFF", 1))
        return false;
    decoder->has_converted = true;

    char *in = decoder->undecoded->str;
    size_t left = decoder->undecoded->len;
    for (int problem = 0; left > 0 && problem != EINVAL;) {
        char *out = decoder->decoded;
        size_t room = DECODED_SIZE - 1;
        problem = g_iconv(decoder->converter, &in, &left, &out, &room) == (gsize)-1 ? errno : 0;
        if (problem == EILSEQ) {
            /* Some converters have stepped past the fault already. */
            size_t step = MIN(left, 1);
            in += step;
            left -= step;
            *out++ = '\xFF';
        }
        if (!pass_text(decoder, decoder->decoded, (size_t)(out - decoder->decoded)))
            return false;
    }
    g_string_erase(decoder->undecoded, 0, in - decoder->undecoded->str);
    return true;
}

/* ASCII goes sixteen bytes at a time. */
static bool look_up_bytes(RtDecoder *decoder, const char *at, const char *end)
{
    while (at < end) {
        char *out = decoder->decoded;
        while (at < end && out < decoder->decoded + DECODED_SIZE - 2 * sizeof(RtBytes)) {
            if (end - at > (ptrdiff_t)sizeof(RtBytes)) {
                RtBytes bytes = rt_bytes_at(at);
                size_t plain = rt_first_bit(rt_bytes_where((RtBytes)(bytes >= 0x80)), sizeof bytes);
                memcpy(out, &bytes, sizeof bytes);
                at += plain;
                out += plain;
            }
            const Character *character = &decoder->characters[(unsigned char)*at++];
            memcpy(out, character, sizeof *character);
            out += character->size;
        }
        if (!pass_text(decoder, decoder->decoded, (size_t)(out - decoder->decoded)))
            return false;
    }
    return true;
}

bool rt_decoder_feed(RtDecoder *decoder, const char *bytes, size_t size)
{
    if (!decoder->converter)
        return pass_text(decoder, bytes, size);
    for (size_t at = 0; at < size; at += DECODED_SIZE) {
        if (decoder->characters && decoder->has_converted)
            return look_up_bytes(decoder, bytes + at, bytes + size);
        g_string_append_len(decoder->undecoded, bytes + at, (gssize)MIN(size - at, DECODED_SIZE));
        if (!convert(decoder))
            return false;
    }
    return true;
}

bool rt_decoder_flush(RtDecoder *decoder)
{
    if (decoder->converter) {
        char *out = decoder->decoded;
        size_t room = DECODED_SIZE - 1;
        g_iconv(decoder->converter, NULL, NULL, &out, &room);
        if (decoder->undecoded->len > 0)
            *out++ = '\xFF';
        g_string_truncate(decoder->undecoded, 0);
        if (!pass_text(decoder, decoder->decoded, (size_t)(out - decoder->decoded)))
            return false;
    }
    return decoder->mark_bytes == 0 || leave_mark_behind(decoder);
}

/* The first byte that is not UTF-8, or the end. GLib takes a NUL for one. */
static const char *find_broken(RtCell text)
{
    const char *end = text.text + text.size;
    const char *at = text.text;
    while (!g_utf8_validate_len(at, (size_t)(end - at), &at) && *at == '\0')
        at++;
    return at;
}

RtTextGrade rt_text_grade(RtCell text)
{
    const unsigned char *bytes = (const unsigned char *)text.text;
    unsigned char all = 0;
    unsigned char control = 0;
    for (size_t i = 0; i < text.size; i++) {
        all |= bytes[i];
        control |= (bytes[i] < ' ') & (bytes[i] != '\t') & (bytes[i] != '\n') & (bytes[i] != '\r');
    }
    if (all >= 0x80) {
        if (find_broken(text) != text.text + text.size)
            return RT_TEXT_BROKEN;
        if (memchr(bytes, 0xEF, text.size) &&
            (memmem(bytes, text.size, "\uFFFE", 3) || memmem(bytes, text.size, "\uFFFF", 3)))
            return RT_TEXT_VALID;
    }
    return control ? RT_TEXT_VALID : RT_TEXT_CLEAN;
}

const char *rt_misnamed_file_reason(RtCell start)
{
    if (rt_starts_with(start, rt_cell_of("\x1F\x8B")))
        return "this is packed with gzip; unpack it, or give it as a file whose name ends in .gz";
    if (rt_starts_with(start, rt_cell_of(RT_ZIP_START)))
        return "this is a workbook or a zip archive; give it as a file whose name ends in .xlsx, "
               ".ods or .zip, whichever it is";
    if (rt_starts_with(start, rt_cell_of("\xD0\xCF\x11\xE0")))
        return "this is an old .xls or an encrypted workbook; open it, and save it as CSV, or as "
               ".xlsx with no password";
    return NULL;
}

bool rt_stop_undecodable(RtReporter *reporter, const RtInput *input, const RtOrigin *origin)
{
    const char *misnamed = origin->line == 1 ? rt_misnamed_file_reason(origin->raw) : NULL;
    if (misnamed && input->max_unpacked > 0)
        return rt_stop_at(reporter, &(RtOrigin){.file = origin->file}, NULL, "%s", misnamed);
    const char *fault = find_broken(origin->raw);
    const char *from = fault;
    for (int i = 0; i < SHOWN_BEFORE_FAULT && from > origin->raw.text; i++)
        from = g_utf8_prev_char(from);
    g_autofree char *before = rt_quoted(from, (size_t)(fault - from));

    g_autofree char *mended = g_utf8_make_valid(origin->raw.text, (gssize)origin->raw.size);
    RtOrigin shown = *origin;
    shown.raw = rt_cell_of(mended);
    return rt_stop_at(reporter, &shown, NULL,
                      "the bytes %s%s are not %s; set <input encoding=\"…\"> to the file's "
                      "encoding, such as %s",
                      from < fault ? "after " : "that start the line", from < fault ? before : "",
                      input->encoding,
                      rt_charset_is_utf8(input->encoding) ? "windows-1252 or UTF-16" : "UTF-8");
}

bool rt_is_padding(const RtInput *input, RtCell tail)
{
    size_t start = rt_starts_with(tail, rt_cell_of(RT_DOS_END));
    size_t at = start;
    while (at < tail.size && tail.text[at] == '\0')
        at++;
    return at > start && at == tail.size && tail.size <= input->max_row;
}

bool rt_drop_padding(RtReporter *reporter, const char *file, uint64_t line)
{
    if (reporter->job->info.keeps_previous)
        return rt_stop_at(reporter, &(RtOrigin){.file = file, .line = line}, NULL,
                          "the file ends in NUL bytes, which a writer that crashed leaves in place "
                          "of rows; get the whole file again, or remove them");
    rt_warn(reporter, file, line, "dropped the NUL bytes at the end of the file");
    return true;
}

RtCell rt_take_line(RtCell *rest)
{
    const char *end = rest->text + rest->size, *at = rt_find_line_end(rest->text, end);
    RtCell line = {rest->text, (size_t)(at - rest->text)};
    at += end - at >= 2 && at[0] == '\r' && at[1] == '\n' ? 2 : at < end;
    *rest = (RtCell){at, (size_t)(end - at)};
    return line;
}

void rt_add_slack(GString *buffer, size_t size)
{
    size_t used = buffer->len;
    g_string_set_size(buffer, used + size);
    memset(buffer->str + used, 0, size);
    g_string_truncate(buffer, used);
}

size_t rt_edit_distance(const char *a, const char *b)
{
    size_t a_size = strnlen(a, COMPARED_BYTES);
    size_t b_size = strnlen(b, COMPARED_BYTES);
    size_t costs[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_size; j++)
        costs[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t changed = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j]));
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(changed, MIN(diagonal, costs[j]) + 1);
        }
    }
    return costs[b_size];
}
