/* Finds the column for each value of an outline: by name, and then by the example's values. A wrong
 * match is worse than none, so what could be chance is only suggested. */
#include "draft/forms.h"
#include "draft/outline.h"
#include "job/placeholder.h"

enum { MOST_NAME_STEPS = 8, ENOUGH_EVIDENCE = 3 };

typedef struct {
    const RtSampleColumn *column;
    RtColumnForm *form;
    bool used;
} Candidate;

typedef struct {
    GArray *candidates;
    GPtrArray *leaves; /* the outlines that take a value */
    guint row_count;
} Matcher;

static bool suits_placeholder(const char *name)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autofree char *placeholder = g_strdup_printf("{%s}", name);
    const GArray *tokens = rt_tokens_parse(pool, placeholder, false, NULL);
    const RtToken *token = tokens && tokens->len == 1 ? &g_array_index(tokens, RtToken, 0) : NULL;
    return token && token->kind == RT_PIECE_COLUMN && strcmp(token->text, name) == 0;
}

static Candidate *candidate_at(const Matcher *matcher, guint i)
{
    return &g_array_index(matcher->candidates, Candidate, i);
}

static void assign(RtOutline *outline, Candidate *candidate)
{
    outline->column = candidate->column;
    candidate->used = true;
}

/* The keys of an outline's name, of its parent's name and its own, and so on up. */
static GPtrArray *name_keys(const RtOutline *outline)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (; outline && outline->kind != RT_OUTLINE_TEXT && keys->len < MOST_NAME_STEPS;
         outline = outline->parent) {
        g_autofree char *own = rt_loose_name(outline->local);
        g_ptr_array_add(keys, g_strconcat(own, keys->len ? keys->pdata[keys->len - 1] : "", NULL));
    }
    return keys;
}

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static void add_to_index(GHashTable *index, const char *key, void *item)
{
    GPtrArray *items = g_hash_table_lookup(index, key);
    if (!items)
        g_hash_table_insert(index, g_strdup(key), items = g_ptr_array_new());
    if (items->len == 0 || items->pdata[items->len - 1] != item)
        g_ptr_array_add(items, item);
}

static void match_names(const Matcher *matcher)
{
    g_autoptr(GHashTable) outlines = new_index();
    for (guint i = 0; i < matcher->leaves->len; i++) {
        g_autoptr(GPtrArray) keys = name_keys(matcher->leaves->pdata[i]);
        for (guint k = 0; k < keys->len; k++)
            add_to_index(outlines, keys->pdata[k], matcher->leaves->pdata[i]);
    }
    for (guint i = 0; i < matcher->candidates->len; i++) {
        Candidate *candidate = candidate_at(matcher, i);
        g_autofree char *key = rt_loose_name(candidate->column->name);
        const GPtrArray *named = *key ? g_hash_table_lookup(outlines, key) : NULL;
        for (guint k = 0; named && k < named->len; k++) {
            RtOutline *outline = named->pdata[k];
            if (named->len == 1 && !outline->column)
                assign(outline, candidate);
            else
                outline->maybe = candidate->column;
        }
    }
}

/* Each value → the candidates that have it in one of the rows with at least `least` hits. */
static GHashTable *index_values(const Matcher *matcher, const guint *hits, guint least)
{
    GHashTable *index = new_index();
    for (guint i = 0; i < matcher->candidates->len; i++)
        for (guint row = 0; row < matcher->row_count; row++)
            if (hits[row] >= least)
                add_to_index(index, candidate_at(matcher, i)->form->keys->pdata[row],
                             candidate_at(matcher, i));
    return index;
}

static GHashTable *value_keys(const RtOutline *outline)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outline->values->len; i++)
        g_hash_table_add(
            keys, rt_value_key(outline->values->pdata[i], strlen(outline->values->pdata[i])));
    g_hash_table_remove(keys, "");
    return keys;
}

/* The one candidate that has all of the outline's values, or else the one whose name it has too.
 * `evidence` grows with their length; single characters add nothing. */
