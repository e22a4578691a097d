#include "draft/from_xml.h"

#include "job/path.h"

#define ISO_20022 "urn:iso:std:iso:20022:tech:xsd:"
#define SCHEMA_INSTANCE "http://www.w3.org/2001/XMLSchema-instance"

enum { MOST_COLUMNS = 1000, MOST_CODES = 8, MOST_LINES = 7, MOST_NAME_STEPS = 8 };

/* All the elements, or attributes, that have one path. */
typedef struct Node Node;
struct Node {
    const char *local;
    const xmlNs *ns; /* or NULL */
    bool is_attribute;
    Node *parent;
    GPtrArray *children;
    GPtrArray *instances; /* xmlNode */
    bool has_text;
    size_t weight;    /* how many nodes of the sample stand here and below */
    guint likes;      /* in the latest parent */
    guint most_likes; /* in any */

    /* A leaf, such as Tp/Cd, whose few values tell the kinds of this element apart; or NULL. */
    const Node *code;
    GPtrArray *kinds;
};

typedef struct {
    xmlNode *element;
    GPtrArray *steps; /* words to name it by, from the root */
    guint name_steps; /* how many of the last make its name */
} Column;

typedef struct {
    RtPool *pool;
    GHashTable *nodes;    /* by parent and name */
    GHashTable *prefixes; /* URI → prefix, or "" */
    GHashTable *taken;    /* those prefixes */
    bool has_plain_names; /* some element is in no namespace */
    GRegex *code_name;
    const Node *key; /* NULL once a column has been marked */
    GArray *columns;
    xmlNode *input;
    RtNotes *notes;
} Draft;

/* The sample's paths */

static const char *uri_of(const xmlNs *ns)
{
    return ns ? (const char *)ns->href : "";
}

static Node *count_node(Draft *draft, Node *parent, const xmlNode *instance)
{
    bool is_attribute = instance->type == XML_ATTRIBUTE_NODE;
    g_autofree char *key = g_strdup_printf("%p %d %s %s", (void *)parent, is_attribute,
                                           instance->name, uri_of(instance->ns));
    Node *node = g_hash_table_lookup(draft->nodes, key);
    if (!node) {
        node = rt_pool_make(draft->pool, Node);
        *node = (Node){(const char *)instance->name,
                       instance->ns,
                       is_attribute,
                       parent,
                       .children = rt_pool_list(draft->pool),
                       .instances = rt_pool_list(draft->pool)};
        g_hash_table_insert(draft->nodes, (char *)rt_pool_copy(draft->pool, key), node);
        if (parent)
            g_ptr_array_add(parent->children, node);
    }
    const xmlNode *before =
        node->instances->len ? node->instances->pdata[node->instances->len - 1] : NULL;
    node->likes = before && before->parent == instance->parent ? node->likes + 1 : 1;
    node->most_likes = MAX(node->most_likes, node->likes);
    node->has_text |= is_attribute;
    g_ptr_array_add(node->instances, (void *)instance);
    for (Node *above = node; above; above = above->parent)
        above->weight++;
    return node;
}

static Node *count_element(Draft *draft, Node *parent, const xmlNode *element, size_t depth)
{
    Node *node = count_node(draft, parent, element);
    draft->has_plain_names |= !element->ns;
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (strcmp(uri_of(attribute->ns), SCHEMA_INSTANCE) != 0)
            count_node(draft, node, (const xmlNode *)attribute);
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE && depth < RT_MOST_STEPS)
            count_element(draft, node, child, depth + 1);
        else if (child->type != XML_COMMENT_NODE && child->type != XML_PI_NODE)
            node->has_text |= !xmlIsBlankNode(child);
    }
    return node;
}

static bool has_value(const Node *node)
{
    return node->has_text || (node->parent && node->children->len == 0);
}

/* What repeats */

static bool try_code(Draft *draft, Node *node, const Node *leaf)
{
    GPtrArray *kinds = rt_pool_list(draft->pool);
    const xmlNode *parents[MOST_CODES] = {0}; /* where each kind stood last */
    for (guint i = 0; i < leaf->instances->len; i++) {
        const xmlNode *instance = leaf->instances->pdata[i], *text = instance->children;
        const char *word =
            text && !text->next && text->type == XML_TEXT_NODE ? (const char *)text->content : "";
        for (const Node *step = leaf; step != node; step = step->parent)
            instance = instance->parent;
        guint kind = kinds->len;
        if (!g_ptr_array_find_with_equal_func(kinds, word, g_str_equal, &kind))
            g_ptr_array_add(kinds, (char *)word);
        if (!*word || word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z "_")] || kind == MOST_CODES ||
            parents[kind] == instance->parent)
            return false;
        parents[kind] = instance->parent;
    }
    node->code = kinds->len > 1 ? leaf : NULL;
    node->kinds = kinds;
    return node->code != NULL;
}

