#include "talend/print.h"

#include "talend/calls.h"
#include "talend/options.h"

#include <sqlite3.h>

#define TRIAL_NAME "job"

/* Moves `sql` past the next column that it names, and returns that; NULL at its end. */
static TalendColumn *next_column(TalendMapping *mapping, const char **sql, GString *before)
{
    size_t size = strcspn(*sql, TALEND_COLUMN);
    if (before)
        g_string_append_len(before, *sql, (gssize)size);
    if (!(*sql)[size])
        return NULL;
    char *end;
    guint64 index = g_ascii_strtoull(*sql + size + 1, &end, 10);
    *sql = end + 1;
    return mapping->columns->pdata[index];
}

static void mark_used(TalendMapping *mapping, const char *sql)
{
    for (TalendColumn *column; (column = next_column(mapping, &sql, NULL));)
        column->is_used = true;
}

static void append_name(GString *sql, const char *name)
{
    bool is_plain = !g_ascii_isdigit(*name) && !sqlite3_keyword_check(name, (int)strlen(name)) &&
                    g_ascii_strcasecmp(name, "true") != 0 && g_ascii_strcasecmp(name, "false") != 0;
    g_string_append_printf(sql, is_plain ? "%s" : "[%s]", name);
}

static const char *with_names(TalendMapping *mapping, const TalendInput *input, const char *sql)
{
    g_autoptr(GString) named = g_string_new("");
    for (TalendColumn *column; (column = next_column(mapping, &sql, named));) {
        if (column->input != input) {
            append_name(named, column->input->name);
            g_string_append_c(named, '.');
        }
        append_name(named, talend_name(mapping, column));
    }
    return rt_pool_copy(mapping->pool, named->str);
}

/* A job cannot stop reading, but it can refuse to send more than Talend would have. */
static void keep_limit(TalendMapping *mapping, const TalendInput *input)
{
    if (mapping->inputs->len > 1 || !talend_is_constant(input->where, true) ||
        rt_peek(mapping->output, "max-rows") || input->limit[strspn(input->limit, "0123456789")]) {
        talend_unsettled(mapping, input->source,
                         "LIMIT has no counterpart; see whether all rows may be read");
        return;
    }
    xmlNode *check = talend_add_element(mapping->output, "check");
    if (check != mapping->output->children)
        xmlAddPrevSibling(mapping->output->children, check);
    talend_set(check, "sql", rt_pool_printf(mapping->pool, "count(*) <= %s", input->limit));
    xmlNodeAddContent(
        check, BAD_CAST rt_pool_printf(mapping->pool, "there are more than %s rows", input->limit));
    talend_remark(
        mapping,
        "%s read only the first %s rows. Here more are an error, unless the <check> is taken out.",
        input->source->name, input->limit);
}

static void finish_main_input(TalendMapping *mapping, TalendInput *input)
{
    talend_set(input->element, "on-error", input->rejects_rows ? "reject" : NULL);
    const char *extension = input->file ? strrchr(input->file, '.') : NULL;
    if (extension && g_regex_match_simple("^\\.[A-Za-z0-9]+$", extension, G_REGEX_RAW, 0))
        talend_set(input->element, "match", rt_pool_printf(mapping->pool, "*%s", extension));
    if (mapping->inputs->len == 1)
        xmlUnsetProp(input->element, BAD_CAST "name");
    talend_remark(
        mapping,
        "Files have lost their folders: give convert the input, and with -o the output's folder.");
}

static void finish_lookup(TalendMapping *mapping, TalendInput *input)
{
    g_autoptr(GString) on = g_string_new("");
    for (guint i = 0; i < input->keys->len; i++)
        g_string_append_printf(on, "%s%s",
                               i == 0  ? ""
                               : i % 2 ? "="
                                       : ", ",
                               talend_name(mapping, input->keys->pdata[i]));
    talend_set(input->element, "parent", input->parent ? input->parent->name : NULL);
    talend_set(input->element, "on", on->str);
    if (input->file && strchr(input->file, *TALEND_NOW))
        talend_unsettled(mapping, input->source, "a look-up's name cannot hold the date; set file");
    else if (input->file)
        talend_set(input->element, "file", talend_placeholders(mapping, input->file));
    talend_remark(mapping, "The file of a look-up is sought beside the job.");
}

static void finish_inputs(TalendMapping *mapping)
{
    for (TalendInput **each = (TalendInput **)mapping->inputs->pdata; *each; each++) {
        TalendInput *input = *each;
        if (input->limit)
            keep_limit(mapping, input);
        if (input->loop.column && !input->is_loop_optional)
            talend_filter(
                mapping, input,
                talend_compare(mapping->pool, input->loop, "<>", talend_atom(TALEND_NULL, "NULL")));
        mark_used(mapping, input->where.sql);
        for (guint i = 0; i < input->keys->len; i++)
            ((TalendColumn *)input->keys->pdata[i])->is_used = true;
    }
    for (guint i = mapping->columns->len; i-- > 0;) {
        const TalendColumn *column = mapping->columns->pdata[i];
        if (column->is_used && column->sql)
            mark_used(mapping, column->sql);
    }
    for (TalendColumn **each = (TalendColumn **)mapping->columns->pdata; *each; each++) {
        TalendColumn *column = *each;
        if (!column->is_used) {
            xmlUnlinkNode(column->element);
            xmlFreeNode(g_steal_pointer(&column->element));
            continue;
        }
        talend_set(column->element, "name", talend_name(mapping, column));
        if (column->sql)
            talend_set(column->element, "sql", with_names(mapping, column->input, column->sql));
        if (column->fault)
            talend_add_unsettled(mapping, column->fault);
    }
    for (guint i = 0; i < mapping->inputs->len; i++) {
        TalendInput *input = mapping->inputs->pdata[i];
        (i == 0 ? finish_main_input : finish_lookup)(mapping, input);
        if (!talend_is_constant(input->where, true))
            talend_set(input->element, "where", with_names(mapping, input, input->where.sql));
    }
}

