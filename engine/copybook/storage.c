#include "copybook/storage.h"

#include "base/vector.h"
#include "value/overpunch.h"

enum { EBCDIC_SPACE = 0x40, EBCDIC_PLUS = 0x4E, EBCDIC_MINUS = 0x60, EBCDIC_ZERO = 0xF0 };

RtCharsetFamily rt_charset_family(const char *charset)
{
    gsize size = 0;
    g_autofree char *bytes = g_convert("0 A", -1, charset, "UTF-8", NULL, &size, NULL);
    if (size == 3 && g_str_equal(bytes, "0 A"))
        return RT_FAMILY_ASCII;
    return size == 3 && g_str_equal(bytes, "\xF0\x40\xC1") ? RT_FAMILY_EBCDIC : RT_FAMILY_OTHER;
}

/* Reading. Each of the three leaves leading zeros in the units. */

/* A, C, E and F are plus, and B and D minus. */
static inline bool read_sign(unsigned half_byte, RtScaled *units)
{
    units->is_negative = half_byte == 0xB || half_byte == 0xD;
    return half_byte > 9;
}

static inline bool read_packed(const RtStorage *storage, const guchar *bytes, RtScaled *units)
{
    size_t last = storage->size - 1;
    bool is_bad = bytes[last] >> 4 > 9;
    for (size_t i = 0; i < last; i++) {
        units->digits[2 * i] = (char)('0' + (bytes[i] >> 4));
        units->digits[2 * i + 1] = (char)('0' + (bytes[i] & 0xF));
        is_bad |= (bytes[i] > 0x9F) | ((bytes[i] & 0xF) > 9);
    }
    units->digits[2 * last] = (char)('0' + (bytes[last] >> 4));
    units->count = 2 * last + 1;
    bool has_spare_digit = units->count > storage->digits && units->digits[0] != '0';
    return read_sign(bytes[last] & 0xF, units) && !is_bad && !has_spare_digit;
}

static bool read_signed_digit(guchar byte, bool is_ebcdic, char *digit, RtScaled *units)
{
    if (is_ebcdic) {
        *digit = (char)('0' + (byte & 0xF));
        return read_sign(byte >> 4, units) && (byte & 0xF) <= 9;
    }
    *digit = (char)byte;
    units->is_negative = false;
    return g_ascii_isdigit(byte) || rt_read_overpunch((char)byte, digit, &units->is_negative);
}

static inline bool read_zoned(const RtStorage *storage, bool is_ebcdic, const guchar *bytes,
                              RtScaled *units)
{
    size_t sign_at = storage->sign_leads ? 0 : storage->size - 1;
    guchar sign = bytes[sign_at], zero = is_ebcdic ? EBCDIC_ZERO : '0';
    const guchar *plain = bytes + storage->sign_leads;
    char *digits = units->digits + (storage->sign_leads && !storage->sign_is_separate);
    bool is_bad = false;
    for (size_t i = 0; i + 1 < storage->size; i++) {
        guchar digit = (guchar)(plain[i] - zero);
        digits[i] = (char)('0' + digit);
        is_bad |= digit > 9;
    }
    units->count = storage->digits;
    if (!storage->sign_is_separate)
        return read_signed_digit(sign, is_ebcdic, &units->digits[sign_at], units) && !is_bad;
    units->is_negative = sign == (is_ebcdic ? EBCDIC_MINUS : '-');
    return !is_bad && (units->is_negative || sign == (is_ebcdic ? EBCDIC_PLUS : '+'));
}

static inline void read_binary(const RtStorage *storage, const guchar *bytes, RtScaled *units)
{
    enum { LONGEST = 20 };
    units->is_negative = storage->is_signed && bytes[0] >= 0x80;
    uint64_t value = units->is_negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < storage->size; i++)
        value = value << 8 | bytes[i];
    char digits[LONGEST];
    char *first = digits + LONGEST;
    value = units->is_negative ? -value : value;
    do
        *--first = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    units->count = (size_t)(digits + LONGEST - first);
    rt_copy(units->digits, first, units->count);
}

