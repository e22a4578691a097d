/* A recursive descent that makes SQL as it goes. After the first fault it sees no more text. */
#include "talend/java.h"

#include "talend/calls.h"
#include "talend/context.h"

enum { DEEPEST = 100, LONGEST = 16 * 1024 };

typedef struct {
    TalendMapping *mapping;
    RtPool *pool;
    TalendInput *input;
    GHashTable *scope;
    const char *at;
    const char *fault;
    TalendValue guard; /* what ?:, && and || require for the present part to be worked out */
    unsigned depth;
} Parser;

static TalendValue parse_expression(Parser *parser);
static TalendValue parse_unary(Parser *parser);

static TalendValue fail(Parser *parser, const char *what)
{
    if (!parser->fault)
        parser->fault = what;
    parser->at = "";
    return talend_atom(TALEND_OTHER, "");
}

static TalendValue unless_other(Parser *parser, TalendValue value, const char *kind,
                                const char *name)
{
    if (value.type != TALEND_OTHER)
        return value;
    return fail(parser, rt_pool_printf(parser->pool, "%s %s", kind, name));
}

/* Words */

static const char *skip_blanks(Parser *parser)
{
    for (;;) {
        const char *at = parser->at += strspn(parser->at, " \t\r\n\f");
        if (g_str_has_prefix(at, "//"))
            parser->at += strcspn(at, "\r\n");
        else if (g_str_has_prefix(at, "/*") && strstr(at + 2, "*/"))
            parser->at = strstr(at + 2, "*/") + 2;
        else
            return at;
    }
}

static bool take(Parser *parser, const char *mark)
{
    const char *at = skip_blanks(parser);
    bool is_step = (*at == '+' || *at == '-') && at[1] == at[0];
    if (is_step || !g_str_has_prefix(at, mark))
        return false;
    parser->at += strlen(mark);
    return true;
}

static void expect(Parser *parser, const char *mark)
{
    if (!take(parser, mark))
        fail(parser, "this form of Java");
}

/* Empty if no name follows. */
static const char *take_name(Parser *parser)
{
    const char *start = skip_blanks(parser);
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_' || *parser->at == '$' ||
           (unsigned char)*parser->at >= 0x80)
        parser->at++;
    return rt_pool_slice(parser->pool, start, (size_t)(parser->at - start));
}

/* Literals */

/* What follows a backslash, or 0 if a job cannot hold it. */
static gunichar take_escape(Parser *parser)
{
    static const char letters[] = "btnfr\"'\\", meanings[] = "\b\t\n\f\r\"'\\";
    const char *at = parser->at, *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        parser->at++;
        return (gunichar)meanings[letter - letters];
    }
    bool is_hex = *at == 'u' && strspn(at + 1, "0123456789abcdefABCDEF") >= 4;
    size_t size = is_hex ? 4 : MIN(strspn(at, "01234567"), *at <= '3' ? 3U : 2U);
    parser->at += is_hex + size;
    gunichar code = (gunichar)g_ascii_strtoull(rt_pool_slice(parser->pool, at + is_hex, size), NULL,
                                               is_hex ? 16 : 8);
    return g_unichar_validate(code) && code < 0xFFFE ? code : 0;
}

static TalendValue parse_string(Parser *parser)
{
    char quote = *parser->at++;
    g_autoptr(GString) text = g_string_new("");
    while (*parser->at != quote) {
        if (!*parser->at)
            return fail(parser, "a string with no end");
        char byte = *parser->at++;
        gunichar escaped = byte == '\\' ? take_escape(parser) : 0;
        if (byte != '\\')
            g_string_append_c(text, byte);
        else if (escaped)
            g_string_append_unichar(text, escaped);
        else
            return fail(parser, "an escape in a string");
    }
    parser->at++;
    if (talend_is_password(parser->mapping, text->str))
        return fail(parser, "a string that may be a password");
    TalendValue value = talend_string(parser->pool, rt_pool_copy(parser->pool, text->str));
    value.type = quote == '"' ? TALEND_STRING : TALEND_CHAR;
    return value;
}

