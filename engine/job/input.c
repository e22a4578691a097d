/* <input>: how it is read, and where it stands among the others. */
#include "job/column_names.h"
#include "job/path.h"
#include "job/reading.h"
#include "job/record_layout.h"

enum { DEFAULT_MAX_ROW = 16 << 20, MOST_INPUTS = 64, LONGEST_LIVE_MS = 24 * 60 * 60 * 1000 };

RtInput *rt_add_input(RtLoader *loader, unsigned line)
{
    static const RtFormat unread = {.name = "", .title = "CSV", .has_names = true};
    RtInput *input = rt_pool_make(loader->pool, RtInput);
    *input = (RtInput){
        .index = loader->job->inputs->len,
        .info = {.match = ""},
        .line = line,
        .format = &unread,
        .columns = rt_pool_list(loader->pool),
        .read = rt_pool_list(loader->pool),
        .encoding = "UTF-8",
        .max_row = DEFAULT_MAX_ROW,
        .record_types = rt_pool_list(loader->pool),
        .on = rt_pool_array(loader->pool, sizeof(RtJoinKey)),
    };
    g_ptr_array_add(loader->job->inputs, input);
    loader->job->info.input_count++;
    return input;
}

static void load_format(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    const RtFormat *format = input->format = rt_get_format(loader, element, "csv");
    bool has_record_types = rt_seek(element->children, "record");
    rt_allow(loader, element, !format->has_paths, "encoding",
             "to other formats: XML declares its own");
    input->info.grows = format->row_finder_new != NULL;
    input->encoding = rt_get_charset(loader, element);
    input->null_text = rt_get_text(loader, element, "null-text", NULL);
    input->max_row = rt_get_number(loader, element, "max-row", DEFAULT_MAX_ROW, RT_MOST_ROW_BYTES);
    rt_allow(loader, element, format->has_names, "sheet", "to format=\"csv\"");
    input->sheet = rt_get_text(loader, element, "sheet", NULL);
    rt_allow(loader, element, !format->own_columns, "max-unpacked", "to other formats");
    if (!format->own_columns)
        input->max_unpacked =
            rt_get_number(loader, element, "max-unpacked", RT_DEFAULT_MAX_UNPACKED, INT64_MAX);
    input->header = rt_get_flag(element, "header", format->has_names && !has_record_types);
    rt_allow(loader, element, !(input->header && has_record_types), "header", "without <record>s");
    input->trim = rt_get_flag(element, "trim", true);
    rt_load_dialect(loader, input, element);
    input->schema = rt_get_schema(loader, element);
    input->pad_short_rows = rt_says(element, "short-rows", "pad");
    input->newline = rt_get_newline(loader, element, NULL);
    input->width_in_bytes = rt_says(element, "width", "bytes");
    input->qualified = rt_get_flag(element, "qualified", false);
}

static void load_parent(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    const char *name = rt_get_text(loader, element, "name", NULL);
    if (name && rt_find_input(loader, name, strlen(name)))
        rt_load_fail(loader, input->line, "two inputs are named %s; rename one",
                     rt_load_quote(loader, name));
    rt_allow(loader, element, input->index > 0, "parent on required optional file",
             "to the inputs after the first, whose rows make the documents");
    const char *parent = rt_peek(element, "parent");
    input->parent = parent ? rt_find_input(loader, parent, strlen(parent)) : NULL;
    input->info.name = name;
    if (input->index == 0)
        return;
    if (!name || !parent || !rt_peek(element, "on"))
        rt_load_fail(loader, input->line,
                     "this input is not joined to another; give it name, parent and on, as in "
                     "<input name=\"lines\" parent=\"orders\" on=\"orderID\">");
    else if (!input->parent)
        rt_load_fail(loader, input->line, "no earlier input is named %s; a parent comes first",
                     rt_load_quote(loader, parent));
    input->required = rt_get_flag(element, "required", false);
    input->info.file = rt_get_file(loader, element, "file");
    input->info.is_table = input->info.file != NULL;
    input->info.is_optional = rt_get_flag(element, "optional", false);
    rt_allow(loader, element,
             !input->info.is_optional || !(input->required || input->info.is_table), "optional",
             "without required and file");
    if (input->info.file && !g_file_test(input->info.file, G_FILE_TEST_EXISTS))
        rt_load_fail(loader, input->line, "there is no file %s; name one relative to the job",
                     input->info.file);
}

/* Where several inputs arrive as files, each one's name starts its files' names. */
static const char *default_match(RtLoader *loader, const RtInput *input, bool is_alone)
{
    g_autoptr(GString) match = g_string_new(input->info.file ? "" : input->format->match);
    if (!is_alone && input->info.name)
        g_string_replace(match, "*", rt_pool_printf(loader->scratch, "%s*", input->info.name), 0);
    return rt_pool_copy(loader->pool, match->str);
}

