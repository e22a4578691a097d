#include "import.h"

#include "base/error.h"
#include "talend/context.h"
#include "talend/options.h"
#include "talend/print.h"
#include "talend/sources.h"
#include "talend/steps.h"
#include "talend/targets.h"

#include <errno.h>

static bool has_counterpart(const TalendComponent *component)
{
    return talend_is_source(component) || talend_is_step(component) || talend_is_target(component);
}

/* The components that take rows and write files, or else those where rows end. */
static GPtrArray *find_targets(RtPool *pool, const TalendItem *item)
{
    g_autoptr(GHashTable) givers = g_hash_table_new(NULL, NULL);
    for (TalendLink **link = (TalendLink **)item->links->pdata; *link; link++)
        if ((*link)->carries_rows)
            g_hash_table_add(givers, (*link)->source);
    GPtrArray *targets = rt_pool_list(pool), *ends = rt_pool_list(pool);
    for (TalendComponent **each = (TalendComponent **)item->components->pdata; *each; each++) {
        if (!talend_incoming(*each, false))
            continue;
        if (talend_is_target(*each))
            g_ptr_array_add(targets, *each);
        else if (!g_hash_table_contains(givers, *each))
            g_ptr_array_add(ends, *each);
    }
    return targets->len > 0 ? targets : ends;
}

static const char *names_of(RtPool *pool, const GPtrArray *components)
{
    g_autoptr(GString) names = g_string_new(components->len > 0 ? "" : "none");
    for (guint i = 0; i < components->len; i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "",
                               ((const TalendComponent *)components->pdata[i])->name);
    return rt_pool_keep(pool, rt_printable(names->str, names->len), g_free);
}

/* All that the rows of these targets pass through. */
static GHashTable *upstream_of(const GPtrArray *targets)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_extend(waiting, (GPtrArray *)targets, NULL, NULL);
    while (waiting->len > 0) {
        TalendComponent *component = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (guint i = 0; !g_hash_table_contains(found, component) && i < component->incoming->len;
             i++)
            g_ptr_array_add(waiting, ((TalendLink *)component->incoming->pdata[i])->source);
        g_hash_table_add(found, component);
    }
    return found;
}

/* Nothing of the Talend job may go missing unsaid. */
static void account_for_the_rest(TalendMapping *mapping, const GPtrArray *targets)
{
    TalendItem *item = mapping->item;
    g_autoptr(GHashTable) feeding = upstream_of(targets);
    for (TalendComponent **each = (TalendComponent **)item->components->pdata; *each; each++) {
        TalendComponent *component = *each;
        if (!component->is_imported && g_hash_table_contains(feeding, component) &&
            targets->len > 1 && talend_is_target(targets->pdata[0]))
            talend_remark(mapping, "%s is left out: it serves another target.", component->name);
        else if (!has_counterpart(component))
            talend_unsettled(mapping, component,
                             "%s has no counterpart; do its work some other way", component->kind);
        else if (!component->is_imported)
            talend_unsettled(mapping, component,
                             "it is left out, since no rows lead from it to the target; see "
                             "whether it is needed");
        else
            talend_check_other_options(mapping, component);
    }
    for (TalendLink **link = (TalendLink **)item->links->pdata; *link; link++)
        if (!(*link)->carries_rows && (*link)->target->is_imported)
            talend_unsettled(
                mapping, (*link)->target,
                "the %s link from %s has no counterpart; let what starts the job see to it",
                (*link)->connector, (*link)->source->name);
    if (talend_is_on(&item->job, "IMPLICIT_TCONTEXTLOAD"))
        talend_unsettled(
            mapping, &item->job,
            "its implicit context load has no counterpart; give the values by --param");
}

static void start_job(TalendMapping *mapping)
{
    RtPool *pool = mapping->pool;
    mapping->context = rt_pool_list(pool);
    mapping->variables = rt_pool_table(pool);
    mapping->inputs = rt_pool_list(pool);
    mapping->columns = rt_pool_list(pool);
    mapping->unsettled = rt_pool_list(pool);
    mapping->remarks = rt_pool_list(pool);
    mapping->said = rt_pool_table(pool);
    mapping->document = rt_pool_keep(pool, xmlNewDoc(BAD_CAST "1.0"), (GDestroyNotify)xmlFreeDoc);
    xmlNode *job = xmlNewDocNode(mapping->document, NULL, BAD_CAST "job", NULL);
    xmlDocSetRootElement(mapping->document, job);
    talend_set(job, "version", "1");
    mapping->output = talend_add_element(job, "output");
    talend_read_context(mapping);
}

char *rt_import_text(const char *path, GBytes *text, const char *target, GStrv *unsettled,
                     GError **error)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    TalendMapping mapping = {pool, path, .item = talend_read_item(pool, path, text, error)};
    if (!mapping.item)
        return NULL;
    const GPtrArray *targets = find_targets(pool, mapping.item);
    TalendComponent **chosen = (TalendComponent **)targets->pdata;
    while (target && *chosen && !g_str_equal((*chosen)->name, target))
        chosen++;
    if (target && !*chosen) {
        g_autofree char *name = rt_quoted(target, strlen(target));
        rt_fail_at(error, RT_ERROR_JOB, path, 0, "there is no target %s; the job has %s", name,
                   names_of(pool, targets));
        return NULL;
    }
    start_job(&mapping);
    if (!*chosen) {
        talend_unsettled(&mapping, &mapping.item->job,
                         "no rows flow in it, so there is nothing to import");
    } else {
        if (!target && targets->len > 1 && talend_is_target(*chosen))
            talend_unsettled(&mapping, &mapping.item->job,
                             "it has several targets, and this is only the first; import each of "
                             "%s with --target",
                             names_of(pool, targets));
        (*chosen)->is_imported = true;
        talend_write_target(&mapping, *chosen,
                            talend_follow(&mapping, talend_incoming(*chosen, false)));
    }
    account_for_the_rest(&mapping, targets);
    char *job = talend_print(&mapping);
    *unsettled = g_strdupv((GStrv)mapping.unsettled->pdata);
    return job;
}

char *rt_import_job(const char *path, const char *target, GStrv *unsettled, GError **error)
{
    FILE *file = fopen(path, "rbe");
    g_autoptr(RtPool) pool = rt_pool_new();
    char *bytes = rt_pool_keep(pool, g_malloc(TALEND_MOST_BYTES + 1), g_free);
    size_t size = file ? fread(bytes, 1, TALEND_MOST_BYTES + 1, file) : 0;
    int fault = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    if (fault || size > TALEND_MOST_BYTES) {
        rt_fail_at(error, RT_ERROR_JOB, path, 0, "it cannot be read: %s",
                   fault ? g_strerror(fault) : "the limit is 64 MiB");
        return NULL;
    }
    g_autoptr(GBytes) text = g_bytes_new_static(bytes, size);
    return rt_import_text(path, text, target, unsettled, error);
}
