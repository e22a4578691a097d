#include "format/xml/xml_misses.h"

#include "base/error.h"
#include "job/path.h"

static char *describe_namespace(const xmlChar *uri)
{
    if (!uri)
        return g_strdup("no namespace");
    g_autofree char *shown = rt_printable((const char *)uri, (size_t)MIN(xmlStrlen(uri), 500));
    return g_strdup_printf("the namespace \"%s\"", shown);
}

bool rt_xml_stop_at_root(RtRows *rows, const GPtrArray *nodes, const RtXmlTag *tag, uint64_t line)
{
    const RtXmlNode *root = rt_xml_first_namesake(nodes->pdata[0], tag->name.local);
    if (!root)
        root = nodes->pdata[nodes->len > 1];
    g_autofree char *name =
        rt_quoted((const char *)tag->name.local, (size_t)xmlStrlen(tag->name.local));
    g_autofree char *found = describe_namespace(tag->name.uri);
    g_autofree char *wanted = describe_namespace(root->name.uri);
    RtOrigin origin = {.file = rows->file, .line = line};
    return rt_stop_at(rows->reporter, &origin, NULL,
                      "the root is %s in %s, but the job's paths start at \"%s\"%s in %s; correct "
                      "the paths, or declare the namespace with <input><namespace>%s",
                      name, found, root->shown ? root->shown : "",
                      root->fixed && root->fixed->len > 0 ? ", with fixed attributes," : "", wanted,
                      root->name.uri && tag->name.uri ? ", where a final * fits every version"
                                                      : "");
}

/* A column that is NULL throughout for want of a prefix is easy to miss. */
static void warn_of_lookalikes(RtRows *rows, const GPtrArray *nodes)
{
    for (guint i = 1; i < nodes->len; i++) {
        const RtXmlNode *node = nodes->pdata[i];
        if (node->first_line || !node->lookalike_line)
            continue;
        g_autofree char *found = describe_namespace(node->lookalike_uri);
        g_autofree char *wanted = describe_namespace(node->name.uri);
        rt_warn(rows->reporter, rows->file, node->lookalike_line,
                "the step \"%s\" matched nothing: it is in %s, and the node here is in %s",
                node->shown, wanted, found);
    }
}

static void append_path(GString *out, const RtXmlNode *node)
{
    if (!node->parent)
        return;
    append_path(out, node->parent);
    if (node->step)
        rt_step_append(g_string_append_c(out, '/'), node->step);
    else
        g_string_append_printf(out, "/@%s", node->shown);
}

/* The name most like the node's among those that stood in its place, or NULL. Sets its line. */
static const char *find_nearest(const RtXmlNode *node, uint64_t *line)
{
    GHashTable *names = node->parent->unmatched[!node->fixed];
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    GHashTableIter each;
    if (names)
        g_hash_table_iter_init(&each, names);
    for (void *name, *place; names && g_hash_table_iter_next(&each, &name, &place);) {
        size_t distance = rt_edit_distance((const char *)node->name.local, name);
        if (!nearest || distance < least || (distance == least && strcmp(name, nearest) < 0)) {
            least = distance;
            nearest = name;
            *line = GPOINTER_TO_SIZE(place);
        }
    }
    return nearest;
}

/* So is a misspelt path. An empty list is no sign of one, nor is what a reversed job left out. */
static void warn_of_unmatched_paths(RtRows *rows, const GPtrArray *nodes)
{
    for (guint i = 1; i < nodes->len; i++) {
        const RtXmlNode *node = nodes->pdata[i];
        uint64_t line = node->parent->first_line;
        if (node->first_line || node->lookalike_line || !line)
            continue;
        const char *nearest = find_nearest(node, &line);
        if (node->begins_level ? !nearest : rows->input->is_reversed)
            continue;
        g_autoptr(GString) text = g_string_new("the path ");
        append_path(text, node);
        append_path(g_string_append(text, " matched nothing; the nearest here is "), node->parent);
        if (nearest)
            g_string_append_printf(text, "/%s%.200s", node->fixed ? "" : "@", nearest);
        g_autofree char *shown = rt_printable(text->str, text->len);
        rt_warn(rows->reporter, rows->file, line, "%s", shown);
    }
}

/* A code that is spelt otherwise, or one that this sender does not use. */
static void warn_of_unfitted_steps(RtRows *rows, const GPtrArray *nodes)
{
    for (guint i = 1; i < nodes->len; i++) {
        const RtXmlNode *node = nodes->pdata[i];
        if (!rt_xml_node_has_tests(node) || node->choice->has_fitted || !node->choice->other_value)
            continue;
        RtStepTest nearest = {g_array_index(node->step->tests, RtStepTest, 0).path,
                              node->choice->other_value};
        g_autoptr(GString) text = g_string_new("the path ");
        append_path(text, node);
        append_path(g_string_append(text, " matched nothing; the nearest here is "), node->parent);
        g_string_append_printf(text, "/%s[", node->shown);
        rt_step_test_append(text, &nearest);
        g_autofree char *shown = rt_printable(text->str, text->len);
        rt_warn(rows->reporter, rows->file, node->choice->other_line, "%s]", shown);
    }
}

void rt_xml_warn_of_misses(RtRows *rows, const GPtrArray *nodes)
{
    warn_of_lookalikes(rows, nodes);
    warn_of_unmatched_paths(rows, nodes);
    warn_of_unfitted_steps(rows, nodes);
}
