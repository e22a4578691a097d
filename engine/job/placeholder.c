#include "job/placeholder.h"

#include "base/error.h"

enum { LONGEST_TIME_FORMAT = 80 };

typedef enum { NEVER, MAYBE, ALWAYS } Argument;

static const struct {
    const char *name;
    RtPieceKind kind;
    Argument argument;
    RtTotalFunction function;
} functions[] = {
    {"count", RT_PIECE_TOTAL, MAYBE, RT_COUNT_DISTINCT},
    {"sum", RT_PIECE_TOTAL, ALWAYS, RT_SUM},
    {"min", RT_PIECE_TOTAL, ALWAYS, RT_MIN},
    {"max", RT_PIECE_TOTAL, ALWAYS, RT_MAX},
    {.name = "position", .kind = RT_PIECE_POSITION},
    {.name = "now", .kind = RT_PIECE_NOW, .argument = MAYBE},
    {.name = "id", .kind = RT_PIECE_ID},
    {.name = "sequence", .kind = RT_PIECE_SEQUENCE},
    {.name = "input", .kind = RT_PIECE_INPUT},
    {.name = "line", .kind = RT_PIECE_LINE},
    {.name = "lines", .kind = RT_PIECE_LINES},
    {.name = "blocks", .kind = RT_PIECE_BLOCKS},
};

const char *rt_total_function_name(RtTotalFunction function)
{
    if (function == RT_AVERAGE)
        return "avg";
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (functions[i].kind == RT_PIECE_TOTAL && functions[i].function == function)
            return functions[i].name;
    return "count";
}

static bool refuse(GError **error, const char *text, size_t size, const char *fault)
{
    g_autofree char *quoted = rt_quoted(text, size);
    rt_fail(error, RT_ERROR_JOB, "%s %s", quoted, fault);
    return false;
}

/* strftime() would pass an unknown code through in silence. */
static bool is_time_format(const char *format)
{
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 1, '%')) {
        at += at[1] && strchr("_-0^", at[1]) ? 2 : 1;
        if (!*at || !strchr("%aAbBcCdDeFgGhHIjklmMpPrRsSTuUVwWxXyYzZ", *at))
            return false;
    }
    return true;
}

/* Returns what is wrong with the call, or NULL. */
static const char *parse_call(RtPool *pool, size_t function, char *argument, RtToken *token)
{
    *token = (RtToken){.kind = functions[function].kind, .function = functions[function].function};
    if (token->kind != RT_PIECE_NOW)
        g_strstrip(argument);
    if (!*argument) {
        token->function = RT_COUNT_ROWS;
        return functions[function].argument == ALWAYS
                   ? "names no column; put one between the parentheses"
                   : NULL;
    }
    token->text = rt_pool_copy(pool, argument);
    if (functions[function].argument == NEVER)
        return "takes no argument; leave the parentheses empty";
    if (token->kind == RT_PIECE_NOW && strlen(argument) > LONGEST_TIME_FORMAT)
        return "has too long a format; the limit is 80 bytes";
    if (token->kind == RT_PIECE_NOW && !is_time_format(argument))
        return "has an unknown % code; use those of strftime, as in {now(%Y-%m-%d)}";
    return NULL;
}

/* Whatever is not a known function is a column, since a header may well say "Price (EUR)". */
static const char *parse_placeholder(RtPool *pool, char *inside, RtToken *token)
{
    size_t size = strlen(g_strstrip(inside));
    if (size == 0)
        return "names nothing; put a column's name in it, or write {{}} for the braces";
    if (*inside == '$') {
        *token = (RtToken){RT_PIECE_TEXT, rt_pool_copy(pool, inside + 1), .is_param = true};
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions) && inside[size - 1] == ')'; i++) {
        size_t length = strlen(functions[i].name);
        if (strncmp(inside, functions[i].name, length) == 0 && inside[length] == '(' &&
            (!rt_piece_counts_lines(functions[i].kind) || size == length + strlen("()"))) {
            inside[size - 1] = '\0';
            return parse_call(pool, i, inside + length + 1, token);
        }
    }
    if (g_str_has_suffix(inside, "()"))
        return "is not a function; use count, sum, min, max, position, now, id, sequence or input";
    *token = (RtToken){.kind = RT_PIECE_COLUMN, .text = rt_pool_copy(pool, inside)};
    return NULL;
}

static bool parse_braces(RtPool *pool, const char **at, RtToken *token, GError **error)
{
    const char *start = *at;
    size_t size = strcspn(start + 1, "{}");
    if (start[size + 1] != '}')
        return refuse(error, start, size + 1, "has no closing }; add it, or write {{ for a brace");
    g_autofree char *inside = g_strndup(start + 1, size);
    const char *fault = parse_placeholder(pool, inside, token);
    *at += size + 2;
    return !fault || refuse(error, start, size + 2, fault);
}

static bool parse_code(const char **at, RtToken *token, GError **error)
{
    switch ((*at)[1]) {
    case '%':
        token->kind = RT_PIECE_CELL_NUMBER;
        break;
    case '@':
        token->kind = RT_PIECE_CELL_NAME;
        break;
    case 'f':
        token->kind = RT_PIECE_INPUT_STEM;
        break;
    default:
        return refuse(error, *at, strlen(*at), "starts with an unknown code; use %f, %% or %@");
    }
    *at += 2;
    return true;
}

static bool is_doubled_brace(const char *at)
{
    return (at[0] == '{' || at[0] == '}') && at[1] == at[0];
}

static const char *parse_literal(RtPool *pool, const char **at, const char *stops)
{
    g_autoptr(GString) literal = g_string_new("");
    for (;;) {
        size_t size = strcspn(*at, stops);
        g_string_append_len(literal, *at, (gssize)size);
        *at += size;
        if (!is_doubled_brace(*at))
            return rt_pool_copy(pool, literal->str);
        g_string_append_c(literal, **at);
        *at += 2;
    }
}

GArray *rt_tokens_parse(RtPool *pool, const char *text, bool is_pattern, GError **error)
{
    const char *stops = is_pattern ? "{}%" : "{}";
    GArray *tokens = rt_pool_array(pool, sizeof(RtToken));
    for (const char *at = text; *at;) {
        RtToken token = {.kind = RT_PIECE_TEXT};
        bool parsed = true;
        if (!strchr(stops, *at) || is_doubled_brace(at))
            token.text = parse_literal(pool, &at, stops);
        else if (*at == '{')
            parsed = parse_braces(pool, &at, &token, error);
        else if (*at == '%')
            parsed = parse_code(&at, &token, error);
        else
            parsed = refuse(error, text, strlen(text), "has a } with no {; write }} for a brace");
        if (!parsed)
            return NULL;
        g_array_append_val(tokens, token);
    }
    return tokens;
}
