#include "job/path.h"

#include "base/error.h"

#include <libxml/tree.h>

#define SPACES " \t\r\n"
#define PATH_SHAPE "a path is names between slashes, such as /orders/order/@id"
#define TEST_SHAPE                                                                                 \
    "a step that is written can only fix attributes, as in phone[@type=\"home\" and @main=\"1\"]"
#define CHOICE_SHAPE "choose as in phone[@type=\"home\"], Bal[Tp/Cd=\"OPBD\"] or AdrLine[2]"

typedef struct {
    RtPool *pool;
    GHashTable *namespaces;
    const char *text;
    const char *at;
    GError **error;
    bool only_reads;
} Parser;

static bool refuse(const Parser *parser, const char *fault, const char *advice)
{
    g_autofree char *path = rt_quoted(parser->text, strlen(parser->text));
    rt_fail(parser->error, RT_ERROR_JOB, "path %s, position %ld: %s; %s", path,
            g_utf8_pointer_to_offset(parser->text, parser->at) + 1, fault, advice);
    return false;
}

static bool refuse_next(const Parser *parser, const char *advice)
{
    if (!*parser->at)
        return refuse(parser, "it ends too soon", advice);
    g_autofree char *next = rt_quoted(parser->at, g_utf8_next_char(parser->at) - parser->at);
    g_autofree char *fault = g_strdup_printf("%s cannot stand here", next);
    return refuse(parser, fault, advice);
}

/* Spaces may stand before and after any token. */
static bool take(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, SPACES);
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    parser->at += strspn(parser->at, SPACES);
    return true;
}

static bool refuse_name(const Parser *parser, const char *name, const char *fault,
                        const char *advice)
{
    g_autofree char *quoted = rt_quoted(name, strlen(name));
    g_autofree char *whole = g_strdup_printf("%s %s", quoted, fault);
    return refuse(parser, whole, advice);
}

static bool parse_name(Parser *parser, bool of_attribute, RtName *name)
{
    size_t size = strcspn(parser->at, SPACES "/[]@=()\"'|");
    const char *text = rt_pool_slice(parser->pool, parser->at, size);
    const char *colon = strchr(text, ':');
    *name = (RtName){.name = text, .local = colon ? colon + 1 : text};
    if (size == 0)
        return refuse_next(parser, PATH_SHAPE);
    if (parser->at[size] == '(')
        return refuse_name(parser, text, "is a function", "only text() may end a path");
    if (xmlValidateQName((const xmlChar *)text, 0) != 0)
        return refuse_name(parser, text, "is not an XML name", PATH_SHAPE);

    g_autofree char *prefix = g_strndup(text, colon ? colon - text : 0);
    if (g_str_equal(prefix, "xmlns") || (of_attribute && g_str_equal(text, "xmlns")))
        return refuse_name(parser, text, "declares a namespace", "use <namespace> for that");
    if (g_str_equal(prefix, "xml"))
        name->uri = (const char *)XML_XML_NAMESPACE;
    else if (colon || !of_attribute)
        name->uri = g_hash_table_lookup(parser->namespaces, prefix);
    if (colon && !name->uri)
        return refuse_name(parser, prefix, "is not a declared prefix",
                           "add <namespace prefix=\"…\" uri=\"…\"/>");
    if (name->uri && g_str_has_suffix(name->uri, "*") && !parser->only_reads)
        return refuse_name(parser, text,
                           "is in a namespace that ends in *, which cannot be written",
                           "name one version, or write the output with a template");
    parser->at += size;
    return true;
}

static bool refuse_test(const Parser *parser)
{
    return refuse_next(parser, parser->only_reads ? CHOICE_SHAPE : TEST_SHAPE);
}

static bool parse_value(Parser *parser, const char **value)
{
    if (!take(parser, "=") || (*parser->at != '"' && *parser->at != '\''))
        return refuse_test(parser);
    const char *end = strchr(parser->at + 1, *parser->at);
    if (!end)
        return refuse(parser, "this quote never closes",
                      parser->only_reads ? CHOICE_SHAPE : TEST_SHAPE);
    *value = rt_pool_slice(parser->pool, parser->at + 1, end - parser->at - 1);
    parser->at = end + 1;
    return true;
}

