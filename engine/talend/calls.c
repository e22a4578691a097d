#include "talend/calls.h"

#include "talend/dates.h"
#include "talend/patterns.h"

#define CLOCK "datetime(in_zone(now(), 'UTC'))"

static TalendValue nothing(void)
{
    return talend_atom(TALEND_OTHER, "");
}

static bool may_be_a_number(TalendValue text)
{
    return !talend_is_literal(text) || !text.fixed[strspn(text.fixed, "0123456789+-.eE ")];
}

TalendValue talend_compare(RtPool *pool, TalendValue left, const char *word, TalendValue right)
{
    if (left.type == TALEND_ORDER && right.type == TALEND_INTEGER &&
        g_strcmp0(right.fixed, "0") == 0)
        return talend_compare(pool, left.compared[0], word, left.compared[1]);
    bool equals = g_str_equal(word, "="), is_equality = equals || g_str_equal(word, "<>");
    if (left.type == TALEND_NULL && right.type != TALEND_NULL)
        return talend_compare(pool, right, word, left);
    if (right.type == TALEND_NULL) {
        if (!is_equality || !strchr("scirmdb0", (char)left.type))
            return nothing();
        if (!left.is_nullable)
            return talend_truth(!equals);
    } else if (talend_is_text(left.type) && talend_is_text(right.type)) {
        /* SQL would rank two texts of digits as numbers. */
        if (!is_equality && may_be_a_number(left) && may_be_a_number(right)) {
            left = TALEND_SQL(pool, TALEND_STRING, "'#' || $0", left);
            right = TALEND_SQL(pool, TALEND_STRING, "'#' || $0", right);
        }
    } else if (left.type == TALEND_DATE && right.type == TALEND_DATE) {
        left = TALEND_SQL(pool, TALEND_REAL, "julianday($0)", left);
        right = TALEND_SQL(pool, TALEND_REAL, "julianday($0)", right);
    } else if (!(talend_is_number(left.type) && talend_is_number(right.type)) &&
               !(left.type == TALEND_BOOLEAN && right.type == TALEND_BOOLEAN)) {
        return nothing();
    }
    if (is_equality && (left.is_nullable || right.is_nullable))
        word = equals ? "IS" : "IS NOT";
    TalendValue result = talend_infix(pool, TALEND_BOOLEAN, left, word, TALEND_COMPARISON, right);
    result.is_nullable &= !is_equality;
    return result;
}

/* Objects of different classes are never equal, and 1.0 is not the BigDecimal 1.00. */
static TalendValue equals(const TalendCall *call)
{
    const TalendValue *pair = call->arguments;
    return pair[0].type == pair[1].type && pair[0].type != TALEND_BIG
               ? talend_compare(call->mapping->pool, pair[0], "=", pair[1])
               : nothing();
}

static TalendValue equals_in_any_case(const TalendCall *call)
{
    RtPool *pool = call->mapping->pool;
    return talend_compare(pool, TALEND_SQL(pool, TALEND_STRING, "lower($0)", call->arguments[0]),
                          "=", TALEND_SQL(pool, TALEND_STRING, "lower($0)", call->arguments[1]));
}

static TalendValue compare_to(const TalendCall *call)
{
    TalendValue order = talend_atom(TALEND_ORDER, "");
    order.compared = rt_pool_keep(call->mapping->pool,
                                  g_memdup2(call->arguments, 2 * sizeof(TalendValue)), g_free);
    return order;
}

static TalendValue is_null(const TalendCall *call)
{
    return talend_compare(call->mapping->pool, call->arguments[0], "=",
                          talend_atom(TALEND_NULL, "NULL"));
}

static TalendValue to_string(const TalendCall *call)
{
    return talend_text(call->mapping->pool, call->arguments[0]);
}

static TalendValue value_of(const TalendCall *call)
{
    RtPool *pool = call->mapping->pool;
    return talend_concatenate(pool, talend_string(pool, ""), call->arguments[0]);
}

static TalendValue matches(const TalendCall *call)
{
    RtPool *pool = call->mapping->pool;
    return talend_infix(pool, TALEND_BOOLEAN, call->arguments[0], "REGEXP", TALEND_COMPARISON,
                        talend_regex(pool, call->arguments[1].fixed, true));
}

static TalendValue replace_all(const TalendCall *call)
{
    RtPool *pool = call->mapping->pool;
    return TALEND_SQL(pool, TALEND_STRING, "regexp_replace($0, $1, $2)", call->arguments[0],
                      talend_regex(pool, call->arguments[1].fixed, false),
                      talend_replacement(pool, call->arguments[2].fixed));
}

static TalendValue format(const TalendCall *call)
{
    return talend_format(call->mapping->pool, call->arguments[0].fixed, call->arguments + 1,
                         call->count - 1);
}

