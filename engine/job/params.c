/* <param>, --param and {$NAME}. */
#include "job/loader.h"
#include "value/decimal.h"

#include <libxml/chvalid.h>

const char *rt_param(RtLoader *loader, unsigned line, const char *name)
{
    const char *value = g_hash_table_lookup(loader->job->params, name);
    if (!value)
        rt_load_fail(loader, line, "there is no parameter %s; declare it with <param name=%s/>",
                     rt_load_quote(loader, name), rt_load_quote(loader, name));
    if (rt_load_failed(loader) || !value)
        return "";
    loader->replaced_bytes += strlen(value);
    if (loader->replaced_bytes > RT_MOST_JOB_BYTES)
        rt_load_fail(loader, line, "parameters make the job too large; the limit is 4 MiB");
    return value;
}

/* In SQL a value must not become code: it is text within quotes, and a number outside them. */
static void append_to_sql(RtLoader *loader, unsigned line, GString *out, const char *name,
                          char quote)
{
    const char *value = rt_param(loader, line, name);
    if (quote) {
        for (const char *at = value; *at; at++)
            g_string_append_len(out, (char[]){*at, *at}, *at == quote ? 2 : 1);
    } else if (rt_decimal_is_plain(rt_cell_of(value))) {
        g_string_append_printf(out, " %s ", value);
    } else {
        rt_load_fail(loader, line, "{$%s} is not a number, and would become SQL; write :%s for it",
                     name, name);
    }
}

static const char *replace(RtLoader *loader, unsigned line, const char *text, bool is_sql)
{
    g_autoptr(GString) out = g_string_new("");
    char quote = 0;
    for (const char *at = text; *at; at++) {
        size_t size = at[0] == '{' && at[1] == '$' ? strcspn(at + 2, "{}") : 0;
        if (size > 0 && at[size + 2] == '}') {
            g_autofree char *name = g_strndup(at + 2, size);
            if (is_sql)
                append_to_sql(loader, line, out, name, quote);
            else
                g_string_append(out, rt_param(loader, line, name));
            at += size + 2;
            continue;
        }
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        g_string_append_c(out, *at);
    }
    return rt_pool_copy(loader->pool, out->str);
}

const char *rt_replace_params(RtLoader *loader, unsigned line, const char *text)
{
    return replace(loader, line, text, false);
}

/* Patterns, fields and templates are left to the placeholder parser, so that a value stays text. */
static void replace_below(RtLoader *loader, xmlNode *element)
{
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        const char *value = attribute->ns ? NULL : rt_peek(element, name);
        if (!value || !strstr(value, "{$") || g_str_equal(name, "pattern") ||
            (g_str_equal(name, "value") && rt_is_element(element, "field")))
            continue;
        bool is_sql =
            g_str_equal(name, "sql") || g_str_equal(name, "where") || g_str_equal(name, "when");
        xmlSetNsProp(element, NULL, attribute->name,
                     (const xmlChar *)replace(loader, rt_line(element), value, is_sql));
    }
    for (xmlNode *child = element->children; child; child = child->next)
        if (child->type == XML_ELEMENT_NODE && !rt_is_element(child, "template") &&
            !rt_is_element(child, "param"))
            replace_below(loader, child);
}

static bool is_xml_text(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!xmlIsCharQ(character))
            return false;
    }
    return true;
}

static GHashTable *read_settings(RtLoader *loader, const xmlNode *root, const char *const *settings)
{
    GPtrArray *known = rt_pool_list(loader->scratch);
    RT_FOR_CHILDREN (param, root, "param")
        if (rt_peek(param, "name"))
            g_ptr_array_add(known, (char *)rt_peek(param, "name"));

    GHashTable *values = rt_pool_table(loader->scratch);
    for (; settings && *settings; settings++) {
        size_t size = strcspn(*settings, "=");
        const char *name = rt_pool_slice(loader->scratch, *settings, size);
        const char *shown = rt_load_quote(loader, name);
        if (!(*settings)[size])
            rt_load_fail(loader, 0, "--param %s has no value; write NAME=VALUE", shown);
        else if (known->len == 0)
            rt_load_fail(loader, 0, "--param %s is unknown; this job has no <param>", shown);
        else if (!g_strv_contains((const char *const *)known->pdata, name))
            rt_load_fail(loader, 0, "--param %s is unknown; use %s", shown,
                         rt_load_choices(loader, known));
        else if (!is_xml_text(*settings + size + 1))
            rt_load_fail(loader, 0, "--param %s is not plain text; give it in UTF-8, with no %s",
                         shown, "control characters");
        else if (!g_hash_table_insert(values, (char *)name, (char *)*settings + size + 1))
            rt_load_fail(loader, 0, "--param %s is given twice; keep one", shown);
    }
    return values;
}

static void declare(RtLoader *loader, const xmlNode *param, GHashTable *given, GChecksum *digest)
{
    const char *name = rt_get_text(loader, param, "name", NULL);
    if (!name)
        return; /* the grammar will say so */
    const char *value = rt_pool_copy(loader->pool, g_hash_table_lookup(given, name));
    if (!value && rt_peek(param, "default"))
        value = rt_replace_params(loader, rt_line(param), rt_peek(param, "default"));
    if (!value) {
        rt_load_fail(loader, rt_line(param), "parameter %s is not set; add --param %s=VALUE",
                     rt_load_quote(loader, name), name);
        return;
    }
    if (!g_hash_table_insert(loader->job->params, (char *)name, (char *)value))
        rt_load_fail(loader, rt_line(param), "parameter %s is declared twice; keep one",
                     rt_load_quote(loader, name));
    g_checksum_update(digest, (const guchar *)value, (gssize)strlen(value) + 1);
}

void rt_load_params(RtLoader *loader, xmlNode *root, const char *const *settings)
{
    RtJob *job = loader->job;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, g_bytes_get_data(job->info.text, NULL),
                      (gssize)g_bytes_get_size(job->info.text));
    GHashTable *given = read_settings(loader, root, settings);
    job->params = rt_pool_table(loader->pool);
    RT_FOR_CHILDREN (param, root, "param")
        declare(loader, param, given, digest);
    job->info.digest = rt_pool_copy(loader->pool, g_checksum_get_string(digest));
    replace_below(loader, root);
}