static bool find_code(Draft *draft, Node *node, const Node *below)
{
    for (guint i = 0; i < below->children->len; i++) {
        const Node *child = below->children->pdata[i];
        if (child->most_likes == 1 &&
            (child->children->len > 0 ? find_code(draft, node, child)
                                      : g_regex_match(draft->code_name, child->local, 0, NULL) &&
                                            try_code(draft, node, child)))
            return true;
    }
    return false;
}

/* 2 for a list of records, 1 for any other list, and 0 for what does not repeat. */
static int rank_of(const Node *node)
{
    return node->most_likes < 2 ? 0 : node->children->len > 0 && !node->code ? 2 : 1;
}

/* The list that holds most of the document, among the outermost lists of that rank; or NULL. */
static Node *find_list(const Node *node, int rank)
{
    Node *best = NULL;
    for (guint i = 0; i < node->children->len; i++) {
        Node *child = node->children->pdata[i];
        Node *list = rank_of(child) == rank ? child
                     : rank_of(child) == 0  ? find_list(child, rank)
                                            : NULL;
        if (list && (!best || list->weight > best->weight))
            best = list;
    }
    return best;
}

static void find_codes(Draft *draft, Node *node)
{
    if (node->most_likes > 1)
        find_code(draft, node, node);
    for (guint i = 0; i < node->children->len; i++)
        find_codes(draft, node->children->pdata[i]);
}

/* NULL if nothing repeats. */
static Node *find_key(const Node *root)
{
    Node *key = find_list(root, 2);
    for (Node *inner = key; inner; inner = find_list(key, 2))
        key = inner;
    return key ? key : find_list(root, 1);
}

/* The columns */

static const char *declare_namespace(Draft *draft, const xmlNs *ns, bool may_be_default)
{
    const char *uri = uri_of(ns), *prefix = g_hash_table_lookup(draft->prefixes, uri);
    if (prefix && (*prefix || may_be_default))
        return prefix;
    prefix = ns->prefix                                  ? (const char *)ns->prefix
             : may_be_default && !draft->has_plain_names ? ""
                                                         : "n";
    while (g_hash_table_contains(draft->taken, prefix))
        prefix = rt_pool_printf(draft->pool, "n%u%s", g_hash_table_size(draft->taken), prefix);
    g_hash_table_add(draft->taken, (char *)prefix);
    g_hash_table_insert(draft->prefixes, (char *)uri, (char *)prefix);
    if (g_str_equal(prefix, "xml"))
        return prefix;

    /* ISO 20022 puts the version last: camt.053.001.08. */
    if (g_regex_match_simple("^" ISO_20022 "[a-z]{4}(\\.\\d{3}){2}\\.\\d\\d$", uri, 0, 0)) {
        uri = rt_pool_printf(draft->pool, "%.*s*", (int)(strlen(uri) - strlen("001.08")), uri);
        rt_note(draft->notes, RT_NOTE_INPUT,
                "The * in the namespace fits every version, though some paths may differ between "
                "them.");
    }
    xmlNode *element = xmlNewChild(draft->input, NULL, BAD_CAST "namespace", NULL);
    if (draft->columns->len > 0)
        xmlAddPrevSibling(g_array_index(draft->columns, Column, 0).element, element);
    if (*prefix)
        xmlNewProp(element, BAD_CAST "prefix", BAD_CAST prefix);
    xmlNewProp(element, BAD_CAST "uri", BAD_CAST uri);
    return prefix;
}

static const char *step_of(Draft *draft, const Node *node)
{
    const char *prefix = node->ns ? declare_namespace(draft, node->ns, !node->is_attribute) : "";
    return rt_pool_printf(draft->pool, "%s%s%s%s", node->is_attribute ? "@" : "", prefix,
                          *prefix ? ":" : "", node->local);
}

static const char *path_between(Draft *draft, const Node *upper, const Node *node)
{
    if (node->parent == upper)
        return step_of(draft, node);
    return rt_pool_printf(draft->pool, "%s/%s", path_between(draft, upper, node->parent),
                          step_of(draft, node));
}

static bool is_within(const Node *node, const Node *upper)
{
    while (node && node != upper)
        node = node->parent;
    return node != NULL;
}

/* How a path has come to a node. */
typedef struct {
    const char *path;
    GPtrArray *steps;
    bool is_joined;
    bool is_chosen;
    const Node *code; /* which the path has fixed */
} Way;

static void add_column(Draft *draft, const Node *node, Way way)
{
    Column column = {xmlNewChild(draft->input, NULL, BAD_CAST "column", NULL),
                     rt_pool_list(draft->pool), 1};
    g_ptr_array_extend(column.steps, way.steps, NULL, NULL);
    g_array_append_val(draft->columns, column);
    xmlNewProp(column.element, BAD_CAST "name", NULL);
    xmlNewProp(column.element, BAD_CAST "path", BAD_CAST way.path);
    if (way.is_joined) {
        xmlNewProp(column.element, BAD_CAST "joined-by", BAD_CAST " ");
    } else if (draft->key && !way.is_chosen && is_within(node, draft->key)) {
        xmlNewProp(column.element, BAD_CAST "key", BAD_CAST "true");
        draft->key = NULL;
    }
}

