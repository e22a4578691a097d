/* Sorts 64 bytes into the kinds that matter to CSV: one bit for each byte, the first lowest.
 * These are inline, for csv_scan.c to build a scan around each. */
#pragma once

#include "read/csv_scan.h"

typedef struct {
    uint64_t separators;
    uint64_t quotes;
    uint64_t spaces;
    uint64_t controls; /* below a space, apart from tab; so line ends too */
    /* Where text that is not UTF-8, or that XML does not allow, may show. */
    uint64_t doubts;
} RtMarks;

/* Unless `first` is set, the 64 bytes before `at` belong to the same row. */
typedef RtMarks (*RtMarker)(const RtScanner *scanner, const char *at, bool first);

/* Portably: eight bytes in a word. */

#define RT_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

static inline uint64_t rt_top_bits(uint64_t word)
{
    return ((word & RT_EACH_BYTE(0x80)) * UINT64_C(0x0002040810204081)) >> 56;
}

static inline uint64_t rt_zero_bytes(uint64_t word)
{
    return rt_top_bits(~(((word & RT_EACH_BYTE(0x7F)) + RT_EACH_BYTE(0x7F)) | word));
}

static inline RtMarks rt_mark_portably(const RtScanner *scanner, const char *at,
                                       G_GNUC_UNUSED bool first)
{
    RtMarks marks = {0};
    for (unsigned i = 0; i < 64; i += 8) {
        uint64_t word = 0;
        memcpy(&word, at + i, sizeof word);
        word = GUINT64_FROM_LE(word);
        uint64_t tabs = rt_zero_bytes(word ^ RT_EACH_BYTE('\t'));
        marks.separators |= rt_zero_bytes(word ^ RT_EACH_BYTE(scanner->separator)) << i;
        marks.quotes |= rt_zero_bytes(word ^ RT_EACH_BYTE(scanner->quote)) << i;
        marks.spaces |= rt_zero_bytes(word ^ RT_EACH_BYTE(' ')) << i;
        marks.controls |= (rt_zero_bytes(word & RT_EACH_BYTE(0xE0)) & ~tabs) << i;
        marks.doubts |= rt_top_bits(word) << i;
    }
    return marks;
}

#ifdef __x86_64__
#include <immintrin.h>

#define RT_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline RT_AVX2 uint64_t rt_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

static inline RT_AVX2 uint64_t rt_bytes_equal(__m256i low, __m256i high, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return rt_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

/* Each byte's entry in a table of 16; 0 for bytes from 0x80 on. */
static inline RT_AVX2 __m256i rt_look_up(const unsigned char *table, __m256i bytes)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               bytes);
}

static inline RT_AVX2 __m256i rt_look_up_halves(const unsigned char tables[2][16], __m256i bytes)
{
    __m256i half = _mm256_set1_epi8(0x0F);
    return rt_look_up(tables[0], _mm256_srli_epi16(bytes, 4) & half) &
           rt_look_up(tables[1], bytes & half);
}

/* 0xFF for each byte that is beyond doubt. This is Keiser and Lemire's method: a continuation byte
 * must stand just where a lead asks for one, and each other fault shows in a lead and the next
 * byte, where a table for each of their four halves says which faults that half allows. */
static inline RT_AVX2 __m256i rt_sound_bytes(__m256i previous, __m256i bytes)
{
    enum {
        LONG2 = 1,     /* C0 or C1 */
        LONG3 = 2,     /* E0, then 80 to 9F */
        LONG4 = 4,     /* F0, then 80 to 8F */
        SURROGATE = 8, /* ED, then A0 to BF */
        HIGH = 16,     /* F4 and above, of which a little is sound */
        SPECIAL = 32,  /* EF BF, the block of U+FFFE and U+FFFF */
        ANY = LONG2 | HIGH,
        MOST = ANY | LONG3 | LONG4 | SURROGATE,
    };
    static const unsigned char lead[2][16] = {
        {[0xC] = LONG2, [0xE] = LONG3 | SURROGATE | SPECIAL, [0xF] = LONG4 | HIGH},
        {LONG2 | LONG3 | LONG4, LONG2, 0, 0, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH, HIGH,
         HIGH | SURROGATE, HIGH, HIGH | SPECIAL},
    };
    static const unsigned char second[2][16] = {
        {[0x8] = ANY | LONG3 | LONG4, ANY | LONG3, ANY | SURROGATE, ANY | SURROGATE | SPECIAL},
        {MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST, MOST,
         MOST | SPECIAL},
    };
    __m256i between = _mm256_permute2x128_si256(previous, bytes, 0x21);
    __m256i one_back = _mm256_alignr_epi8(bytes, between, 15);
    __m256i two_back = _mm256_alignr_epi8(bytes, between, 14);
    __m256i three_back = _mm256_alignr_epi8(bytes, between, 13);

    /* Subtracting leaves the top bit only in a lead that reaches this far. */
    __m256i asked = _mm256_subs_epu8(one_back, _mm256_set1_epi8(0xC0 - 0x80)) |
                    _mm256_subs_epu8(two_back, _mm256_set1_epi8(0xE0 - 0x80)) |
                    _mm256_subs_epu8(three_back, _mm256_set1_epi8(0xF0 - 0x80));
    __m256i continues = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)0xC0), bytes);
    __m256i faults = rt_look_up_halves(lead, one_back) & rt_look_up_halves(second, bytes);
    return _mm256_andnot_si256(asked ^ continues,
                               _mm256_cmpeq_epi8(faults, _mm256_setzero_si256()));
}

static inline RT_AVX2 __m256i rt_control_bytes(__m256i bytes)
{
    return _mm256_andnot_si256(
        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\t')),
        _mm256_cmpeq_epi8(bytes & _mm256_set1_epi8((char)0xE0), _mm256_setzero_si256()));
}

static inline RT_AVX2 RtMarks rt_mark_with_avx2(const RtScanner *scanner, const char *at,
                                                bool first)
{
    __m256i low = _mm256_loadu_si256((const void *)at);
    __m256i high = _mm256_loadu_si256((const void *)(at + 32));
    RtMarks marks = {
        .separators = rt_bytes_equal(low, high, scanner->separator),
        .quotes = rt_bytes_equal(low, high, scanner->quote),
        .spaces = rt_bytes_equal(low, high, ' '),
        .controls = rt_bits(rt_control_bytes(low), rt_control_bytes(high)),
    };
    /* A character that is unfinished before `at` has its latest byte right there. */
    if (_mm256_movemask_epi8(low | high) || (!first && (at[-1] & 0x80))) {
        __m256i previous =
            first ? _mm256_setzero_si256() : _mm256_loadu_si256((const void *)(at - 32));
        marks.doubts = ~rt_bits(rt_sound_bytes(previous, low), rt_sound_bytes(low, high));
    }
    return marks;
}
#endif
