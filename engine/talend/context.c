#include "talend/context.h"

#define SECRET_NAME "pass|pwd|psw|secret|token|credential|api_?key|private_?key|mdp|clave|kennwort"
/* As in a URL, a connection string, or a value that the Studio has encrypted. */
#define SECRET_VALUE "(pass\\w*|pwd|secret|token)\\s*[=:]|://[^/]*:.*@|\\w/[^/]+@|^\"?enc:"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* Older versions of the Studio keep a text's quotes. */
static const char *unquote(RtPool *pool, const char *value)
{
    size_t size = strlen(value);
    bool is_quoted = size >= 2 && value[0] == '"' && value[size - 1] == '"';
    return is_quoted ? rt_pool_slice(pool, value + 1, size - 2) : value;
}

/* What the components take as passwords: the values, and the names of the variables in them. */
static GHashTable *find_passwords(TalendMapping *mapping)
{
    GHashTable *passwords = rt_pool_table(mapping->pool);
    g_autoptr(GRegex) variable = g_regex_new("context\\s*\\.\\s*(\\w+)", 0, 0, NULL);
    TALEND_FOR (node, mapping->item->job.element, "node") {
        TALEND_FOR (option, node, "elementParameter") {
            const char *value = unquote(mapping->pool, talend_attribute(option, "value"));
            if (!*value || !(rt_says(option, "field", "PASSWORD") ||
                             (rt_says(option, "field", "TEXT") &&
                              strstr(talend_attribute(option, "name"), "PASS"))))
                continue;
            g_hash_table_add(passwords, (char *)value);
            g_autoptr(GMatchInfo) match = NULL;
            for (g_regex_match(variable, value, 0, &match); g_match_info_matches(match);
                 g_match_info_next(match, NULL))
                g_hash_table_add(passwords,
                                 rt_pool_keep(mapping->pool, g_match_info_fetch(match, 1), g_free));
        }
    }
    return passwords;
}

void talend_read_context(TalendMapping *mapping)
{
    const xmlNode *job = mapping->item->job.element;
    const xmlNode *chosen = NULL;
    unsigned count = 0;
    TALEND_FOR (context, job, "context") {
        if (count++ == 0 || rt_says(context, "name", talend_attribute(job, "defaultContext")))
            chosen = context;
    }
    if (count > 1)
        talend_remark(
            mapping,
            "The parameters have the values of the context %s, which is the job's default.",
            talend_attribute(chosen, "name"));

    GHashTable *passwords = find_passwords(mapping);
    TALEND_FOR (element, chosen, "contextParameter") {
        TalendVariable *variable = rt_pool_make(mapping->pool, TalendVariable);
        const char *name = talend_attribute(element, "name");
        const char *value = unquote(mapping->pool, talend_attribute(element, "value"));
        bool is_secret = rt_says(element, "type", "id_Password") || matches(SECRET_NAME, name) ||
                         matches(SECRET_VALUE, value) || g_hash_table_contains(passwords, name) ||
                         g_hash_table_contains(passwords, value);
        *variable = (TalendVariable){talend_identifier(mapping, name), is_secret ? NULL : value,
                                     talend_type(talend_attribute(element, "type"))};
        if (g_hash_table_contains(mapping->variables, variable->name))
            continue;
        g_hash_table_insert(mapping->variables, (char *)variable->name, variable);
        g_ptr_array_add(mapping->context, variable);
    }
}

TalendValue talend_variable(TalendMapping *mapping, const char *name)
{
    RtPool *pool = mapping->pool;
    const TalendVariable *variable =
        g_hash_table_lookup(mapping->variables, talend_identifier(mapping, name));
    if (!variable)
        return talend_atom(TALEND_OTHER, "");
    TalendValue value = talend_atom(variable->type, rt_pool_printf(pool, ":%s", variable->name));
    if (value.type == TALEND_BOOLEAN)
        return TALEND_SQL(pool, TALEND_BOOLEAN, "lower($0) IN ('true', '1')", value);
    if (talend_is_number(value.type))
        value = TALEND_SQL(pool, value.type, "decimal_add($0, 0)", value);
    else if (!talend_is_text(value.type))
        value.type = TALEND_OTHER;
    value.fixed = rt_pool_printf(pool, TALEND_PARAM "%s" TALEND_END, variable->name);
    return value;
}
