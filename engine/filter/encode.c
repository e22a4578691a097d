#include "filter/encode.h"

#include "base/charset.h"
#include "base/error.h"

/* Bounds the buffers, however much is written at once. */
enum { SLICE_SIZE = 64 * 1024 };

typedef struct {
    RtFilter filter;
    RtFilter *next;
    const RtOutput *output;
    RtRepertoire *repertoire;
    iconv_t converter;
    GString *text; /* between writes, the start of a character that was cut */
    GString *escaped;
    GString *encoded;
} Encoder;

/* How many of the bytes are whole characters. */
static size_t whole_size(const GString *text)
{
    for (size_t back = 1; back <= MIN(text->len, 3); back++) {
        guchar byte = (guchar)text->str[text->len - back];
        if ((byte & 0xC0) != 0x80)
            return (size_t)g_utf8_skip[byte] > back ? text->len - back : text->len;
    }
    return text->len;
}

static bool encode(Encoder *encoder, const char *text, size_t size, GError **error)
{
    const char *charset = encoder->output->encoding;
    const char *missing = rt_repertoire_find_missing(encoder->repertoire, text, size);
    if (missing && !encoder->output->format->has_paths)
        return rt_fail(error, RT_ERROR_DATA, "%s has no U+%04X; choose another encoding", charset,
                       g_utf8_get_char(missing));
    if (missing) {
        rt_repertoire_escape(encoder->repertoire, text, size,
                             g_string_truncate(encoder->escaped, 0));
        text = encoder->escaped->str;
        size = encoder->escaped->len;
    }
    return rt_iconv_append(encoder->converter, text, size, encoder->encoded) ||
           rt_fail_errno(error, "cannot write %s", charset);
}

static bool encode_around_raw_bytes(Encoder *encoder, const char *text, size_t size, GError **error)
{
    const char *end = text + size;
    for (const char *at = text;
         encoder->output->has_raw_bytes && (at = memchr(at, 0xED, (size_t)(end - at)));
         at += RT_RAW_BYTE_SIZE) {
        if ((guchar)at[1] < 0xB0)
            continue;
        if (at > text && !encode(encoder, text, (size_t)(at - text), error))
            return false;
        g_string_append_c(encoder->encoded, (char)((at[1] & 3) << 6 | (at[2] & 0x3F)));
        text = at + RT_RAW_BYTE_SIZE;
    }
    return encode(encoder, text, (size_t)(end - text), error);
}

static bool encode_fields(Encoder *encoder, const char *text, size_t size, GError **error)
{
    const char *end = text + size;
    const char *unshift = NULL;
    while ((unshift = memchr(text, RT_UNSHIFT_BYTE, (size_t)(end - text)))) {
        if (!encode_around_raw_bytes(encoder, text, (size_t)(unshift - text), error))
            return false;
        rt_iconv_append(encoder->converter, NULL, 0, encoder->encoded);
        rt_iconv_skip_mark(encoder->converter);
        text = unshift + 1;
    }
    return encode_around_raw_bytes(encoder, text, (size_t)(end - text), error);
}

static bool pass_on(Encoder *encoder, GError **error)
{
    GString *encoded = encoder->encoded;
    bool passed =
        encoded->len == 0 || encoder->next->write(encoder->next, encoded->str, encoded->len, error);
    g_string_truncate(encoded, 0);
    return passed;
}

static bool encoder_write(RtFilter *filter, const char *bytes, size_t size, GError **error)
{
    Encoder *encoder = (Encoder *)filter;
    for (size_t at = 0; at < size; at += SLICE_SIZE) {
        g_string_append_len(encoder->text, bytes + at, (gssize)MIN(size - at, SLICE_SIZE));
        size_t whole = whole_size(encoder->text);
        if (!encode_fields(encoder, encoder->text->str, whole, error) || !pass_on(encoder, error))
            return false;
        g_string_erase(encoder->text, 0, (gssize)whole);
    }
    return true;
}

static bool encoder_finish(RtFilter *filter, GError **error)
{
    Encoder *encoder = (Encoder *)filter;
    if (encoder->text->len > 0)
        return rt_fail(error, RT_ERROR_DATA, "the document ends inside a character");
    rt_iconv_append(encoder->converter, NULL, 0, encoder->encoded);
    return pass_on(encoder, error) && encoder->next->finish(encoder->next, error);
}

static void encoder_free(RtFilter *filter)
{
    Encoder *encoder = (Encoder *)filter;
    rt_repertoire_free(encoder->repertoire);
    iconv_close(encoder->converter);
    g_string_free(encoder->text, TRUE);
    g_string_free(encoder->escaped, TRUE);
    g_string_free(encoder->encoded, TRUE);
    g_free(encoder);
}

RtFilter *rt_encoder_new(const RtOutput *output, bool continues, RtFilter *next)
{
    Encoder *encoder = g_new(Encoder, 1);
    *encoder = (Encoder){
        .filter = {encoder_write, encoder_finish, encoder_free},
        .next = next,
        .output = output,
        .repertoire = rt_repertoire_new(output->encoding),
        .converter = iconv_open(output->encoding, "UTF-8"),
        .text = g_string_new(NULL),
        .escaped = g_string_new(NULL),
        .encoded = g_string_new(NULL),
    };
    if (continues)
        rt_iconv_skip_mark(encoder->converter);
    return &encoder->filter;
}
