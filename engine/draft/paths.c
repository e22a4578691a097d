#include "draft/paths.h"

#include "draft/forms.h"
#include "job/path.h"

#define STAND_IN_URI "urn:example:"

typedef struct {
    RtPool *pool;
    GHashTable *namespaces; /* every prefix that a header may have */
    GHashTable *declared;   /* those that the job has */
    GHashTable *nodes; /* each node that has a column → the last number tried after its name */
    xmlNode *output;
    RtNotes *notes;
} Paths;

static void offer_prefixes(Paths *paths, const char *header)
{
    for (const char *at = header; *at; at += *at != '\0') {
        size_t size = strcspn(at, "/@[: ");
        if (at[size] == ':') {
            const char *prefix = rt_pool_slice(paths->pool, at, size);
            g_hash_table_insert(paths->namespaces, (char *)prefix, (char *)prefix);
        }
        at += size;
    }
}

/* NULL unless the header is a path. `@id` comes back under a step that stands for the row. */
static RtPath *parse_header(Paths *paths, const char *header)
{
    if ((!strchr(header, '/') && header[0] != '@' && !strstr(header, "[@")) ||
        strstr(header, " /") || strstr(header, "/ "))
        return NULL;
    offer_prefixes(paths, header);
    g_autofree char *text = g_strconcat(header[0] == '/' ? "row" : "row/", header, NULL);
    RtPath *path = rt_path_parse(paths->pool, text, paths->namespaces, NULL);
    if (path)
        g_array_remove_index(path->steps, 0);
    bool fits = path && path->steps->len + 2 <= RT_MOST_STEPS;
    return fits && (path->steps->len > 0 || path->attribute.name) ? path : NULL;
}

static bool is_name(const char *text)
{
    return xmlValidateNCName(BAD_CAST text, 0) == 0;
}

/* "Unit price (€)" becomes Unit_price, and "2026" _2026. Free it. */
static char *xml_name(const char *header)
{
    g_autofree char *composed = g_utf8_normalize(header, -1, G_NORMALIZE_NFC);
    GString *name = g_string_new(NULL);
    bool gap = false;
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        char probe[8] = "_";
        g_unichar_to_utf8(g_utf8_get_char(at), probe + 1);
        /* Newer parsers take signs such as € in a name, but older ones do not. */
        bool is_sign = g_utf8_get_char(at) > 0xFF && g_unichar_ispunct(g_utf8_get_char(at));
        if (is_name(probe) && !is_sign)
            g_string_append(name, gap && name->len > 0 ? probe : probe + 1);
        gap = !is_name(probe);
    }
    if (name->len == 0)
        g_string_append(name, "column");
    if (!is_name(name->str))
        g_string_prepend_c(name, '_');
    return g_string_free(name, FALSE);
}

static void declare_prefix(Paths *paths, const RtName *name)
{
    const char *prefix = name->uri;
    if (!prefix || xmlStrEqual(BAD_CAST prefix, XML_XML_NAMESPACE) ||
        !g_hash_table_add(paths->declared, g_strdup(prefix)))
        return;
    g_autofree char *uri = g_strconcat(STAND_IN_URI, prefix, NULL);
    xmlNode *declaration = xmlNewChild(paths->output, NULL, BAD_CAST "namespace", NULL);
    xmlNewProp(declaration, BAD_CAST "prefix", BAD_CAST prefix);
    xmlNewProp(declaration, BAD_CAST "uri", BAD_CAST uri);
    rt_note(paths->notes, RT_NOTE_STRUCTURE, "Put the real URI of the prefix %s in place of %s.",
            prefix, uri);
}