static void load_arrival(RtLoader *loader, RtInput *input, const xmlNode *element, bool is_alone)
{
    RtInputInfo *info = &input->info;
    rt_allow(loader, element, !input->info.file, "match ready live", "without file=\"…\"");
    rt_allow(loader, element, is_alone, "live", "where one input arrives as files");
    rt_allow(loader, element, !rt_peek(element, "ready"), "live", "without ready");
    info->match = rt_get_text(loader, element, "match", default_match(loader, input, is_alone));
    info->ready = rt_get_text(loader, element, "ready", NULL);
    info->live_ms = rt_get_number(loader, element, "live", 0, LONGEST_LIVE_MS);
    if (strchr(info->match, '/'))
        rt_load_fail(loader, input->line, "match cannot hold a /; it fits names in any folder");
    if (info->ready && strpbrk(info->ready, "/*"))
        rt_load_fail(loader, input->line, "ready cannot be %s; give a suffix such as .done",
                     rt_load_quote(loader, info->ready));
    for (guint i = 0; i < input->index && !input->info.file; i++)
        if (g_ascii_strcasecmp(rt_job_input(loader->job, i)->match, info->match) == 0)
            rt_load_fail(loader, input->line, "two inputs have match=%s; give each its own",
                         rt_load_quote(loader, info->match));
}

/* These two belong to the whole run. A later input may repeat what the first says. */
static void load_run_settings(RtLoader *loader, const RtInput *input, const xmlNode *element)
{
    RtJob *job = loader->job;
    bool rejects = rt_get_choice(element, "on-error", "fail reject", job->rejects_rows);
    bool anywhere = rt_get_choice(element, "group", "adjacent anywhere", job->groups_anywhere);
    if (input->index > 0 && (rejects != job->rejects_rows || anywhere != job->groups_anywhere))
        rt_load_fail(loader, input->line, "%s holds for the whole run; put it on the first <input>",
                     rejects != job->rejects_rows ? "on-error" : "group");
    job->rejects_rows = rejects;
    job->groups_anywhere = anywhere;
}

static void check_xml_paths(RtLoader *loader, const RtInput *input)
{
    const RtColumn *key = NULL;
    for (guint i = 0; i < input->read->len; i++) {
        const RtColumn *first = input->read->pdata[0];
        const RtColumn *column = input->read->pdata[i];
        if (rt_path_shared_steps(first->path, column->path) == 0)
            rt_load_fail(
                loader, column->line,
                "this path starts at another root than that on line %u; a document has one",
                first->line);
        if (column->key && key)
            rt_load_fail(loader, column->line, "there is a key on line %u already; keep one",
                         key->line);
        key = column->key ? column : key;
    }
}

static void load_columns(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    const RtOutput *output = &loader->job->output;
    GHashTable *namespaces = output->namespaces;
    if (input->format->has_paths) {
        /* With no template, XML is written to the paths that it was read from. */
        bool rewrites = output->format->has_paths && !loader->template;
        if (!rewrites)
            namespaces = rt_pool_table(loader->scratch);
        rt_get_namespaces(loader, element, namespaces, rewrites ? loader->namespaces : NULL);
    }
    bool has_record_types = rt_seek(element->children, "record");
    RT_FOR_CHILDREN (record, element, "record")
        rt_load_record_type(loader, input, record);
    guint records = 0;
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (rt_is_element(child, "record"))
            rt_load_record_columns(loader, input, records++, child);
        if (!rt_is_element(child, "column"))
            continue;
        const RtColumn *column = rt_load_column(loader, input, child, namespaces);
        if (column && has_record_types && column->source == RT_SOURCE_READ && !column->field)
            rt_load_fail(loader, column->line,
                         "column %s is in no <record>; move it into the one that holds it",
                         rt_load_quote(loader, column->name));
    }
    if (rt_load_failed(loader))
        return;
    if (input->read->len == 0 && !rt_input_has_names(input) && !input->format->own_columns &&
        !input->copybook)
        rt_load_fail(loader, input->line, "this input reads no column; declare each as a <column>");
    /* A job that runs backwards reads the documents of any of its roots. */
    input->is_reversed = loader->is_reversed;
    if (input->format->has_paths && !input->is_reversed)
        check_xml_paths(loader, input);
    rt_link_record_types(loader, input, element);
}

void rt_load_inputs(RtLoader *loader, const xmlNode *root)
{
    RtJob *job = loader->job;
    size_t arriving = 0;
    RT_FOR_CHILDREN (element, root, "input")
        arriving += !rt_peek(element, "file");

    job->groups_anywhere |= loader->template != NULL;
    RT_FOR_CHILDREN (element, root, "input") {
        if (job->inputs->len == MOST_INPUTS)
            rt_load_fail(loader, rt_line(element), "the job has too many inputs; the limit is 64");
        if (rt_load_failed(loader))
            return;
        RtInput *input = rt_add_input(loader, rt_line(element));
        load_format(loader, input, element);
        rt_load_line_rules(loader, input, element);
        rt_load_record_layout(loader, input, element);
        load_parent(loader, input, element);
        load_arrival(loader, input, element, arriving == 1);
        load_run_settings(loader, input, element);
        load_columns(loader, input, element);
    }
    if (job->inputs->len == 0)
        rt_load_fail(loader, rt_line(root), "the job has no <input>; add one");

    guint number = 0;
    RT_FOR_CHILDREN (element, root, "input")
        if (!rt_load_failed(loader))
            rt_link_input(loader, job->inputs->pdata[number++], element);
}