static bool parse_fixed_attribute(Parser *parser, RtStep *step, GHashTable *seen)
{
    RtFixedAttribute fixed = {0};
    if (!parse_name(parser, true, &fixed.name))
        return false;
    if (!g_hash_table_add(seen, rt_name_key(&fixed.name)))
        return refuse_name(parser, fixed.name.name, "is fixed twice", "remove one");
    if (!parse_value(parser, &fixed.value))
        return false;
    g_array_append_val(step->fixed, fixed);
    return true;
}

static RtPath *new_path(RtPool *pool)
{
    RtPath *path = rt_pool_make(pool, RtPath);
    path->steps = rt_pool_array(pool, sizeof(RtStep));
    return path;
}

static bool begin_step(Parser *parser, const RtPath *path, RtStep *step)
{
    *step = (RtStep){.fixed = rt_pool_array(parser->pool, sizeof(RtFixedAttribute))};
    if (path->steps->len == RT_MOST_STEPS)
        return refuse(parser, "it is too deep", "the limit is 128 steps");
    return parse_name(parser, false, &step->name);
}

static bool parse_test(Parser *parser, RtStep *step)
{
    RtPath *path = new_path(parser->pool);
    do {
        RtStep below;
        if (take(parser, "@") ? !parse_name(parser, true, &path->attribute)
                              : !begin_step(parser, path, &below))
            return false;
        if (!path->attribute.name)
            g_array_append_val(path->steps, below);
    } while (!path->attribute.name && take(parser, "/"));
    RtStepTest test = {.path = path};
    if (!parse_value(parser, &test.value))
        return false;
    if (!step->tests)
        step->tests = rt_pool_array(parser->pool, sizeof test);
    g_array_append_val(step->tests, test);
    return true;
}

static bool parse_place(Parser *parser, RtStep *step)
{
    char *end = NULL;
    guint64 place = g_ascii_strtoull(parser->at, &end, 10);
    if (place == 0 || place > G_MAXUINT32 || step->tests)
        return refuse(parser, "this place cannot be chosen",
                      "count from 1, in a step with no test of what is below it");
    step->place = place;
    parser->at = end;
    return true;
}

static bool parse_conditions(Parser *parser, RtStep *step, GHashTable *seen)
{
    if (parser->only_reads && g_ascii_isdigit(*parser->at))
        return parse_place(parser, step);
    do {
        if (take(parser, "@")
                ? !parse_fixed_attribute(parser, step, seen)
                : !(parser->only_reads ? parse_test(parser, step) : refuse_test(parser)))
            return false;
    } while (take(parser, "and"));
    return true;
}

static bool parse_step(Parser *parser, RtPath *path)
{
    RtStep step;
    if (!begin_step(parser, path, &step))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (step.place == 0 && take(parser, "[")) {
        if (!parse_conditions(parser, &step, seen))
            return false;
        if (!take(parser, "]"))
            return refuse_test(parser);
    }
    g_array_append_val(path->steps, step);
    return true;
}

static bool parse_steps(Parser *parser, RtPath *path)
{
    if (take(parser, "/") && !*parser->at)
        return true;
    if (!parse_step(parser, path))
        return false;
    while (take(parser, "/")) {
        if (take(parser, "text()"))
            return true;
        if (take(parser, "@"))
            return parse_name(parser, true, &path->attribute);
        if (!parse_step(parser, path))
            return false;
    }
    return true;
}

static RtPath *parse(Parser parser)
{
    RtPath *path = new_path(parser.pool);
    if (!parse_steps(&parser, path))
        return NULL;
    parser.at += strspn(parser.at, SPACES);
    return !*parser.at || refuse_next(&parser, PATH_SHAPE) ? path : NULL;
}

RtPath *rt_path_parse(RtPool *pool, const char *text, GHashTable *namespaces, GError **error)
{
    return parse((Parser){pool, namespaces, text, text, error, false});
}