static char *text_of(xmlDoc *document)
{
    xmlChar *bytes = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &bytes, &size, "UTF-8", 1);
    char *text = g_strdup((char *)bytes);
    xmlFree(bytes);
    return text;
}

/* The names that follow : or {$ in the job. */
static GHashTable *mentioned_params(TalendMapping *mapping)
{
    g_autofree char *text = text_of(mapping->document);
    GHashTable *names = rt_pool_table(mapping->pool);
    for (const char *at = text; (at = strpbrk(at, ":$"));) {
        const char *start = ++at;
        while (g_ascii_isalnum(*at) || *at == '_' || (unsigned char)*at >= 0x80)
            at++;
        g_hash_table_add(names, (char *)rt_pool_slice(mapping->pool, start, (size_t)(at - start)));
    }
    return names;
}

/* Returns a setting for each parameter that has no default. */
static GPtrArray *declare_params(TalendMapping *mapping)
{
    GHashTable *mentioned = mentioned_params(mapping);
    GPtrArray *settings = rt_pool_list(mapping->pool);
    xmlNode *first = xmlDocGetRootElement(mapping->document)->children;
    g_autoptr(GString) unused = g_string_new("");
    for (guint i = 0; i < mapping->context->len; i++) {
        const TalendVariable *variable = mapping->context->pdata[i];
        bool is_used = g_hash_table_contains(mentioned, variable->name);
        if (!variable->value)
            talend_remark(mapping, "context.%s may be a password, so %s.", variable->name,
                          is_used ? "it has no default" : "it is left out; nothing here needs it");
        if (!variable->value && !is_used)
            continue;
        xmlNode *param = xmlAddPrevSibling(first, talend_add_element(first->parent, "param"));
        talend_set(param, "name", variable->name);
        talend_set(param, "default", variable->value);
        if (!variable->value)
            g_ptr_array_add(settings,
                            (char *)rt_pool_printf(mapping->pool, "%s=1", variable->name));
        if (!is_used)
            g_string_append_printf(unused, "%s%s", unused->len > 0 ? ", " : "", variable->name);
    }
    if (unused->len > 0)
        talend_remark(mapping, "These parameters change nothing here: %s.", unused->str);
    return settings;
}

/* The loader knows best what a job may hold. The look-ups' files need not be there yet. */
static void try_loading(TalendMapping *mapping, const GPtrArray *settings)
{
    xmlDoc *copy =
        rt_pool_keep(mapping->pool, xmlCopyDoc(mapping->document, 1), (GDestroyNotify)xmlFreeDoc);
    TALEND_FOR (input, xmlDocGetRootElement(copy), "input")
        xmlUnsetProp(input, BAD_CAST "file");
    char *text = text_of(copy);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    g_autoptr(GError) error = NULL;
    g_autoptr(RtJob) job = NULL;
    if (strlen(text) <= RT_MOST_JOB_BYTES)
        job = rt_job_parse(TRIAL_NAME, bytes, (const char *const *)settings->pdata, false, &error);
    if (job)
        return;
    const char *reason = error ? error->message + strlen(TRIAL_NAME) : "it is over 4 MiB; split it";
    talend_unsettled(mapping, &mapping->item->job, "as imported, it does not load: %s",
                     reason + strspn(reason, ":0123456789 "));
}

/* A comment can hold no two hyphens in a row. */
static void add_comment(xmlNode *before, const char *heading, const GPtrArray *lines)
{
    g_autoptr(GString) text = g_string_new(heading);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "\n       %s", (const char *)lines->pdata[i]);
    while (g_string_replace(text, "--", "- -", 0) > 0)
        ;
    g_string_replace(text, "\xEF\xBF\xBE", "?", 0);
    g_string_replace(text, "\xEF\xBF\xBF", "?", 0);
    xmlAddPrevSibling(before,
                      xmlNewDocComment(before->doc, BAD_CAST g_string_append(text, "\n  ")->str));
}

char *talend_print(TalendMapping *mapping)
{
    finish_inputs(mapping);
    const GPtrArray *settings = declare_params(mapping);
    if (mapping->unsettled->len == 0)
        try_loading(mapping, settings);
    xmlNode *first = xmlDocGetRootElement(mapping->document)->children;
    if (mapping->unsettled->len > 0) {
        add_comment(first, " To settle. The job does not load until <unsettled/> is taken out.",
                    mapping->unsettled);
        xmlAddPrevSibling(first, talend_add_element(first->parent, "unsettled"));
    }
    if (mapping->remarks->len > 0)
        add_comment(first, " Imported from Talend. What differs:", mapping->remarks);
    return text_of(mapping->document);
}
