/* The output record: its cells, what starts a new one, and the pattern that names its files. */
#include "job/column_names.h"
#include "job/placeholder.h"

enum { LONGEST_NAME = 255 };

void rt_add_record_key(RtLoader *loader, const RtColumn *column)
{
    GPtrArray *keys = loader->job->output.record_keys;
    if (column->source != RT_SOURCE_CONSTANT && rt_first_time(loader, keys, column))
        g_ptr_array_add(keys, (RtColumn *)column);
}

static bool writes_paths(const RtLoader *loader)
{
    return loader->job->output.format->has_paths && !loader->template;
}

/* A column whose value belongs to the whole record; NULL on a fault. */
static const RtColumn *record_value(RtLoader *loader, const char *name, unsigned line)
{
    const RtInput *first = loader->job->inputs->pdata[0];
    RtFind how = writes_paths(loader) ? RT_FIND_DECLARED : RT_FIND_OWN;
    const RtColumn *column = rt_find_column(loader, first, name, how, line);
    if (!column)
        return NULL;
    column = rt_bring(loader, first, column->shown);
    rt_add_record_key(loader, column);
    return column;
}

static void add_cell(RtLoader *loader, const char *name, RtPath *path, const RtColumn *passes)
{
    GArray *cells = loader->job->output.cells;
    RtOutputCell cell = {name, passes, cells->len};
    g_array_append_val(cells, cell);
    g_ptr_array_add(loader->cell_paths, path);
}

static size_t load_output_columns(RtLoader *loader, const xmlNode *element)
{
    GHashTable *names = rt_pool_table(loader->scratch);
    size_t documents = 0;
    RT_FOR_CHILDREN (child, element, "column") {
        if (loader->is_index) /* its columns are computed ones of its input */
            break;
        unsigned line = rt_line(child);
        const char *name = rt_get_text(loader, child, "name", "");
        if (g_str_equal(name, RT_INPUT_COLUMN) || !g_hash_table_add(names, (char *)name))
            rt_load_fail(loader, line, "the output has a column %s already; remove or rename this",
                         rt_load_quote(loader, name));
        if (g_hash_table_size(names) > RT_MOST_COLUMNS)
            rt_load_fail(loader, line, "the output has too many columns; the limit is 16,384");
        RtPath *path = rt_get_path(loader, child, loader->job->output.namespaces);
        if (path && !writes_paths(loader) && (path->steps->len > 0 || documents > 0))
            rt_load_fail(loader, line,
                         "only a job made of paths can be written in parts; keep one output column "
                         "with path=\"/\"");
        documents += path != NULL;
        add_cell(loader, name, path, path ? NULL : record_value(loader, name, line));
    }
    if (loader->cell_paths->len > 0 && documents == 0)
        rt_load_fail(loader, rt_line(element),
                     "no output column holds the file; add <column name=\"path\" path=\"/\"/>");
    if (loader->cell_paths->len == 0) {
        RtPath *everything = rt_pool_make(loader->scratch, RtPath);
        everything->steps = rt_pool_array(loader->scratch, sizeof(RtStep));
        add_cell(loader, "path", everything, NULL);
    }
    return documents;
}

static RtPiece pattern_piece(RtLoader *loader, const xmlNode *element, const RtToken *token)
{
    unsigned line = rt_line(element);
    RtPiece piece = {.kind = token->kind};
    if (token->kind == RT_PIECE_TOTAL || token->kind == RT_PIECE_POSITION ||
        rt_piece_counts_lines(token->kind))
        rt_load_fail(loader, line,
                     "a pattern cannot hold totals or positions; use {COLUMN}, {now()} or {id()}");
    else if (token->kind == RT_PIECE_COLUMN && loader->is_index)
        rt_load_fail(loader, line, "an index is one file, so no column can name it; remove {%s}",
                     token->text);
    else if (token->kind == RT_PIECE_COLUMN)
        piece.column = record_value(loader, token->text, line);
    else if (token->is_param)
        piece.text = rt_param(loader, line, token->text);
    else
        piece.text = rt_pool_copy(loader->pool, token->text);
    loader->job->uses_id |= token->kind == RT_PIECE_ID;
    loader->job->info.uses_sequence |= token->kind == RT_PIECE_SEQUENCE;
    loader->job->uses_now |= token->kind == RT_PIECE_NOW;
    return piece;
}

