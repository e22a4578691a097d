/* Numbers as people and programs write them. Only digits are moved, so nothing is approximate. */
#include "base/text.h"
#include "value/overpunch.h"
#include "value/typed.h"

enum { MOST_DIGITS = 38, GROUP = 3, EXPONENT_DIGITS = 3, LONGEST_WITH_SYMBOL = 200 };

/* The digits are in a buffer, without their point. */
typedef struct {
    GString *digits;
    size_t decimals;
    bool negative;
    bool has_point;
    bool lacks_digits; /* its exponent reaches past them */
} Number;

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static int scale_of(const RtRules *rules)
{
    return rules->type == RT_TYPE_INTEGER ? 0 : rules->scale;
}

static const char *point_of(const RtRules *rules)
{
    return rules->decimal ? rules->decimal : ".";
}

/* Most cells need no change. Negative ones below 1 are left out, as they may be -0. */
static bool is_canonical(const RtRules *rules, RtCell cell)
{
    if (rules->implied_scale > 0 || cell.size > MOST_DIGITS)
        return false;
    const char *end = cell.text + cell.size;
    const char *first = cell.text + (cell.text[0] == '-');
    const char *at = first;
    while (at < end && is_digit(*at))
        at++;
    if (at == first || (*first == '0' && (at - first > 1 || first > cell.text)))
        return false;
    int scale = scale_of(rules);
    if (at == end)
        return scale <= 0;
    if (*at != '.' || *point_of(rules) != '.')
        return false;
    const char *fraction = ++at;
    while (at < end && is_digit(*at))
        at++;
    return at == end && at > fraction && (scale < 0 || at - fraction == scale);
}

/* Most of the others are positive, and differ only in their marks, or lack some zeros at their end.
 * This rewrites those, and leaves whatever else there is, and every fault, to the general way. */
static bool rewrite_marks(const RtRules *rules, RtCell *cell, GString *buffer)
{
    enum { LONGEST = 19 };
    const char *point = point_of(rules), *thousands = rules->thousands ? rules->thousands : point;
    int scale = scale_of(rules);
    if (rules->implied_scale > 0 || cell->size > LONGEST || scale > LONGEST || point[1] ||
        thousands[1] || !is_digit(*cell->text))
        return false;
    char *start = rt_text_reserve(rt_text_clear(buffer), 2 * LONGEST + 1), *out = start;
    const char *at = cell->text, *end = at + cell->size;
    while (at < end && is_digit(*at))
        *out++ = *at++;
    bool may_group = rules->thousands && out - start <= GROUP && *start != '0';
    for (; may_group && end - at > GROUP && *at == *thousands && is_digit(at[1]) &&
           is_digit(at[2]) && is_digit(at[3]);
         at += GROUP + 1)
        out = mempcpy(out, at + 1, GROUP);
    if ((*start == '0' && out - start > 1) || (at < end && *at++ != *point))
        return false;
    char *mark = out++;
    while (at < end && is_digit(*at))
        *out++ = *at++;
    if (at < end || (scale >= 0 && out - mark - 1 > scale))
        return false;
    while (out - mark - 1 < scale)
        *out++ = '0';
    *mark = '.';
    rt_text_end_at(buffer, out - (out == mark + 1));
    *cell = (RtCell){buffer->str, buffer->len};
    return true;
}

static bool take(RtCell *rest, const char *text)
{
    size_t size = strlen(text);
    if (size == 0 || rest->size < size || memcmp(rest->text, text, size) != 0)
        return false;
    *rest = (RtCell){rest->text + size, rest->size - size};
    return true;
}

static size_t take_digits(RtCell *rest, GString *digits)
{
    size_t count = 0;
    for (; count < rest->size && is_digit(rest->text[count]); count++)
        g_string_append_c(digits, rest->text[count]);
    *rest = (RtCell){rest->text + count, rest->size - count};
    return count;
}

/* Spreadsheets write the space between groups as one that does not break. */
static bool take_thousands(RtCell *rest, const char *separator)
{
    return separator && (take(rest, separator) ||
                         (*separator == ' ' && (take(rest, "\u00A0") || take(rest, "\u202F"))));
}

static bool take_sign(RtCell *rest, Number *number)
{
    if (rest->size == 0 || is_digit(rest->text[0]))
        return false;
    number->negative = take(rest, "-") || take(rest, "\u2212");
    return number->negative || take(rest, "+");
}

static void take_overpunch(RtCell *rest, Number *number)
{
    char digit;
    if (rest->size != 1 || !rt_read_overpunch(rest->text[0], &digit, &number->negative))
        return;
    g_string_append_c(number->digits, digit);
    number->decimals += number->has_point;
    rest->size = 0;
}