static TalendValue clock_date(const TalendCall *call)
{
    talend_remark(call->mapping, "The clock is read once for a run, in UTC. Talend reads it in "
                                 "its machine's zone: put that zone's name in in_zone().");
    return talend_atom(TALEND_DATE, CLOCK);
}

static TalendValue format_as(RtPool *pool, const char *pattern, TalendValue date)
{
    TalendValue text = talend_format_date(pool, pattern, date);
    const char *codes = talend_date_codes(pool, pattern, false);
    if (codes && g_str_equal(date.sql, CLOCK))
        text.fixed = rt_pool_printf(pool, TALEND_NOW "%s" TALEND_END, codes);
    return text;
}

static TalendValue format_date(const TalendCall *call)
{
    return format_as(call->mapping->pool, call->arguments[0].fixed, call->arguments[1]);
}

/* Its pattern is Talend's own, as in "CCYY-MM-DD hh:mm:ss". */
static TalendValue get_date(const TalendCall *call)
{
    g_autoptr(GString) pattern = g_string_new(call->arguments[0].fixed);
    g_string_replace(pattern, "CC", "yy", 0);
    g_string_replace(pattern, "YY", "yy", 0);
    g_string_replace(pattern, "DD", "dd", 0);
    g_string_replace(pattern, "hh", "HH", 0);
    return format_as(call->mapping->pool, pattern->str, clock_date(call));
}

/* Only a column can read a date. It is worked out for every row, so it needs the guard. */
static TalendValue parse_date(const TalendCall *call)
{
    RtPool *pool = call->mapping->pool;
    if (!call->input)
        return nothing();
    TalendValue text = call->arguments[1];
    if (!talend_is_constant(call->guard, true))
        text = TALEND_SQL(pool, TALEND_STRING, "iif($0, $1, NULL)", call->guard, text);
    if (text.type == TALEND_OTHER)
        return text;
    TalendValue date = talend_compute(call->mapping, call->input, "parsed_date", text);
    if (!talend_read_dates(call->mapping, date.column, call->arguments[0].fixed))
        return nothing();
    date = TALEND_SQL(pool, TALEND_DATE, "nullif($0, '')", date);
    date.is_nullable = true;
    return date;
}

typedef struct {
    const char *word, *form;
} Choice;

static TalendValue choose(const TalendCall *call, TalendType type, size_t argument,
                          const Choice *choices)
{
    for (; choices->word; choices++)
        if (g_str_equal(choices->word, call->arguments[argument].fixed))
            return talend_formula(call->mapping->pool, type, choices->form, call->arguments);
    return nothing();
}

/* A month after 31 January is February's last day in Java, and in March in SQLite. */
#define ADD_MONTHS(months)                                                                         \
    "min(date($0, (" months ") || ' months'), date($0, 'start of month', (" months                 \
    " + 1) || ' months', '-1 days')) || strftime('T%H:%M:%f', $0)"
/* Unlike datetime() and unixepoch(), these keep the milliseconds. */
#define ADD(unit) "strftime('%Y-%m-%dT%H:%M:%f', $0, $1 || ' " unit "')"
#define MILLISECONDS(date) "(unixepoch(" date ") * 1000 + substr(strftime('%f', " date "), 4))"
#define DIFFERENCE(unit) "trunc((" MILLISECONDS("$0") " - " MILLISECONDS("$1") ") / " unit ")"

static TalendValue add_date(const TalendCall *call)
{
    static const Choice units[] = {
        {"yyyy", ADD_MONTHS("$1 * 12")},
        {"MM", ADD_MONTHS("$1")},
        {"dd", ADD("days")},
        {"HH", ADD("hours")},
        {"mm", ADD("minutes")},
        {"ss", ADD("seconds")},
        {0},
    };
    return choose(call, TALEND_DATE, 2, units);
}

static TalendValue diff_date(const TalendCall *call)
{
    static const Choice units[] = {
        {"dd", DIFFERENCE("86400000")},
        {"HH", DIFFERENCE("3600000")},
        {"mm", DIFFERENCE("60000")},
        {"ss", DIFFERENCE("1000")},
        {0},
    };
    return choose(call, TALEND_INTEGER, 2, units);
}

static TalendValue part_of_date(const TalendCall *call)
{
    static const Choice parts[] = {
        {"YEAR", "strftime('%Y', $1) + 0"},         {"MONTH", "strftime('%m', $1) - 1"},
        {"DAY_OF_MONTH", "strftime('%d', $1) + 0"}, {"DAY_OF_YEAR", "strftime('%j', $1) + 0"},
        {"DAY_OF_WEEK", "strftime('%w', $1) + 1"},  {"HOUR_OF_DAY", "strftime('%H', $1) + 0"},
        {"MINUTE", "strftime('%M', $1) + 0"},       {0},
    };
    return choose(call, TALEND_INTEGER, 0, parts);
}