static const char *fault_of_name(const char *name)
{
    if (*name == '/' || g_str_equal(name, ".."))
        return "could leave the output; name files and folders below it, with no .. or leading /";
    if (!*name || g_str_equal(name, "."))
        return "has a file or folder with no name; give it one";
    if (strlen(name) > LONGEST_NAME)
        return "makes a name too long; the limit is 255 bytes";
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at))
            return "holds a control character; remove it";
    return NULL;
}

/* Data is escaped when it names a file, so only the job's own text can lead astray. */
static void check_pattern(RtLoader *loader, const xmlNode *element)
{
    const GArray *pattern = loader->job->output.pattern;
    g_autoptr(GString) sample = g_string_new("");
    for (guint i = 0; i < pattern->len; i++) {
        const RtPiece *piece = &g_array_index(pattern, RtPiece, i);
        g_string_append(sample, piece->text ? piece->text : "x");
    }
    const char *fault = sample->len == 0 || *sample->str == '/' ? fault_of_name(sample->str) : NULL;
    g_auto(GStrv) names = g_strsplit(sample->str, "/", -1);
    for (char **name = names; *name && !fault; name++)
        fault = fault_of_name(*name);
    if (fault)
        rt_load_fail(loader, rt_line(element), "pattern %s %s",
                     rt_load_quote(loader, rt_get_text(loader, element, "pattern", "")), fault);
}

/* Returns whether the pattern tells the output columns apart. */
static bool load_pattern(RtLoader *loader, const xmlNode *element)
{
    RtOutput *output = &loader->job->output;
    const char *text = rt_get_text(loader, element, "pattern", output->format->pattern);
    GError *error = NULL;
    const GArray *tokens = rt_tokens_parse(loader->scratch, text, true, &error);
    if (!tokens) {
        g_prefix_error(&error, "in the pattern, ");
        return rt_load_fail_with(loader, rt_line(element), error);
    }
    bool has_flag = false;
    for (guint i = 0; i < tokens->len; i++) {
        RtPiece piece = pattern_piece(loader, element, &g_array_index(tokens, RtToken, i));
        has_flag |= piece.kind == RT_PIECE_CELL_NUMBER || piece.kind == RT_PIECE_CELL_NAME;
        g_array_append_val(output->pattern, piece);
    }
    check_pattern(loader, element);
    return has_flag;
}

void rt_load_cells(RtLoader *loader, const xmlNode *element)
{
    RtOutput *output = &loader->job->output;
    output->pattern = rt_pool_array(loader->pool, sizeof(RtPiece));
    output->cells = rt_pool_array(loader->pool, sizeof(RtOutputCell));
    output->record_keys = rt_pool_list(loader->pool);
    output->record_per_row = rt_says(element, "mode", "row");
    output->max_rows = rt_get_number(loader, element, "max-rows", 0, INT64_MAX);
    output->max_bytes = rt_get_number(loader, element, "max-bytes", 0, INT64_MAX);
    rt_allow(loader, element, !output->record_per_row, "max-rows max-bytes",
             "without mode=\"row\"");
    for (guint i = 0; i < loader->declared->len; i++) {
        const RtColumn *column = loader->declared->pdata[i];
        if (column->trigger)
            rt_add_record_key(loader, column);
    }
    size_t documents = load_output_columns(loader, element);
    bool shares_name = !load_pattern(loader, element) && documents > 1;
    if (shares_name)
        rt_load_warn(loader, rt_line(element),
                     "the output columns share one file name, so only the last one's document is "
                     "kept; put %% or %@ in the pattern");

    size_t last = 0;
    const char **names =
        rt_pool_keep(loader->pool, g_new0(const char *, output->cells->len + 1), g_free);
    for (guint i = output->cells->len; i-- > 0;) {
        RtOutputCell *cell = &g_array_index(output->cells, RtOutputCell, i);
        names[i] = cell->name;
        if (cell->passes)
            continue;

        last = MAX(last, i);
        cell->holder = shares_name ? last : i;
    }
    loader->job->info.record_columns = names;
}