/* Spreadsheets cut long numbers down to 1.23457E+15, so an exponent may not add digits. */
static bool take_exponent(RtCell *rest, Number *number)
{
    bool down = take(rest, "-");
    if (!down)
        take(rest, "+");
    size_t places = 0;
    size_t count = 0;
    for (; count < MIN(rest->size, EXPONENT_DIGITS) && is_digit(rest->text[count]); count++)
        places = places * 10 + (size_t)(rest->text[count] - '0');
    *rest = (RtCell){rest->text + count, rest->size - count};
    number->lacks_digits = !down && places > number->decimals;
    number->decimals = down ? number->decimals + places : number->decimals - places;
    return count > 0 && !number->lacks_digits;
}

/* Accounts write a negative number in brackets. */
static bool take_brackets(RtCell *rest, Number *number)
{
    number->negative = rest->text[0] == '(' && rest->text[rest->size - 1] == ')';
    if (number->negative)
        *rest = (RtCell){rest->text + 1, rest->size - 2};
    return number->negative;
}

static bool parse(const RtRules *rules, RtCell rest, Number *number)
{
    bool has_sign = take_brackets(&rest, number) || take_sign(&rest, number);
    size_t leading = take_digits(&rest, number->digits);
    while (take_thousands(&rest, rules->thousands))
        if (leading == 0 || leading > GROUP || number->digits->str[0] == '0' ||
            take_digits(&rest, number->digits) != GROUP)
            return false;
    number->has_point = rules->implied_scale == 0 && take(&rest, point_of(rules));
    number->decimals =
        number->has_point ? take_digits(&rest, number->digits) : rules->implied_scale;
    if (!rules->overpunch && rules->implied_scale == 0 && (take(&rest, "e") || take(&rest, "E")) &&
        !take_exponent(&rest, number))
        return false;
    if (!has_sign && !take_sign(&rest, number) && rules->overpunch)
        take_overpunch(&rest, number);
    return rest.size == 0 && number->digits->len > 0;
}

/* Symbols */

static bool is_space(gunichar character)
{
    return character == '\t' || g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR;
}

static bool is_sign(gunichar character)
{
    return character == 0x2212 ||
           (character > 0 && character < 0x80 && strchr("+-()", (int)character));
}

/* The longest of the symbols that starts the text, or 0. */
static size_t symbol_size(const RtRules *rules, RtCell text)
{
    size_t longest = 0;
    for (const char *const *symbol = rules->symbols; *symbol; symbol++) {
        RtCell rest = text;
        if (take(&rest, *symbol))
            longest = MAX(longest, text.size - rest.size);
    }
    return longest;
}

/* Moves signs to `out`, and drops spaces and a first symbol, up to anything else. */
static void take_affixes(const RtRules *rules, RtCell *rest, char **out, const char **symbol_end)
{
    while (rest->size > 0) {
        gunichar character = g_utf8_get_char(rest->text);
        size_t size = *symbol_end ? 0 : symbol_size(rules, *rest);
        if (size > 0)
            *symbol_end = rest->text + size;
        else if (is_sign(character) || is_space(character))
            size = (size_t)(g_utf8_next_char(rest->text) - rest->text);
        else
            return;
        if (is_sign(character))
            *out = mempcpy(*out, rest->text, size);
        *rest = (RtCell){rest->text + size, rest->size - size};
    }
}

/* The cell without its symbol, in `room`; or the cell itself if it has none. */
static RtCell drop_symbol(const RtRules *rules, RtCell cell, char room[LONGEST_WITH_SYMBOL])
{
    if (cell.size > LONGEST_WITH_SYMBOL)
        return cell;
    RtCell rest = cell;
    char *out = room;
    const char *symbol_end = NULL;
    take_affixes(rules, &rest, &out, &symbol_end);
    /* The point in Rs.500 belongs to the symbol. */
    if (rest.size == 0 || (symbol_end == rest.text && !is_digit(*rest.text) &&
                           g_unichar_isalpha(g_utf8_get_char(g_utf8_prev_char(rest.text)))))
        return cell;
    size_t size = rest.size;
    while (size > 0 && !is_digit(rest.text[size - 1]))
        size--;
    out = mempcpy(out, rest.text, size);
    rest = (RtCell){rest.text + size, rest.size - size};
    take_affixes(rules, &rest, &out, &symbol_end);
    return symbol_end && size > 0 && rest.size == 0 ? (RtCell){room, (size_t)(out - room)} : cell;
}

