#include "job/reading.h"

#include "expr/functions.h"
#include "job/column_names.h"

enum { MOST_LAST_LINES = 10000 };

static const GRegex *get_pattern(RtLoader *loader, const xmlNode *element, const char *attribute)
{
    const char *text = rt_peek(element, attribute);
    g_autoptr(GError) fault = NULL;
    GRegex *pattern = text ? rt_compile_pattern(rt_cell_of(text), RT_ERROR_JOB, &fault) : NULL;
    if (fault)
        rt_load_fail(loader, rt_line(element), "%s: %s; correct the pattern", attribute,
                     fault->message);
    if (!pattern)
        return NULL;
    /* As in "^Total|": one stray character would leave out every row. */
    if (g_regex_match(pattern, "", 0, NULL) && g_regex_match(pattern, "a,1", 0, NULL))
        rt_load_fail(loader, rt_line(element),
                     "%s=%s fits every line; correct the pattern, and write \\| for a bar",
                     attribute, rt_load_quote(loader, text));
    return rt_pool_keep(loader->pool, pattern, (GDestroyNotify)g_regex_unref);
}

void rt_load_line_rules(RtLoader *loader, RtInput *input, const xmlNode *element)
{
    rt_allow(loader, element, !rt_peek(element, "live"), "skip-last stop-at",
             "without live, which publishes rows before the file's end is known");
    rt_allow(loader, element, !rt_seek(element->children, "record"), "skip-last stop-at",
             "without <record>s, where a trailer is one of them and skip-lines serves the rest");
    input->skip_first = rt_get_number(loader, element, "skip-first", 0, G_MAXUINT32);
    input->skip_last = rt_get_number(loader, element, "skip-last", 0, MOST_LAST_LINES);
    input->skip_lines = get_pattern(loader, element, "skip-lines");
    input->stop_at = get_pattern(loader, element, "stop-at");
}

/* The cell that a computed column means by its own name. */
static RtColumn *add_cell_of(RtLoader *loader, const RtInput *input, const RtColumn *computed)
{
    RtColumn *cell = rt_add_column(loader, input, computed->name, RT_SOURCE_READ, computed->line);
    if (cell)
        rt_declare_column(loader, cell);
    return cell;
}

void rt_load_cell_source(RtLoader *loader, RtInput *input, RtColumn *column, const xmlNode *element)
{
    bool has_cells = input->format->has_names && !loader->is_index;
    const RtColumn *namesake = rt_declared_column(loader, input, column->name);
    bool computes_cell = column->source == RT_SOURCE_SQL && has_cells && !namesake &&
                         !rt_seek(element->parent->children, "record") &&
                         !rt_is_element(element->parent, "record");
    rt_allow(loader, element, has_cells, "position", "to format=\"csv\"");
    rt_allow(loader, element, column->source == RT_SOURCE_READ || computes_cell, "position fill",
             "to a column that is read");
    rt_allow(loader, element, !rt_is_element(element->parent, "record"), "position",
             "outside a <record>");
    if (computes_cell && (rt_peek(element, "position") || rt_peek(element, "fill")))
        column = add_cell_of(loader, input, column);
    if (!column || column->source != RT_SOURCE_READ)
        return;
    column->position = rt_get_number(loader, element, "position", namesake ? namesake->position : 0,
                                     RT_MOST_COLUMNS);
    column->fills_down = rt_peek(element, "fill") != NULL;
    input->fills_down |= column->fills_down;
    input->last_position = MAX(input->last_position, column->position);
}
