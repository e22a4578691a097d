#include "talend/value.h"

/* More than a job's expression can have. An operand that a formula repeats would otherwise double
 * at each level. */
enum { LONGEST_SQL = 64 * 1024 };

TalendType talend_type(const char *id)
{
    static const struct {
        const char *id;
        TalendType type;
    } types[] = {
        {"id_String", TALEND_STRING},   {"id_Character", TALEND_CHAR},
        {"id_Byte", TALEND_INTEGER},    {"id_Short", TALEND_INTEGER},
        {"id_Integer", TALEND_INTEGER}, {"id_Long", TALEND_INTEGER},
        {"id_Float", TALEND_REAL},      {"id_Double", TALEND_REAL},
        {"id_BigDecimal", TALEND_BIG},  {"id_Date", TALEND_DATE},
        {"id_Boolean", TALEND_BOOLEAN}, {"id_Document", TALEND_DOCUMENT},
        {"id_Dynamic", TALEND_DYNAMIC}, {"id_Password", TALEND_STRING},
        {"id_File", TALEND_STRING},     {"id_Directory", TALEND_STRING},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(id, types[i].id))
            return types[i].type;
    return TALEND_OTHER;
}

bool talend_is_number(TalendType type)
{
    return type == TALEND_INTEGER || type == TALEND_REAL || type == TALEND_BIG;
}

bool talend_is_text(TalendType type)
{
    return type == TALEND_STRING || type == TALEND_CHAR;
}

bool talend_is_literal(TalendValue value)
{
    return value.fixed && !strchr(value.fixed, *TALEND_END);
}

bool talend_has_control(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' && !strchr("\t\n\r", *text))
            return true;
    return false;
}

TalendValue talend_atom(TalendType type, const char *sql)
{
    return (TalendValue){type, sql, TALEND_ATOM, .is_nullable = type == TALEND_NULL};
}

/* A job can hold no control character, and takes {$ for a parameter. */
TalendValue talend_string(RtPool *pool, const char *text)
{
    TalendValue value = {TALEND_STRING, .rank = TALEND_ATOM, .fixed = text};
    g_autoptr(GString) sql = g_string_new("'");
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || (at[0] == '{' && at[1] == '$')) {
            g_string_append_printf(sql, "' || char(%d) || '", *at);
            value.rank = TALEND_CONCATENATION;
        } else {
            g_string_append_len(sql, (char[]){*at, *at}, *at == '\'' ? 2 : 1);
        }
    }
    value.sql = rt_pool_copy(pool, g_string_append_c(sql, '\'')->str);
    return value;
}

TalendValue talend_truth(bool is_true)
{
    TalendValue value = talend_atom(TALEND_BOOLEAN, is_true ? "1" : "0");
    value.fixed = is_true ? "true" : "false";
    return value;
}

static void append_operand(GString *sql, TalendValue *result, TalendValue operand, TalendRank least)
{
    if (operand.type == TALEND_OTHER || sql->len + strlen(operand.sql) > LONGEST_SQL)
        result->type = TALEND_OTHER;
    else
        g_string_append_printf(sql, operand.rank < least ? "(%s)" : "%s", operand.sql);
    result->is_nullable |= operand.is_nullable;
    result->is_quotient |= operand.is_quotient && result->type == TALEND_REAL;
}

static bool is_one_call(const char *form)
{
    const char *at = form + strspn(form, "abcdefghijklmnopqrstuvwxyz_CAST");
    if (*at != '(')
        return false;
    for (int depth = 1; depth > 0 && *++at;)
        depth += (*at == '(') - (*at == ')');
    return *at && !at[1];
}

TalendValue talend_formula(RtPool *pool, TalendType type, const char *form,
                           const TalendValue *operands)
{
    TalendValue result = {type, .rank = is_one_call(form) ? TALEND_ATOM : TALEND_LOOSE};
    if (g_str_equal(form, "$0"))
        result.rank = operands->rank;
    g_autoptr(GString) sql = g_string_new("");
    for (const char *at = form; *at; at++) {
        if (*at != '$') {
            g_string_append_c(sql, *at);
            continue;
        }
        bool stands_alone =
            (at == form || g_str_has_suffix(sql->str, "(") || g_str_has_suffix(sql->str, ", ")) &&
            strchr(",)", at[2]);
        at++;
        append_operand(sql, &result, operands[*at - '0'],
                       stands_alone ? TALEND_LOOSE : TALEND_ATOM);
    }
    result.sql = rt_pool_copy(pool, sql->str);
    return result;
}