static bool may_have_symbol(RtCell cell)
{
    bool has_digit = false, has_other = false;
    for (size_t i = 0; i < cell.size; i++) {
        has_digit |= is_digit(cell.text[i]);
        has_other |= !is_digit(cell.text[i]) && !strchr("+-().,' ", cell.text[i]);
    }
    return has_digit && has_other;
}

static bool fail_to_parse(const RtRules *rules, RtCell cell, const Number *number, GError **error)
{
    if (number->lacks_digits)
        return rt_fail_value(error, cell,
                             "may have lost digits to its exponent; write it out in full");
    if (rules->implied_scale > 0)
        return rt_fail_value(error, cell,
                             "is not a number; implied-scale takes digits and a sign%s",
                             rules->overpunch ? "" : ", or set sign=\"overpunch\"");
    bool whole = rules->type == RT_TYPE_INTEGER;
    const char *cure = rt_advise_unwrap(cell);
    if (!*cure && may_have_symbol(cell))
        cure = ", or name its currency in symbols";
    return rt_fail_value(
        error, cell, "is not a number like 1%s234%s%s; correct it, or set decimal and thousands%s",
        rules->thousands ? rules->thousands : "", whole ? "" : point_of(rules), whole ? "" : "50",
        cure);
}

/* Leaves one digit before the point, or as many as it takes. */
static void tidy_front(Number *number)
{
    GString *digits = number->digits;
    while (digits->len <= number->decimals)
        g_string_prepend_c(digits, '0');
    size_t zeros = MIN(strspn(digits->str, "0"), digits->len - number->decimals - 1);
    if (zeros > 0)
        g_string_erase(digits, 0, (gssize)zeros);
}

static bool is_zeros(const char *digits)
{
    return digits[strspn(digits, "0")] == '\0';
}

static void increment(GString *digits)
{
    size_t at = digits->len;
    while (at > 0 && digits->str[at - 1] == '9')
        digits->str[--at] = '0';
    if (at > 0)
        digits->str[at - 1]++;
    else
        g_string_prepend_c(digits, '1');
}

/* 1.000 may be a thousand, so its zeros are not for us to drop. */
static bool looks_grouped(const Number *number)
{
    return number->has_point && number->decimals == GROUP && number->digits->str[0] != '0' &&
           number->digits->len - GROUP <= GROUP;
}

/* False if digits would be lost, and the job has not said how. */
static bool rescale(const RtRules *rules, size_t scale, Number *number)
{
    GString *digits = number->digits;
    for (; number->decimals < scale; number->decimals++)
        g_string_append_c(digits, '0');
    if (number->decimals == scale)
        return true;

    RtRound round = rules->round;
    size_t kept = digits->len - (number->decimals - scale);
    const char *dropped = digits->str + kept;
    if (round == RT_ROUND_NEVER &&
        (!is_zeros(dropped) || (!rules->is_computed && looks_grouped(number))))
        return false;
    bool to_even = round == RT_ROUND_HALF_EVEN && *dropped == '5' && is_zeros(dropped + 1);
    bool up = to_even ? (dropped[-1] - '0') % 2 == 1 : *dropped >= '5';
    g_string_truncate(digits, kept);
    number->decimals = scale;
    if (up)
        increment(digits);
    return true;
}

bool rt_typed_number(const RtRules *rules, RtCell *cell, GString *buffer, GError **error)
{
    if (is_canonical(rules, *cell) || rewrite_marks(rules, cell, buffer))
        return true;

    Number number = {.digits = g_string_truncate(buffer, 0)};
    char room[LONGEST_WITH_SYMBOL];
    if (!parse(rules, rules->symbols ? drop_symbol(rules, *cell, room) : *cell, &number))
        return fail_to_parse(rules, *cell, &number, error);
    tidy_front(&number);
    int scale = scale_of(rules);
    if (scale >= 0 && !rescale(rules, (size_t)scale, &number)) {
        if (rules->type == RT_TYPE_INTEGER)
            return rt_fail_value(error, *cell,
                                 "is not a whole number; correct it, or set type=\"decimal\"");
        return rt_fail_value(error, *cell,
                             "has more decimals than scale=\"%d\"; correct it, or set "
                             "round=\"half-up\" or \"half-even\"",
                             scale);
    }
    if (buffer->len - (buffer->str[0] == '0') > MOST_DIGITS)
        return rt_fail_value(error, *cell, "has more than %d digits; leave it as text, or round it",
                             MOST_DIGITS);

    bool negative = number.negative && !is_zeros(buffer->str);
    if (number.decimals > 0)
        g_string_insert_c(buffer, (gssize)(buffer->len - number.decimals), '.');
    if (negative)
        g_string_prepend_c(buffer, '-');
    *cell = (RtCell){buffer->str, buffer->len};
    return true;
}