static Candidate *find_holder(GHashTable *index, const RtOutline *outline, size_t *evidence)
{
    g_autoptr(GHashTable) keys = value_keys(outline);
    g_autoptr(GList) list = g_hash_table_get_keys(keys);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    Candidate *holder = NULL;
    guint holders = 0;
    *evidence = 0;
    for (const GList *key = list; key; key = key->next) {
        *evidence += strlen(key->data) - 1;
        const GPtrArray *candidates = g_hash_table_lookup(index, key->data);
        for (guint i = 0; candidates && i < candidates->len; i++) {
            Candidate *candidate = candidates->pdata[i];
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, candidate)) + 1;
            g_hash_table_insert(counts, candidate, GUINT_TO_POINTER(count));
            if (count < g_hash_table_size(keys))
                continue;
            if (candidate->column == outline->maybe)
                return candidate;
            holder = candidate;
            holders++;
        }
    }
    return holders == 1 ? holder : NULL;
}

/* Counts, for each row, how many of the example's matched values it has. Returns the most. */
static guint count_hits(const Matcher *matcher, guint *hits)
{
    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < matcher->candidates->len; i++)
        g_hash_table_insert(candidates, (void *)candidate_at(matcher, i)->column,
                            candidate_at(matcher, i));
    guint most = 0;
    for (guint i = 0; i < matcher->leaves->len; i++) {
        const RtOutline *outline = matcher->leaves->pdata[i];
        const Candidate *candidate = g_hash_table_lookup(candidates, outline->column);
        g_autoptr(GHashTable) keys = value_keys(outline);
        for (guint row = 0; candidate && row < matcher->row_count; row++) {
            hits[row] += g_hash_table_contains(keys, candidate->form->keys->pdata[row]);
            most = MAX(most, hits[row]);
        }
    }
    return most;
}

/* A short value, such as 1, is in many a column by chance. It counts only in the rows that the
 * example was evidently made from, and for a column that has no other place. */
static void match_values(const Matcher *matcher, const guint *hits, guint least_hits)
{
    g_autoptr(GHashTable) index = index_values(matcher, hits, least_hits);
    for (guint i = 0; i < matcher->leaves->len; i++) {
        RtOutline *outline = matcher->leaves->pdata[i];
        size_t evidence = 0;
        Candidate *holder = outline->column ? NULL : find_holder(index, outline, &evidence);
        if (!holder)
            continue;
        if (evidence >= ENOUGH_EVIDENCE || holder->column == outline->maybe ||
            (least_hits > 0 && !holder->used))
            assign(outline, holder);
        else if (!outline->maybe && !holder->used)
            outline->maybe = holder->column;
    }
}

static void collect_leaves(RtOutline *outline, GPtrArray *leaves)
{
    if (outline->takes_value)
        g_ptr_array_add(leaves, outline);
    for (guint i = 0; i < outline->children->len; i++)
        collect_leaves(outline->children->pdata[i], leaves);
}

/* Returns whether a column goes into the outline. */
static bool drop_unmatched_options(RtOutline *outline)
{
    bool matched = outline->column;
    for (guint i = outline->children->len; i-- > 0;) {
        RtOutline *child = outline->children->pdata[i];
        if (drop_unmatched_options(child))
            matched = true;
        else if (child->optional)
            g_ptr_array_remove_index(outline->children, i);
    }
    return matched;
}

void rt_outline_match(RtOutline *root, const RtSample *sample, xmlNode *input, RtNotes *notes)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    Matcher matcher = {candidates, leaves, sample->row_count};
    for (guint i = 0; i < sample->columns->len; i++) {
        const RtSampleColumn *column = sample->columns->pdata[i];
        RtColumnForm *form = rt_column_form_find(column, notes);
        if (!sample->has_header || column->position || form->rules.type != RT_TYPE_TEXT)
            rt_column_form_declare(form, rt_sample_declare(column, input));
        if (!suits_placeholder(column->name)) {
            rt_column_form_free(form);
            rt_note(notes, RT_NOTE_UNUSED,
                    "%s, which no placeholder can name; rename it in the file", column->name);
            continue;
        }
        Candidate candidate = {column, form, false};
        g_array_append_val(candidates, candidate);
    }
    collect_leaves(root, leaves);

    match_names(&matcher);
    guint *hits = g_new0(guint, sample->row_count + 1);
    match_values(&matcher, hits, 0);
    guint most = count_hits(&matcher, hits);
    if (most > 0)
        match_values(&matcher, hits, most);
    g_free(hits);
    drop_unmatched_options(root);

    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = candidate_at(&matcher, i);
        if (!candidate->used)
            rt_note(notes, RT_NOTE_UNUSED, "{%s}", candidate->column->name);
        rt_column_form_free(candidate->form);
    }
}