TalendValue talend_infix(RtPool *pool, TalendType type, TalendValue left, const char *word,
                         TalendRank rank, TalendValue right)
{
    TalendValue result = {type, .rank = rank};
    g_autoptr(GString) sql = g_string_new("");
    append_operand(sql, &result, left, rank == TALEND_COMPARISON ? TALEND_SUM : rank);
    g_string_append_printf(sql, " %s ", word);
    append_operand(sql, &result, right, rank + 1);
    result.sql = rt_pool_copy(pool, sql->str);
    return result;
}

bool talend_is_constant(TalendValue condition, bool truth)
{
    return condition.type == TALEND_BOOLEAN &&
           g_strcmp0(condition.fixed, talend_truth(truth).fixed) == 0;
}

TalendValue talend_and(RtPool *pool, TalendValue left, TalendValue right)
{
    if (talend_is_constant(left, false) || talend_is_constant(right, true))
        return left;
    if (talend_is_constant(left, true))
        return right;
    return talend_infix(pool, TALEND_BOOLEAN, left, "AND", TALEND_AND, right);
}

TalendValue talend_or(RtPool *pool, TalendValue left, TalendValue right)
{
    if (talend_is_constant(left, true) || talend_is_constant(right, false))
        return left;
    if (talend_is_constant(left, false))
        return right;
    return talend_infix(pool, TALEND_BOOLEAN, left, "OR", TALEND_OR, right);
}

TalendValue talend_not(RtPool *pool, TalendValue condition)
{
    if (talend_is_constant(condition, true) || talend_is_constant(condition, false))
        return talend_truth(talend_is_constant(condition, false));
    TalendValue opposite = TALEND_SQL(
        pool, TALEND_BOOLEAN, condition.is_nullable ? "$0 IS NOT TRUE" : "NOT $0", condition);
    opposite.is_nullable = false;
    opposite.rank = TALEND_AND;
    return opposite;
}

TalendValue talend_coalesce(RtPool *pool, TalendValue value, TalendValue fallback)
{
    TalendValue result = TALEND_SQL(pool, value.type, "coalesce($0, $1)", value, fallback);
    result.is_nullable = value.is_nullable && fallback.is_nullable;
    return result;
}

TalendValue talend_text(RtPool *pool, TalendValue value)
{
    if (talend_is_text(value.type) || value.type == TALEND_NULL) {
        value.type = TALEND_STRING;
        return value;
    }
    if (value.type == TALEND_BOOLEAN)
        return TALEND_SQL(pool, TALEND_STRING,
                          value.is_nullable ? "iif($0, 'true', iif(NOT $0, 'false', NULL))"
                                            : "iif($0, 'true', 'false')",
                          value);
    if (!talend_is_number(value.type) || value.is_quotient)
        return talend_atom(TALEND_OTHER, "");
    if (value.type == TALEND_REAL) /* the fewest decimals, and at least one */
        value = TALEND_SQL(pool, TALEND_REAL, "$0 * 1.0", value);
    TalendValue text = talend_infix(pool, TALEND_STRING, value, "||", TALEND_CONCATENATION,
                                    talend_atom(TALEND_STRING, "''"));
    text.fixed = value.fixed;
    return text;
}

static TalendValue spell(RtPool *pool, TalendValue value)
{
    TalendValue text = value.type == TALEND_INTEGER ? value : talend_text(pool, value);
    if (!text.is_nullable)
        return text;
    TalendValue spelt = TALEND_SQL(pool, TALEND_STRING, "coalesce($0, 'null')", text);
    spelt.is_nullable = false;
    spelt.fixed = text.fixed;
    return spelt;
}

TalendValue talend_concatenate(RtPool *pool, TalendValue left, TalendValue right)
{
    left = spell(pool, left);
    right = spell(pool, right);
    if (left.type == TALEND_STRING && right.type == TALEND_STRING && g_str_equal(left.sql, "''"))
        return right;
    TalendValue both = talend_infix(pool, TALEND_STRING, left, "||", TALEND_CONCATENATION, right);
    if (left.fixed && right.fixed && both.type == TALEND_STRING)
        both.fixed = rt_pool_printf(pool, "%s%s", left.fixed, right.fixed);
    return both;
}
