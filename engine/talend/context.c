#include "talend/context.h"

/* These leave little doubt. A variable can do without its default, so less will do for one. */
#define PASSWORD_NAME "passw|pwd|passphrase|secret|api_?key|kennwort"
#define PASSWORD_TEXT "(passw\\w*|pwd|secret|token)\\s*=\\s*\\S|://[^/]*:[^/]*@|^enc:"
#define SECRET_NAME                                                                                \
    PASSWORD_NAME "|pass|psw|(^|_)(pw|pin)($|_)|token|credential|(private|access|account)_?key|"   \
                  "mdp|clave|contrase|senha|wachtwoord"
/* As in a URL, a connection string, or a value that the Studio has encrypted. */
#define SECRET_VALUE "(pass\\w*|pwd|secret|token)\\s*[=:]|://[^/]*:.*@|\\w/[^/]+@|^\"?enc:"

/* A shorter text is the same as a password by chance. */
enum { SHORTEST_PASSWORD = 4 };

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

/* What the components take as passwords: the values, and the names of the variables in them. The
 * mapping gets the values too. */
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
            g_hash_table_add(mapping->passwords, (char *)value);
            g_autoptr(GMatchInfo) match = NULL;
            for (g_regex_match(variable, value, 0, &match); g_match_info_matches(match);
                 g_match_info_next(match, NULL))
                g_hash_table_add(passwords,
                                 rt_pool_keep(mapping->pool, g_match_info_fetch(match, 1), g_free));
        }
    }
    return passwords;
}

static bool is_known_password(const TalendMapping *mapping, const char *text)
{
    static const char *const common[] = {"null", "true", "false", NULL};
    return strlen(text) >= SHORTEST_PASSWORD && !g_strv_contains(common, text) &&
           g_hash_table_contains(mapping->passwords, text);
}

bool talend_is_password(const TalendMapping *mapping, const char *text)
{
    return is_known_password(mapping, text) ||
           (strpbrk(text, "=:") && matches(PASSWORD_TEXT, text));
}

bool talend_is_written_password(const char *name, const char *fixed)
{
    return fixed && *fixed && !strchr(fixed, *TALEND_END) && matches(PASSWORD_NAME, name);
}

static const char *value_of(TalendMapping *mapping, const xmlNode *variable)
{
    return unquote(mapping->pool, talend_attribute(variable, "value"));
}

/* `used` is what the components take as passwords. */
static bool is_secret(TalendMapping *mapping, const xmlNode *variable, GHashTable *used)
{
    const char *name = talend_attribute(variable, "name"), *value = value_of(mapping, variable);
    return rt_says(variable, "type", "id_Password") || matches(SECRET_NAME, name) ||
           matches(SECRET_VALUE, value) || g_hash_table_contains(used, name) ||
           g_hash_table_contains(used, value);
}

void talend_read_context(TalendMapping *mapping)
{
    const xmlNode *job = mapping->item->job.element;
    const xmlNode *chosen = NULL;
    unsigned count = 0;
    mapping->passwords = rt_pool_table(mapping->pool);
    GHashTable *used = find_passwords(mapping);
    TALEND_FOR (context, job, "context") {
        TALEND_FOR (element, context, "contextParameter")
            if (is_secret(mapping, element, used))
                g_hash_table_add(mapping->passwords, (char *)value_of(mapping, element));
        if (count++ == 0 || rt_says(context, "name", talend_attribute(job, "defaultContext")))
            chosen = context;
    }
    if (count > 1)
        talend_remark(
            mapping,
            "The parameters have the values of the context %s, which is the job's default.",
            talend_attribute(chosen, "name"));

    TALEND_FOR (element, chosen, "contextParameter") {
        TalendVariable *variable = rt_pool_make(mapping->pool, TalendVariable);
        *variable = (TalendVariable){talend_identifier(mapping, talend_attribute(element, "name")),
                                     value_of(mapping, element),
                                     talend_type(talend_attribute(element, "type"))};
        if (is_secret(mapping, element, used) || is_known_password(mapping, variable->value))
            variable->value = NULL;
        else if (talend_is_number(variable->type) && g_str_equal(variable->value, "null"))
            variable->value = "";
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
    if (talend_is_number(value.type)) {
        value = TALEND_SQL(pool, value.type, "decimal_add($0, 0)", value);
        value.is_nullable = g_strcmp0(variable->value, "") == 0;
    } else if (!talend_is_text(value.type)) {
        value.type = TALEND_OTHER;
    }
    value.fixed = rt_pool_printf(pool, TALEND_PARAM "%s" TALEND_END, variable->name);
    return value;
}