RtPath *rt_path_parse_to_read(RtPool *pool, const char *text, GHashTable *namespaces,
                              GError **error)
{
    return parse((Parser){pool, namespaces, text, text, error, true});
}

bool rt_namespace_fits(const char *wanted, const char *uri)
{
    if (wanted && uri && g_str_has_suffix(wanted, "*"))
        return strncmp(wanted, uri, strlen(wanted) - 1) == 0;
    return g_strcmp0(wanted, uri) == 0;
}

char *rt_name_key(const RtName *name)
{
    return g_strconcat(name->local, " ", name->uri, NULL);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *key_of_test(const RtStepTest *test)
{
    GString *key = g_string_new(NULL);
    for (guint i = 0; i < test->path->steps->len; i++) {
        g_autofree char *name = rt_name_key(&g_array_index(test->path->steps, RtStep, i).name);
        g_string_append_printf(key, "%s\3", name);
    }
    g_autofree char *attribute =
        test->path->attribute.name ? rt_name_key(&test->path->attribute) : NULL;
    g_string_append_printf(key, "%s\1%s", attribute ? attribute : "", test->value);
    return g_string_free(key, FALSE);
}

/* Control characters part the pieces, since XML cannot hold them. */
char *rt_step_key(const RtStep *step)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (guint i = 0; i < step->fixed->len; i++) {
        const RtFixedAttribute *fixed = &g_array_index(step->fixed, RtFixedAttribute, i);
        g_autofree char *name = rt_name_key(&fixed->name);
        g_ptr_array_add(parts, g_strconcat(name, "\1", fixed->value, NULL));
    }
    for (guint i = 0; step->tests && i < step->tests->len; i++)
        g_ptr_array_add(parts, key_of_test(&g_array_index(step->tests, RtStepTest, i)));
    if (step->place > 0)
        g_ptr_array_add(parts, g_strdup_printf("%zu", step->place));
    g_ptr_array_sort(parts, compare_strings);
    g_ptr_array_add(parts, rt_name_key(&step->name));
    return g_strjoinv("\2", (char **)parts->pdata);
}

size_t rt_path_shared_steps(const RtPath *a, const RtPath *b)
{
    size_t shared = 0;
    for (; shared < MIN(a->steps->len, b->steps->len); shared++) {
        g_autofree char *one = rt_step_key(&g_array_index(a->steps, RtStep, shared));
        g_autofree char *other = rt_step_key(&g_array_index(b->steps, RtStep, shared));
        if (!g_str_equal(one, other))
            break;
    }
    return shared;
}

static void append_value(GString *out, const char *value)
{
    char quote = strchr(value, '"') ? '\'' : '"';
    g_string_append_printf(out, "=%c%s%c", quote, value, quote);
}

void rt_step_test_append(GString *out, const RtStepTest *test)
{
    for (guint i = 0; i < test->path->steps->len; i++)
        g_string_append_printf(out, "%s%s", i > 0 ? "/" : "",
                               g_array_index(test->path->steps, RtStep, i).name.name);
    if (test->path->attribute.name)
        g_string_append_printf(out, "/@%s", test->path->attribute.name);
    append_value(out, test->value);
}

void rt_step_append(GString *out, const RtStep *step)
{
    g_string_append(out, step->name.name);
    for (guint i = 0; i < step->fixed->len; i++) {
        const RtFixedAttribute *fixed = &g_array_index(step->fixed, RtFixedAttribute, i);
        g_string_append_printf(out, "%s@%s", i == 0 ? "[" : " and ", fixed->name.name);
        append_value(out, fixed->value);
    }
    if (step->fixed->len > 0)
        g_string_append_c(out, ']');
    for (guint i = 0; step->tests && i < step->tests->len; i++) {
        rt_step_test_append(g_string_append_c(out, '['),
                            &g_array_index(step->tests, RtStepTest, i));
        g_string_append_c(out, ']');
    }
    if (step->place > 0)
        g_string_append_printf(out, "[%zu]", step->place);
}