/* A signature has a TalendType for each argument, or: t for a string or a character, n for any
 * number, L for a string that is written out, a dot for anything, and * for any more. */
static const struct Method {
    const char *names, *signature;
    TalendType type;
    const char *form;
    TalendValue (*translate)(const TalendCall *call);
} methods[] = {
#define FORM(names, signature, type, form)                                                         \
    {                                                                                              \
        names, signature, TALEND_##type, form, NULL                                                \
    }
#define CODE(names, signature, function)                                                           \
    {                                                                                              \
        names, signature, TALEND_OTHER, NULL, function                                             \
    }
    CODE(".equals Objects.equals", "..", equals),
    CODE(".equalsIgnoreCase", "ss", equals_in_any_case),
    CODE(".compareTo", "..", compare_to),
    CODE("Relational.ISNULL", ".", is_null),
    FORM("Relational.NOT", "b", BOOLEAN, "NOT $0"),
    CODE(".toString Integer.toString Long.toString .toPlainString", ".", to_string),
    CODE("String.valueOf", ".", value_of),

    FORM(".length", "s", INTEGER, "length($0)"),
    FORM(".isEmpty", "s", BOOLEAN, "$0 = ''"),
    FORM(".toUpperCase StringHandling.UPCASE", "s", STRING, "upper($0)"),
    FORM(".toLowerCase StringHandling.DOWNCASE", "s", STRING, "lower($0)"),
    FORM(".trim StringHandling.TRIM", "s", STRING, "trim($0, " TALEND_BLANKS ")"),
    FORM(".concat", "ss", STRING, "$0 || $1"),
    FORM(".charAt", "si", CHAR, "substr($0, $1 + 1, 1)"),
    FORM(".substring", "si", STRING, "substr($0, $1 + 1)"),
    FORM(".substring", "sii", STRING, "substr($0, $1 + 1, $2 - $1)"),
    FORM(".indexOf", "st", INTEGER, "instr($0, $1) - 1"),
    FORM(".contains", "ss", BOOLEAN, "instr($0, $1) > 0"),
    FORM(".startsWith", "ss", BOOLEAN, "substr($0, 1, length($1)) = $1"),
    FORM(".endsWith", "ss", BOOLEAN, "substr($0, length($0) - length($1) + 1) = $1"),
    FORM(".replace", "stt", STRING, "replace($0, $1, $2)"),
    CODE(".matches", "sL", matches),
    CODE(".replaceAll StringHandling.CHANGE StringHandling.EREPLACE", "sLL", replace_all),
    CODE("String.format", "L*", format),

    FORM("StringHandling.LEN", "s", INTEGER, "coalesce(length($0), -1)"),
    FORM("StringHandling.INDEX", "ss", INTEGER, "coalesce(instr($0, $1) - 1, -1)"),
    FORM("StringHandling.LEFT", "si", STRING, "substr($0, 1, $1)"),
    FORM("StringHandling.RIGHT", "si", STRING, "substr($0, max(length($0) - $1, 0) + 1)"),
    FORM("StringHandling.FTRIM", "s", STRING, "ltrim($0, " TALEND_BLANKS ")"),
    FORM("StringHandling.BTRIM", "s", STRING, "rtrim($0, " TALEND_BLANKS ")"),
    FORM("StringHandling.SPACE", "i", STRING, "rpad('', $0, ' ')"),
    FORM("StringHandling.STR", "ci", STRING, "rpad('', $1, $0)"),
    FORM("StringHandling.DQUOTE", "s", STRING, "'\"' || $0 || '\"'"),
    FORM("StringHandling.SQUOTE", "s", STRING, "'''' || $0 || ''''"),
    /* Unlike rowtree's, these cut what is too long. */
    FORM("StringHandling.LPAD", "si", STRING, "substr(lpad($0, $1, ' '), 1, $1)"),
    FORM("StringHandling.LPAD", "sis", STRING, "substr(lpad($0, $1, $2), 1, $1)"),
    FORM("StringHandling.RPAD", "si", STRING, "substr(rpad($0, $1, ' '), 1, $1)"),
    FORM("StringHandling.RPAD", "sis", STRING, "substr(rpad($0, $1, $2), 1, $1)"),

    FORM("Integer.parseInt Integer.valueOf Long.parseLong Long.valueOf", "s", INTEGER, "$0 + 0"),
    FORM("Double.parseDouble Double.valueOf Float.parseFloat Float.valueOf", "s", REAL, "$0 + 0"),
    FORM("Integer.valueOf Long.valueOf", "i", INTEGER, "$0"),
    FORM(".intValue .longValue", "n", INTEGER, "CAST($0 AS INTEGER)"),
    FORM(".doubleValue .floatValue", "n", REAL, "$0"),
    FORM("Math.abs", "i", INTEGER, "abs($0)"),
    FORM("Math.abs", "r", REAL, "abs($0)"),
    FORM("Math.min", "ii", INTEGER, "min($0, $1)"),
    FORM("Math.min", "nn", REAL, "min($0, $1)"),
    FORM("Math.max", "ii", INTEGER, "max($0, $1)"),
    FORM("Math.max", "nn", REAL, "max($0, $1)"),
    FORM("Math.round", "n", INTEGER, "CAST(floor($0 + 0.5) AS INTEGER)"),

    FORM("new:BigDecimal", "s", BIG, "decimal_add($0, 0)"),
    FORM("new:BigDecimal BigDecimal.valueOf", "i", BIG, "$0"),
    FORM(".add", "mm", BIG, "decimal_add($0, $1)"),
    FORM(".subtract", "mm", BIG, "decimal_sub($0, $1)"),
    FORM(".multiply", "mm", BIG, "decimal_mul($0, $1)"),
    FORM(".negate", "m", BIG, "decimal_sub(0, $0)"),
    FORM(".abs", "m", BIG, "abs($0)"),
    FORM(".signum", "m", INTEGER, "sign($0)"),
    /* printf() would make 0 of NULL. */
    FORM(".setScale", "mih", BIG, "decimal_add(printf('%.*f', $1, $0), sign($0) * 0)"),
    FORM(".divide", "mmih", BIG,
         "decimal_add(printf('%.*f', $2, $0 * 1.0 / $1), sign($0 / $1) * 0)"),

    CODE("TalendDate.getCurrentDate new:Date", "", clock_date),
    CODE("TalendDate.getDate", "L", get_date),
    CODE("TalendDate.formatDate", "Ld", format_date),
    CODE("TalendDate.parseDate", "Ls", parse_date),
    CODE("TalendDate.addDate", "diL", add_date),
    CODE("TalendDate.diffDate", "ddL", diff_date),
    CODE("TalendDate.getPartOfDate", "Ld", part_of_date),
    FORM("TalendDate.compareDate", "dd", INTEGER,
         "(julianday($0) > julianday($1)) - (julianday($0) < julianday($1))"),
    FORM(".before", "dd", BOOLEAN, "julianday($0) < julianday($1)"),
    FORM(".after", "dd", BOOLEAN, "julianday($0) > julianday($1)"),
};