static bool is_blank(const guchar *bytes, size_t size, bool is_ebcdic)
{
    return (bytes[0] == 0 || bytes[0] == (is_ebcdic ? EBCDIC_SPACE : ' ')) &&
           memcmp(bytes, bytes + 1, size - 1) == 0;
}

static inline RtCell spell(const RtScaled *units, int scale, char *room)
{
    const char *digits = units->digits;
    size_t count = units->count, decimals = (size_t)MAX(scale, 0);
    for (; count > 0 && *digits == '0'; count--)
        digits++;
    char *at = room;
    if (units->is_negative && count > 0)
        *at++ = '-';
    size_t whole = count > decimals ? count - decimals : 0;
    at = whole > 0 ? rt_copy(at, digits, whole) : rt_copy(at, "0", 1);
    for (; scale < 0 && count > 0; scale++)
        *at++ = '0';
    if (decimals > 0) {
        *at++ = '.';
        for (size_t i = count; i < decimals; i++)
            *at++ = '0';
        at = rt_copy(at, digits + whole, count - whole);
    }
    return (RtCell){room, (size_t)(at - room)};
}

/* Writes all sixteen half-bytes as digits. */
static inline void put_digits(char *to, uint64_t packed)
{
    typedef uint64_t Words __attribute__((vector_size(sizeof(RtBytes))));
    RtBytes bytes = (RtBytes)(Words){GUINT64_TO_BE(packed)};
    RtBytes digits = '0' + __builtin_shufflevector(bytes >> 4, bytes & 0xF, 0, 16, 1, 17, 2, 18, 3,
                                                   19, 4, 20, 5, 21, 6, 22, 7, 23);
    memcpy(to, &digits, sizeof digits);
}

/* Most packed numbers fit a register, where no branch depends on their length or sign. False
 * leaves the number to the general way. */
static inline bool read_short_packed(const RtStorage *storage, const guchar *bytes, char *room,
                                     RtCell *number)
{
    enum { MOST_DIGITS = 15 };
    size_t decimals = (size_t)storage->scale;
    if (storage->digits > MOST_DIGITS || decimals > MOST_DIGITS)
        return false;
    uint64_t packed = 0;
    for (size_t i = 0; i < storage->size; i++)
        packed = packed << 8 | bytes[i];
    unsigned sign = packed & 0xF;
    packed >>= 4;
    size_t count = (size_t)(67 - __builtin_clzll(packed | 1)) / 4;
    bool has_bad_digit = packed & (packed << 1 | packed << 2) & UINT64_C(0x8888888888888888);
    bool is_negative = (sign == 0xB) | (sign == 0xD);
    if (has_bad_digit | (sign <= 9) | (count > storage->digits) |
        (is_negative & !storage->is_signed))
        return false;

    count = MAX(count, decimals + 1);
    *room = '-';
    char *digits = room + (is_negative & (packed > 0));
    put_digits(digits, packed << (64 - 4 * count));
    if (decimals > 0) {
        digits[count - decimals] = '.';
        put_digits(digits + ++count - decimals, packed << (64 - 4 * decimals));
    }
    *number = (RtCell){room, (size_t)(digits - room) + count};
    return true;
}

bool rt_storage_read(const RtStorage *storage, bool is_ebcdic, const guchar *bytes, char *room,
                     RtCell *number)
{
    if (storage->usage == RT_USAGE_PACKED && read_short_packed(storage, bytes, room, number))
        return true;
    RtScaled units;
    bool is_sound = true;
    if (storage->usage == RT_USAGE_BINARY) {
        read_binary(storage, bytes, &units);
        /* Spaces are a binary number too, but are taken for one only if the picture holds it. */
        is_sound = storage->digits == 0 || units.count <= storage->digits ||
                   !is_blank(bytes, storage->size, is_ebcdic);
    } else if (storage->usage == RT_USAGE_PACKED) {
        is_sound = read_packed(storage, bytes, &units);
    } else {
        is_sound = read_zoned(storage, is_ebcdic, bytes, &units);
    }
    if (G_UNLIKELY(!is_sound || (units.is_negative && !storage->is_signed))) {
        *number = RT_NULL;
        return is_blank(bytes, storage->size, is_ebcdic);
    }
    *number = spell(&units, storage->scale, room);
    return true;
}