/* Appends the path to `text`. False, with nothing appended, if another column has that node. */
static bool claim_path(Paths *paths, const RtPath *path, GString *text)
{
    GString *node = g_string_new(NULL);
    for (guint i = 0; i < path->steps->len; i++) {
        g_autofree char *key = rt_step_key(&g_array_index(path->steps, RtStep, i));
        g_string_append_printf(node, "%s/", key);
    }
    g_string_append(node, path->attribute.name ? path->attribute.name : "");
    g_autofree char *key = g_string_free(node, FALSE);
    if (g_hash_table_contains(paths->nodes, key))
        return false;
    g_hash_table_insert(paths->nodes, g_steal_pointer(&key), GUINT_TO_POINTER(1));

    for (guint i = 0; i < path->steps->len; i++) {
        const RtStep *step = &g_array_index(path->steps, RtStep, i);
        rt_step_append(g_string_append_c(text, '/'), step);
        declare_prefix(paths, &step->name);
        for (guint k = 0; k < step->fixed->len; k++)
            declare_prefix(paths, &g_array_index(step->fixed, RtFixedAttribute, k).name);
    }
    if (path->attribute.name)
        g_string_append_printf(text, "/@%s", path->attribute.name);
    declare_prefix(paths, &path->attribute);
    return true;
}

/* Names that come out the same are numbered: a_b, a_b_2. */
static void claim_name(Paths *paths, const char *header, GString *text)
{
    g_autofree char *stem = xml_name(header);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(paths->nodes, stem));
    for (bool claimed = false; !claimed;) {
        g_autofree char *name =
            ++number > 1 ? g_strdup_printf("%s_%u", stem, number) : g_strdup(stem);
        claimed =
            claim_path(paths, rt_path_parse(paths->pool, name, paths->namespaces, NULL), text);
    }
    g_hash_table_insert(paths->nodes, g_steal_pointer(&stem), GUINT_TO_POINTER(number));
}

/* What must stand above the headers' own steps for there to be a root, and a row within it. */
static const char *steps_above(const GPtrArray *parsed)
{
    size_t shared = 2;
    for (guint i = 0; i < parsed->len; i++) {
        if (!parsed->pdata[i])
            return "/rows/row";
        shared = MIN(shared, rt_path_shared_steps(parsed->pdata[0], parsed->pdata[i]));
    }
    return shared == 2 ? "" : shared == 1 ? "/rows" : "/rows/row";
}

void rt_draft_paths(const RtSample *sample, xmlNode *input, xmlNode *output, RtNotes *notes)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autoptr(GHashTable) namespaces = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) declared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Paths paths = {pool, namespaces, declared, nodes, output, notes};
    g_autoptr(GPtrArray) parsed = g_ptr_array_new();
    for (guint i = 0; i < sample->columns->len; i++)
        g_ptr_array_add(parsed,
                        parse_header(&paths, ((RtSampleColumn *)sample->columns->pdata[i])->name));

    /* A lone column is what repeats, and needs no row around it. */
    const char *above = parsed->len == 1 && !parsed->pdata[0] ? "/rows" : steps_above(parsed);
    bool nests = false;
    for (guint i = 0; i < sample->columns->len; i++) {
        const char *header = ((RtSampleColumn *)sample->columns->pdata[i])->name;
        g_autoptr(GString) text = g_string_new(above);
        if (parsed->pdata[i] && claim_path(&paths, parsed->pdata[i], text))
            nests = true;
        else
            claim_name(&paths, header, text);
        xmlNode *column = rt_sample_declare(sample->columns->pdata[i], input);
        xmlNewProp(column, BAD_CAST "path", BAD_CAST text->str);
        /* Digits and marks alone may be a code, and a flat job has no example to tell. */
        g_autoptr(RtColumnForm) form = rt_column_form_find(sample->columns->pdata[i], notes);
        if (form->has_words)
            rt_column_form_declare(form, column);
    }
    if (nests)
        rt_note(notes, RT_NOTE_STRUCTURE,
                "Headers that look like paths are taken as paths. To gather rows under one parent, "
                "put key=\"true\" on the column whose element repeats.");
}