static TalendValue parse_number(Parser *parser)
{
    const char *start = parser->at;
    size_t size = strspn(start, "0123456789.");
    if (g_ascii_tolower(start[size]) == 'e') {
        size += 1 + (start[size + 1] == '-' || start[size + 1] == '+');
        size += strspn(start + size, "0123456789");
    }
    const char *digits = rt_pool_slice(parser->pool, start, size);
    parser->at += size;
    char suffix = g_ascii_tolower(*parser->at);
    bool is_real = strpbrk(digits, ".eE") || suffix == 'f' || suffix == 'd';
    parser->at += suffix == 'f' || suffix == 'd' || suffix == 'l';
    if (!is_real && *digits == '0' && size > 1)
        return fail(parser, "an octal number");
    TalendValue value = talend_atom(is_real ? TALEND_REAL : TALEND_INTEGER, digits);
    value.fixed = is_real ? NULL : digits;
    return value;
}

/* Names and calls */

/* The bracket is open. `object` is NULL for a static call. */
static TalendValue parse_call(Parser *parser, const char *name, const TalendValue *object)
{
    GArray *arguments = rt_pool_array(parser->pool, sizeof(TalendValue));
    if (object)
        g_array_append_vals(arguments, object, 1);
    if (!take(parser, ")")) {
        do {
            TalendValue argument = parse_expression(parser);
            g_array_append_val(arguments, argument);
        } while (take(parser, ","));
        expect(parser, ")");
    }
    if (parser->fault)
        return fail(parser, NULL);
    TalendCall call = {
        parser->mapping, parser->input, parser->guard, name, (TalendValue *)(void *)arguments->data,
        arguments->len};
    return unless_other(parser, talend_call(&call), "this call of",
                        g_str_has_prefix(name, "new:") ? name + 4 : name + (*name == '.'));
}

static TalendValue find_constant(const char *name)
{
    static const struct {
        const char *name, *sql;
        TalendType type;
    } constants[] = {
        {"null", "NULL", TALEND_NULL},
        {"BigDecimal.ZERO", "0", TALEND_BIG},
        {"BigDecimal.ONE", "1", TALEND_BIG},
        {"BigDecimal.TEN", "10", TALEND_BIG},
        {"BigDecimal.ROUND_HALF_UP", "", TALEND_HALF_UP},
        {"RoundingMode.HALF_UP", "", TALEND_HALF_UP},
    };
    if (g_str_equal(name, "true") || g_str_equal(name, "false"))
        return talend_truth(*name == 't');
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        if (g_str_equal(name, constants[i].name))
            return talend_atom(constants[i].type, constants[i].sql);
    return talend_atom(TALEND_OTHER, "");
}

static const TalendValue *find_field(const Parser *parser, const char *name)
{
    return parser->scope ? g_hash_table_lookup(parser->scope, name) : NULL;
}

static TalendValue parse_name(Parser *parser)
{
    const char *word = take_name(parser);
    if (!*word)
        return fail(parser, "this form of Java");
    bool is_new = g_str_equal(word, "new");
    const char *name = word = is_new ? take_name(parser) : word;
    bool is_known_package = g_str_equal(word, "java") || g_str_equal(word, "routines");
    while (!find_field(parser, name) && find_constant(name).type == TALEND_OTHER &&
           take(parser, ".")) {
        bool is_context = g_str_equal(name, "context");
        bool is_class = !is_known_package || g_ascii_isupper(*word);
        word = take_name(parser);
        if (is_context)
            return unless_other(parser, talend_variable(parser->mapping, word),
                                "the context variable", word);
        name = is_class ? rt_pool_printf(parser->pool, "%s.%s", name, word) : word;
        is_known_package &= !is_class;
    }
    if (take(parser, "("))
        return parse_call(parser, is_new ? rt_pool_printf(parser->pool, "new:%s", name) : name,
                          NULL);
    const TalendValue *field = find_field(parser, name);
    return unless_other(parser, field ? *field : find_constant(name), "the unknown name", name);
}

/* tXMLMap's [row1.document:/path] */
static TalendValue parse_node(Parser *parser)
{
    const char *path = rt_pool_slice(parser->pool, parser->at, strcspn(parser->at, "]\""));
    parser->at += strlen(path);
    expect(parser, "]");
    const TalendValue *field = find_field(parser, path);
    return field ? *field : fail(parser, "a node that is not in the input's tree");
}