/* Writing */

/* Adds the digits that start the text, and returns where they end. */
static inline const char *take_digits(const char *at, const char *end, RtScaled *units)
{
    size_t count = units->count;
    for (; at < end && *at >= '0' && *at <= '9'; at++) {
        if (count < sizeof units->digits)
            units->digits[count] = *at;
        count += count > 0 || *at != '0';
    }
    units->count = count;
    return at;
}

RtFit rt_scale_number(RtCell number, int scale, RtScaled *units)
{
    const char *end = number.text + number.size;
    const char *first = number.text + (*number.text == '-' || *number.text == '+');
    units->count = 0;
    const char *point = take_digits(first, end, units);
    bool has_fraction = point + 1 < end && *point == '.';
    if (point == first || (has_fraction ? take_digits(point + 1, end, units) : point) != end)
        return RT_NOT_A_NUMBER;
    if (units->count > sizeof units->digits - RT_MOST_STORED_DIGITS)
        return RT_TOO_LARGE;

    ptrdiff_t shift = scale - (has_fraction ? end - point - 1 : 0);
    for (; shift < 0 && units->count > 0; shift++)
        if (units->digits[--units->count] != '0')
            return RT_TOO_PRECISE;
    for (; shift > 0 && units->count > 0; shift--)
        units->digits[units->count++] = '0';
    units->is_negative = *number.text == '-' && units->count > 0;
    if (units->count == 0)
        units->digits[units->count++] = '0';
    return RT_FITS;
}

static bool magnitude_of(const RtScaled *units, uint64_t *magnitude)
{
    *magnitude = 0;
    for (size_t i = 0; i < units->count; i++)
        if (!g_uint64_checked_mul(magnitude, *magnitude, 10) ||
            !g_uint64_checked_add(magnitude, *magnitude, (uint64_t)(units->digits[i] - '0')))
            return false;
    return true;
}

RtFit rt_storage_fit(const RtStorage *storage, const RtScaled *units)
{
    if (units->is_negative && !storage->is_signed)
        return RT_NO_SIGN;
    if (storage->digits > 0)
        return units->count <= storage->digits ? RT_FITS : RT_TOO_LARGE;
    uint64_t most = UINT64_MAX >> (64 - 8 * storage->size + storage->is_signed), magnitude = 0;
    return magnitude_of(units, &magnitude) && magnitude <= most + units->is_negative ? RT_FITS
                                                                                     : RT_TOO_LARGE;
}

static void write_binary(const RtStorage *storage, const RtScaled *units, guchar *bytes)
{
    uint64_t value = 0;
    magnitude_of(units, &value);
    value = units->is_negative ? -value : value;
    for (size_t i = storage->size; i-- > 0; value >>= 8)
        bytes[i] = (guchar)value;
}

static void write_packed(const RtStorage *storage, const RtScaled *units, guchar *bytes)
{
    size_t last = storage->size - 1;
    memset(bytes, 0, last);
    bytes[last] = !storage->is_signed ? 0xF : units->is_negative ? 0xD : 0xC;
    for (size_t place = 1; place <= units->count; place++)
        bytes[last - place / 2] |= (units->digits[units->count - place] - '0') << 4 * (place % 2);
}

static void write_zoned(const RtStorage *storage, const RtScaled *units, guchar *bytes)
{
    guchar *digits = bytes + (storage->sign_leads && storage->sign_is_separate);
    size_t zeros = storage->digits - units->count;
    memset(digits, '0', zeros);
    memcpy(digits + zeros, units->digits, units->count);
    guchar *sign = storage->sign_leads ? bytes : bytes + storage->size - 1;
    if (storage->sign_is_separate)
        *sign = units->is_negative ? '-' : '+';
    else if (storage->is_signed)
        *sign = (guchar)rt_overpunch((char)*sign, units->is_negative);
}

void rt_storage_write(const RtStorage *storage, const RtScaled *units, guchar *bytes)
{
    if (storage->usage == RT_USAGE_BINARY)
        write_binary(storage, units, bytes);
    else if (storage->usage == RT_USAGE_PACKED)
        write_packed(storage, units, bytes);
    else
        write_zoned(storage, units, bytes);
}
