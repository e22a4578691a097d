#include "format/xml/xml_paths.h"

#include "job/path.h"

static void free_choice(RtXmlChoice *choice)
{
    g_ptr_array_unref(choice->columns);
    g_free(choice->passed);
    g_array_unref(choice->found);
    g_string_free(choice->texts, TRUE);
    g_free(choice->other_value);
    g_free(choice);
}

static void free_node(void *data)
{
    RtXmlNode *node = data;
    g_clear_pointer(&node->children, g_hash_table_unref);
    g_clear_pointer(&node->columns, g_ptr_array_unref);
    g_clear_pointer(&node->checks, g_array_unref);
    if (rt_xml_node_has_tests(node))
        free_choice(node->choice);
    for (size_t i = 0; i < G_N_ELEMENTS(node->unmatched); i++)
        g_clear_pointer(&node->unmatched[i], g_hash_table_unref);
    g_free(node);
}

static bool is_same_step(const RtStep *a, const RtStep *b)
{
    if (!a || !b)
        return a == b;
    g_autofree char *one = rt_step_key(a), *other = rt_step_key(b);
    return g_str_equal(one, other);
}

static void add_choice(GPtrArray *nodes, xmlDict *names, RtXmlNode *node);

/* With no `step`, it is an attribute. */
static RtXmlNode *child_of(GPtrArray *nodes, xmlDict *names, RtXmlNode *parent, const RtName *name,
                           const RtStep *step)
{
    RtXmlName key = {xmlDictLookup(names, BAD_CAST name->local, -1),
                     name->uri && *name->uri ? xmlDictLookup(names, BAD_CAST name->uri, -1) : NULL};
    RtXmlNode *first = rt_xml_first_namesake(parent, key.local);
    for (RtXmlNode *node = first; node; node = node->namesake)
        if (node->name.uri == key.uri && is_same_step(node->step, step))
            return node;

    RtXmlNode *node = g_new(RtXmlNode, 1);
    *node = (RtXmlNode){.name = key,
                        .shown = name->name,
                        .fixed = step ? step->fixed : NULL,
                        .step = step,
                        .is_any_version = key.uri && g_str_has_suffix(name->uri, "*"),
                        .parent = parent,
                        .namesake = first,
                        .choice = parent->choice};
    if (!parent->children)
        parent->children = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(parent->children, (void *)key.local, node);
    parent->has_attributes |= !step;
    g_ptr_array_add(nodes, node);
    if (step && step->tests)
        add_choice(nodes, names, node);
    return node;
}

/* The node at the end of a path from `start`. */
static RtXmlNode *add_path(GPtrArray *nodes, xmlDict *names, RtXmlNode *start, const RtPath *path)
{
    for (guint i = 0; i < path->steps->len; i++) {
        const RtStep *step = &g_array_index(path->steps, RtStep, i);
        start = child_of(nodes, names, start, &step->name, step);
    }
    return path->attribute.name ? child_of(nodes, names, start, &path->attribute, NULL) : start;
}

static void add_choice(GPtrArray *nodes, xmlDict *names, RtXmlNode *node)
{
    const GArray *tests = node->step->tests;
    RtXmlChoice *choice = g_new(RtXmlChoice, 1);
    *choice = (RtXmlChoice){.node = node,
                            .outer = node->choice,
                            .columns = g_ptr_array_new(),
                            .passed = g_new0(bool, tests->len),
                            .found = g_array_new(FALSE, FALSE, sizeof(RtXmlFound)),
                            .texts = g_string_new(NULL)};
    node->choice = choice;
    for (guint i = 0; i < tests->len; i++) {
        RtXmlNode *tested = add_path(nodes, names, node, g_array_index(tests, RtStepTest, i).path);
        if (!tested->checks)
            tested->checks = g_array_new(FALSE, FALSE, sizeof(RtXmlCheck));
        g_array_append_val(tested->checks, ((RtXmlCheck){choice, i}));
    }
}

static bool is_above(const RtXmlNode *ancestor, const RtXmlNode *node)
{
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

/* Which element repeats under one root. */
typedef struct {
    RtXmlNode *key;
    RtXmlNode *shared; /* the deepest that all the paths pass; it serves if there is no key */
} Repetition;

static void add_column(GPtrArray *nodes, xmlDict *names, GHashTable *roots, const RtColumn *column)
{
    RtXmlNode *node = add_path(nodes, names, nodes->pdata[0], column->path);
    if (!node->columns)
        node->columns = g_ptr_array_new();
    g_ptr_array_add(node->columns, (void *)column);
    if (node->choice)
        g_ptr_array_add(node->choice->columns, (void *)column);

    /* What is chosen or joined is one of several in a row, so it is not what makes the rows. */
    RtXmlNode *element = node->step ? node : node->parent, *root = element;
    if (column->joined_by && element->parent->parent)
        element = element->parent;
    for (; root->parent->parent; root = root->parent)
        if (rt_step_chooses(root->step))
            element = root->parent;

    Repetition *repetition = g_hash_table_lookup(roots, root);
    if (!repetition) {
        repetition = g_memdup2(&(Repetition){NULL, element}, sizeof *repetition);
        g_hash_table_insert(roots, root, repetition);
    }
    while (!is_above(repetition->shared, element))
        repetition->shared = repetition->shared->parent;
    if (column->key)
        repetition->key = element;
}

static void mark_levels(G_GNUC_UNUSED void *root, void *value, G_GNUC_UNUSED void *data)
{
    const Repetition *repetition = value;
    RtXmlNode *node = repetition->key ? repetition->key : repetition->shared;
    for (; node->parent; node = node->parent)
        node->begins_level = true;
}

GPtrArray *rt_xml_paths(const RtInput *input, xmlDict *names)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(free_node);
    g_ptr_array_add(nodes, g_new0(RtXmlNode, 1));
    g_autoptr(GHashTable) roots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < input->read->len; i++) {
        const RtColumn *column = input->read->pdata[i];
        if (column->path)
            add_column(nodes, names, roots, column);
    }
    g_hash_table_foreach(roots, mark_levels, NULL);
    for (guint i = 1; i < nodes->len; i++) {
        RtXmlNode *node = nodes->pdata[i];
        node->level = node->parent->level + (node->begins_level && node->parent->parent);
    }
    return nodes;
}
