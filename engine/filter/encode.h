/* Turns a document from UTF-8 into the job's encoding. */
#pragma once

#include "base/filter.h"
#include "job/job.h"

/* No UTF-8 holds this byte. In its place the encoder returns to the first shift state, so that a
 * fixed-width field owns its shifts. Only for sets that are not stateless. */
enum { RT_UNSHIFT_BYTE = 0xFF };

/* Where the output `has_raw_bytes`, a byte that is no text travels as a surrogate from U+DC00 on,
 * which no UTF-8 holds either. The encoder writes the byte itself. */
enum { RT_RAW_BYTE_SIZE = 3 };

static inline char *rt_escape_raw_bytes(char *at, const guchar *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *at++ = '\xED';
        *at++ = (char)(0xB0 | bytes[i] >> 6);
        *at++ = (char)(0x80 | (bytes[i] & 0x3F));
    }
    return at;
}

/* In XML, a character that the encoding lacks becomes a decimal reference. Each write is passed on
 * before it returns. With `continues` there is no byte-order mark. */
RtFilter *rt_encoder_new(const RtOutput *output, bool continues, RtFilter *next);