/* The bracket is open. TALEND_OTHER, with nothing taken, if it is no cast. */
static TalendType take_cast(Parser *parser)
{
    static const char *const whole[] = {"int", "long", "Integer", "Long", NULL};
    static const char *const real[] = {"float", "double", "Float", "Double", NULL};
    const char *start = parser->at, *word = take_name(parser);
    TalendType type = g_strv_contains(whole, word)  ? TALEND_INTEGER
                      : g_strv_contains(real, word) ? TALEND_REAL
                      : g_str_equal(word, "String") ? TALEND_STRING
                                                    : TALEND_OTHER;
    if (type != TALEND_OTHER && take(parser, ")"))
        return type;
    parser->at = start;
    return TALEND_OTHER;
}

static TalendValue parse_cast(Parser *parser, TalendType type)
{
    TalendValue value = parse_unary(parser);
    if (value.type == type || value.type == TALEND_NULL)
        return value;
    if (!talend_is_number(value.type) || type == TALEND_STRING)
        return fail(parser, "this cast");
    return TALEND_SQL(parser->pool, type, type == TALEND_INTEGER ? "CAST($0 AS INTEGER)" : "$0",
                      value);
}

static TalendValue parse_primary(Parser *parser)
{
    const char *at = skip_blanks(parser);
    if (*at == '"' || *at == '\'')
        return parse_string(parser);
    if (g_ascii_isdigit(at[*at == '.']))
        return parse_number(parser);
    if (take(parser, "["))
        return parse_node(parser);
    if (!take(parser, "("))
        return parse_name(parser);
    TalendType type = take_cast(parser);
    if (type != TALEND_OTHER)
        return parse_cast(parser, type);
    TalendValue value = parse_expression(parser);
    expect(parser, ")");
    return value;
}

/* Operators */

static bool is_primitive_number(TalendValue value)
{
    return value.type == TALEND_INTEGER || value.type == TALEND_REAL;
}

static TalendValue need_truth(Parser *parser, TalendValue value)
{
    return value.type == TALEND_BOOLEAN ? value : fail(parser, "a condition that is no boolean");
}

static TalendValue parse_unary(Parser *parser)
{
    TalendValue value;
    if (++parser->depth > DEEPEST) {
        value = fail(parser, "so deep an expression");
    } else if (take(parser, "!")) {
        value = TALEND_SQL(parser->pool, TALEND_BOOLEAN, "NOT $0",
                           need_truth(parser, parse_unary(parser)));
        value.rank = TALEND_AND;
    } else if (take(parser, "-")) {
        TalendValue operand = parse_unary(parser);
        value = is_primitive_number(operand)
                    ? TALEND_SQL(parser->pool, operand.type, "-$0", operand)
                    : fail(parser, "this use of -");
        value.rank = TALEND_PRODUCT;
    } else {
        value = parse_primary(parser);
        while (take(parser, ".")) {
            const char *method = rt_pool_printf(parser->pool, ".%s", take_name(parser));
            expect(parser, "(");
            value = parse_call(parser, method, &value);
        }
    }
    parser->depth--;
    return value;
}

/* Whether the divisor is written out, and has no factors but 2 and 5. */
static bool divides_evenly(TalendValue divisor)
{
    char *end;
    guint64 number = g_ascii_strtoull(divisor.sql, &end, 10);
    if (number == 0 || (*end && (*end != '.' || end[1 + strspn(end + 1, "0")])))
        return false;
    while (number % 2 == 0 || number % 5 == 0)
        number /= number % 2 == 0 ? 2 : 5;
    return number == 1;
}

static TalendValue calculate(RtPool *pool, TalendValue left, const char *mark, TalendValue right)
{
    if (*mark == '+' && (left.type == TALEND_STRING || right.type == TALEND_STRING))
        return talend_concatenate(pool, left, right);
    if (!is_primitive_number(left) || !is_primitive_number(right))
        return talend_atom(TALEND_OTHER, "");
    bool is_whole = left.type == TALEND_INTEGER && right.type == TALEND_INTEGER;
    TalendType type = is_whole ? TALEND_INTEGER : TALEND_REAL;
    if (*mark == '%' && !is_whole)
        return TALEND_SQL(pool, type, "mod($0, $1)", left, right);
    if (*mark != '/')
        return talend_infix(pool, type, left, mark,
                            strchr("+-", *mark) ? TALEND_SUM : TALEND_PRODUCT, right);
    /* SQL's / keeps the remainder or not, as the other columns of the expression decide. */
    if (is_whole)
        return TALEND_SQL(pool, type, "CAST($0 / $1 AS INTEGER)", left, right);
    TalendValue quotient = TALEND_SQL(pool, type, "$0 * 1.0 / $1", left, right);
    quotient.rank = TALEND_PRODUCT;
    quotient.is_quotient |= !divides_evenly(right);
    return quotient;
}

