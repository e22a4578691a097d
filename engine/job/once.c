#include "job/once.h"

#include "base/error.h"
#include "job/column_names.h"
#include "job/sql.h"

static const char *const TYPES[] = {"text", "date", "datetime", "decimal", "integer", "boolean"};

RtType rt_once_type(const char *line)
{
    size_t size = strcspn(line, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (strlen(TYPES[i]) == size && strncmp(line, TYPES[i], size) == 0)
            return i;
    return RT_TYPE_TEXT;
}

static const RtColumn *operand(const RtSql *sql, guint number)
{
    return g_array_index(sql->operands, RtOperand, number).column;
}

static bool has_operand(const RtSql *sql, const RtColumn *column)
{
    for (guint i = 0; i < sql->operands->len; i++)
        if (operand(sql, i) == column)
            return true;
    return false;
}

static void add_key_column(RtLoader *loader, RtSql *key, const char *name)
{
    const RtInput *first = loader->job->inputs->pdata[0];
    unsigned line = rt_line(loader->output);
    const RtColumn *column = rt_find_column(loader, first, name, RT_FIND_OWN, line);
    if (!column)
        return;
    if (column->input != first)
        rt_load_fail(loader, line, "once names %s, which is no column of the first input; name one",
                     rt_load_quote(loader, name));
    if (column->rules.fallback || column->fills_down || column->rules.too_long != RT_TOO_LONG_ERROR)
        rt_load_fail(loader, column->line,
                     "column %s is a key of once, so it takes no default, fill or too-long, which "
                     "could give two rows one key; remove that",
                     rt_load_quote(loader, name));
    rt_add_operand(key, column);
}

static bool may_have_several_rows(const RtJob *job)
{
    const RtSql *unique = ((const RtInput *)job->inputs->pdata[0])->unique->sql;
    for (guint i = 0; i < unique->operands->len; i++)
        if (!has_operand(job->once, operand(unique, i)))
            return true;
    for (guint i = 1; i < job->inputs->len; i++)
        if (!rt_job_input(job, i)->is_table)
            return true;
    return false;
}

void rt_load_once(RtLoader *loader)
{
    RtJob *job = loader->job;
    const xmlNode *element = loader->output;
    unsigned line = rt_line(element);
    rt_allow(loader, element, job->info.keeps_previous, "once sequence-from",
             "with previous=\"keep\"");
    if (!rt_peek(element, "once") || rt_load_failed(loader))
        return;
    RtSql *key = job->once = rt_pool_make(loader->pool, RtSql);
    key->operands = rt_pool_array(loader->pool, sizeof(RtOperand));
    for (const char *const *name = rt_load_list(loader, "once", rt_peek(element, "once"), line);
         *name; name++)
        add_key_column(loader, key, *name);
    RtInput *first = job->inputs->pdata[0];
    if (!first->unique)
        first->unique = rt_add_internal_column(loader, first, "", RT_SOURCE_UNIQUE, key, line);
    if (rt_load_failed(loader))
        return;
    job->info.has_long_units = may_have_several_rows(job);
    if (job->info.has_long_units && first->info.live_ms)
        rt_load_fail(loader, first->line,
                     "several rows can share a key of once, and live could send some of them "
                     "alone; remove live");
}

/* A code list may be long, and its order is no matter. */
static guint digest_of_map(GHashTable *map)
{
    guint digest = 0;
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, map);
    for (void *from, *to; g_hash_table_iter_next(&entries, &from, &to);) {
        g_autofree char *entry = g_strconcat(from, "\n", to, NULL);
        g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, entry, -1);
        hex[8] = '\0';
        digest += (guint)g_ascii_strtoull(hex, NULL, 16);
    }
    return digest;
}

/* Says all that decides the column's value, and nothing of how files spell it. */
static void describe(RtLoader *loader, GString *out, const RtColumn *column)
{
    while (column->source == RT_SOURCE_LOOKUP)
        column = column->original;
    const RtRules *rules = &column->rules;
    g_string_append_printf(out, "%s %s", TYPES[rules->type], column->name);
    if (!rt_first_time(loader, out, column))
        return;
    ((RtColumn *)column)->is_identifier = true;
    if (column->constant)
        g_string_append_printf(out, " = '%s'", column->constant);
    if (rules->round != RT_ROUND_NEVER)
        g_string_append_printf(out, " rounded to %d by rule %d", rules->scale, rules->round);
    if (rules->map)
        g_string_append_printf(out, " by the map %08x", digest_of_map(rules->map));
    if (!column->sql)
        return;
    const char *text = column->sql->expression->text;
    g_string_append_printf(out, " = %s", text);
    g_autoptr(GList) params =
        g_list_sort(g_hash_table_get_keys(loader->job->params), (GCompareFunc)strcmp);
    for (const GList *param = params; param; param = param->next)
        if (strstr(text, rt_pool_printf(loader->scratch, ":%s", (char *)param->data)))
            g_string_append_printf(out, " with %s '%s'", (char *)param->data,
                                   (char *)g_hash_table_lookup(loader->job->params, param->data));
    for (guint i = 0; i < column->sql->operands->len; i++) {
        describe(loader, g_string_append(out, " of ("), operand(column->sql, i));
        g_string_append_c(out, ')');
    }
}

void rt_complete_once(RtLoader *loader)
{
    RtJob *job = loader->job;
    const xmlNode *element = loader->output;
    job->info.sequence_from = rt_get_number(loader, element, "sequence-from", 1, INT64_MAX / 2);
    rt_allow(loader, element, job->info.uses_sequence, "sequence-from", "with {sequence()}");
    if (job->info.uses_sequence && !job->info.keeps_previous)
        rt_load_fail(loader, rt_line(element),
                     "{sequence()} numbers documents that are never replaced; add "
                     "previous=\"keep\"");
    if (job->index && job->index->info.uses_sequence)
        rt_load_fail(loader, rt_line(element),
                     "an <index> has no number of its own; remove its {sequence()}");
    if (!job->once || rt_load_failed(loader))
        return;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < job->once->operands->len; i++) {
        ((RtColumn *)operand(job->once, i))->is_read_late = true;
        describe(loader, g_string_truncate(line, 0), operand(job->once, i));
        g_autofree char *shown = rt_printable(line->str, line->len);
        g_string_append_printf(lines, "%s%s", i > 0 ? "\n" : "", shown);
    }
    job->info.once = rt_pool_copy(loader->pool, lines->str);
}