static void add_columns(Draft *draft, const Node *node, const Node *key, Way way);

/* For the node's instances that fit `choice`, which may be empty. */
static void add_instance(Draft *draft, const Node *node, const Node *key, Way way,
                         const char *choice, const char *word)
{
    way.path = rt_pool_printf(draft->pool, "%s/%s%s", way.path, step_of(draft, node), choice);
    way.is_chosen |= *choice != '\0';
    g_ptr_array_add(way.steps, (char *)word);
    if (has_value(node) && node != way.code)
        add_column(draft, node, way);
    for (guint i = 0; i < node->children->len && draft->columns->len < MOST_COLUMNS; i++)
        add_columns(draft, node->children->pdata[i], key, way);
    if (node == draft->key)
        add_column(draft, node, way);
    g_ptr_array_set_size(way.steps, (int)way.steps->len - 1);
}

static void add_columns(Draft *draft, const Node *node, const Node *key, Way way)
{
    if (node->most_likes < 2 || is_within(key, node)) {
        add_instance(draft, node, key, way, "", node->local);
    } else if (node->code) {
        const char *test = path_between(draft, node, way.code = node->code);
        for (guint i = 0; i < node->kinds->len; i++) {
            const char *kind = node->kinds->pdata[i];
            add_instance(draft, node, key, way,
                         rt_pool_printf(draft->pool, "[%s='%s']", test, kind), kind);
        }
    } else if (node->children->len == 0 && node->most_likes <= MOST_LINES &&
               g_str_has_suffix(node->local, "Line")) {
        rt_note(draft->notes, RT_NOTE_STRUCTURE,
                "Only the first %u of each %s are read. To read all, use joined-by.",
                node->most_likes, node->local);
        for (guint i = 1; i <= node->most_likes; i++)
            add_instance(draft, node, key, way, rt_pool_printf(draft->pool, "[%u]", i),
                         rt_pool_printf(draft->pool, "%s%u", node->local, i));
    } else {
        way.is_joined = true;
        add_instance(draft, node, key, way, "", node->local);
    }
}

static char *name_of(const Column *column)
{
    return g_strjoinv("_", (char **)column->steps->pdata + column->steps->len - column->name_steps);
}

/* A column is named by as few of its last steps as set it apart, or else by a number too. */
static void name_columns(Draft *draft)
{
    Column *columns = (Column *)(void *)draft->columns->data;
    for (guint round = 1; round <= MOST_NAME_STEPS; round++) {
        GHashTable *named = rt_pool_table(draft->pool);
        for (guint i = 0; i < draft->columns->len; i++) {
            char *name = rt_pool_keep(draft->pool, name_of(&columns[i]), g_free);
            Column *other = g_hash_table_lookup(named, name);
            if (!other)
                g_hash_table_insert(named, name, &columns[i]);
            for (Column *both[] = {other, &columns[i], NULL}, **one = both; *one; one++)
                (*one)->name_steps = MIN((*one)->steps->len, MIN(round + 1, MOST_NAME_STEPS));
            const char *numbered = other ? rt_pool_printf(draft->pool, "%s %u", name, i + 1) : name;
            xmlSetProp(columns[i].element, BAD_CAST "name", BAD_CAST numbered);
        }
    }
}

bool rt_draft_from_xml(const xmlDoc *document, xmlNode *input, xmlNode *output, RtNotes *notes)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autoptr(GRegex) code_name =
        g_regex_new("(cd|code|type|tp|kind|qualifier)$", G_REGEX_CASELESS, 0, NULL);
    Draft draft = {pool,
                   rt_pool_table(pool),
                   rt_pool_table(pool),
                   rt_pool_table(pool),
                   .code_name = code_name,
                   .columns = rt_pool_array(pool, sizeof(Column)),
                   .input = input,
                   .notes = notes};
    Node *root = count_element(&draft, NULL, xmlDocGetRootElement(document), 1);
    find_codes(&draft, root);
    const Node *key = draft.key = find_key(root);
    xmlNewProp(input, BAD_CAST "format", BAD_CAST "xml");
    xmlNewProp(output, BAD_CAST "format", BAD_CAST "csv");
    rt_note(notes, RT_NOTE_STRUCTURE,
            "%s%s makes a row. If another element should, put key=\"true\" on a column in that.",
            key ? "Each " : "Nothing repeats in the sample, so it", key ? key->local : "");
    add_columns(&draft, root, key, (Way){"", .steps = rt_pool_list(pool)});
    name_columns(&draft);
    if (draft.columns->len >= MOST_COLUMNS)
        rt_note(notes, RT_NOTE_STRUCTURE, "Only the sample's first 1,000 paths have a column.");
    return draft.columns->len > 0;
}