static bool is_among(const char *names, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = strstr(names, name); at; at = strstr(at + 1, name))
        if ((at == names || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}

static bool fits(char letter, TalendValue argument)
{
    return letter == '.' || letter == (char)argument.type ||
           (letter == 't' && talend_is_text(argument.type)) ||
           (letter == 'n' && talend_is_number(argument.type)) ||
           (letter == 'L' && argument.type == TALEND_STRING && talend_is_literal(argument));
}

/* Whether some row could make Java throw an exception. */
static bool may_fail(const TalendCall *call)
{
    static const char choosy[] =
        ".charAt .substring .divide new:BigDecimal TalendDate.parseDate Integer.parseInt "
        "Integer.valueOf Long.parseLong Long.valueOf Double.parseDouble Double.valueOf "
        "Float.parseFloat Float.valueOf";
    return (*call->name == '.' && call->arguments[0].is_nullable) ||
           (is_among(choosy, call->name) &&
            !(call->count > 0 && *call->name != '.' && call->arguments[call->count - 1].fixed));
}

void talend_remark_on_failures(TalendMapping *mapping)
{
    talend_remark(mapping,
                  "Java fails at a null, a zero divisor, a place outside a string, or \"\" "
                  "as a number or date. Here the row goes on, with NULL or a part of the "
                  "string, unless required or a <check> makes it bad.");
}

TalendValue talend_call(const TalendCall *call)
{
    for (const struct Method *method = methods; method < methods + G_N_ELEMENTS(methods);
         method++) {
        const char *letter = method->signature;
        size_t fitting = 0;
        while (fitting < call->count && fits(*letter, call->arguments[fitting])) {
            letter++;
            fitting++;
        }
        if ((*letter != '*' && (*letter || fitting < call->count)) ||
            !is_among(method->names, call->name))
            continue;
        if (may_fail(call))
            talend_remark_on_failures(call->mapping);
        return method->translate ? method->translate(call)
                                 : talend_formula(call->mapping->pool, method->type, method->form,
                                                  call->arguments);
    }
    return nothing();
}