static TalendValue compare(Parser *parser, TalendValue left, const char *mark, TalendValue right)
{
    bool are_objects = left.type == right.type && strchr("smd", (char)left.type);
    if (are_objects)
        return fail(parser, rt_pool_printf(parser->pool, "%s between objects, which is not %s",
                                           mark, "a comparison of their values,"));
    return talend_compare(parser->pool, left,
                          *mark == '='   ? "="
                          : *mark == '!' ? "<>"
                                         : mark,
                          right);
}

/* From the loosest to the tightest. */
static const char *const operators[][5] = {
    {"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"},
};

static const char *take_operator(Parser *parser, size_t level)
{
    const char *const *mark = operators[level];
    while (*mark && !take(parser, *mark))
        mark++;
    return *mark;
}

static TalendValue parse_binary(Parser *parser, size_t level)
{
    if (level == G_N_ELEMENTS(operators))
        return parse_unary(parser);
    RtPool *pool = parser->pool;
    TalendValue left = parse_binary(parser, level + 1);
    for (const char *mark; (mark = take_operator(parser, level));) {
        bool is_or = *mark == '|', is_logical = is_or || *mark == '&';
        TalendValue outer = parser->guard;
        if (is_logical)
            parser->guard = talend_and(pool, outer, is_or ? talend_not(pool, left) : left);
        TalendValue right = parse_binary(parser, level + 1);
        parser->guard = outer;
        if (is_logical)
            left = (is_or ? talend_or : talend_and)(pool, need_truth(parser, left),
                                                    need_truth(parser, right));
        else if (strchr("=!<>", *mark))
            left = compare(parser, left, mark, right);
        else
            left = calculate(pool, left, mark, right);
        if (talend_is_number(left.type) &&
            (left.is_nullable || (strchr("/%", *mark) && !g_ascii_isdigit(*right.sql))))
            talend_remark_on_failures(parser->mapping);
        if (left.type == TALEND_REAL)
            talend_remark_on_reals(parser->mapping);
        left = unless_other(parser, left, "this use of", mark);
    }
    return left;
}

static TalendValue parse_branch(Parser *parser, TalendValue condition)
{
    TalendValue outer = parser->guard;
    parser->guard = talend_and(parser->pool, outer, condition);
    TalendValue value = ++parser->depth > DEEPEST ? fail(parser, "so deep an expression")
                                                  : parse_expression(parser);
    parser->depth--;
    parser->guard = outer;
    return value;
}

static TalendValue parse_expression(Parser *parser)
{
    TalendValue condition = parse_binary(parser, 0);
    if (!take(parser, "?"))
        return condition;
    TalendValue yes = parse_branch(parser, need_truth(parser, condition));
    expect(parser, ":");
    TalendValue no = parse_branch(parser, talend_not(parser->pool, condition));

    TalendType type = yes.type == TALEND_NULL ? no.type : yes.type;
    if (no.type != type && no.type != TALEND_NULL)
        type = is_primitive_number(yes) && is_primitive_number(no) ? TALEND_REAL : TALEND_OTHER;
    if (!strchr("scirmdb0", (char)type))
        return fail(parser, "?: between these types");
    TalendValue value = talend_is_constant(condition, true) ? yes : no;
    if (!talend_is_constant(condition, true) && !talend_is_constant(condition, false)) {
        value = TALEND_SQL(parser->pool, type, "iif($0, $1, $2)", condition, yes, no);
        value.is_nullable = yes.is_nullable || no.is_nullable;
    } else if (value.type != type) {
        value = TALEND_SQL(parser->pool, type, "$0", value);
    }
    return value;
}

TalendValue talend_java(TalendMapping *mapping, TalendInput *input, GHashTable *scope,
                        const char *text, const char **fault)
{
    Parser parser = {mapping, mapping->pool, input, scope, text, .guard = talend_truth(true)};
    TalendValue value =
        strlen(text) > LONGEST ? fail(&parser, "so long an expression") : parse_expression(&parser);
    if (*skip_blanks(&parser) || strchr("?<h", (char)value.type))
        fail(&parser, "this form of Java");
    *fault = parser.fault;
    return parser.fault ? talend_atom(TALEND_OTHER, "") : value;
}
