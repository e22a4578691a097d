#include "plan/directives.h"

#include "job/column_names.h"
#include "plan/totals.h"

/* Directives have their prefix only in a template. */
static const char *worded(const RtPlace *place, const char *text)
{
    g_autoptr(GString) words = g_string_new(text);
    if (!place->loader->template)
        g_string_replace(words, "rt:", "", 0);
    return rt_pool_copy(place->loader->scratch, words->str);
}

static void refuse(const RtPlace *place, const char *fault)
{
    rt_load_fail(place->loader, place->line, "%s", worded(place, fault));
}

const RtColumn *rt_find_value(const RtPlace *place, const char *name)
{
    g_autofree char *bare = g_strstrip(g_strdup(name));
    if (!*bare)
        rt_load_fail(place->loader, place->line, "a directive lacks a column's name; add it");
    if (*bare == '{')
        rt_load_fail(place->loader, place->line, "a directive takes no braces; remove those of %s",
                     rt_load_quote(place->loader, bare));
    const RtColumn *total = rt_build_total(place->builder, place->scope, bare);
    return total ? total
                 : rt_find_column(place->loader, place->scope->input, bare, RT_FIND_OUTWARDS,
                                  place->line);
}

/* For what must be known of each row. */
static const RtColumn *find_column(const RtPlace *place, const char *name, const char *purpose)
{
    const RtColumn *column = rt_find_value(place, name);
    if (column && column->is_total)
        rt_load_fail(place->loader, place->line,
                     "%s is a total, which is known only after the last row, so nothing can be %s "
                     "by it; name a column",
                     rt_load_quote(place->loader, column->name), purpose);
    return column && !column->is_total ? column : NULL;
}

/* Placeholders */

/* The least or greatest value is written as it came, so each must be fit for that. */
static const RtColumn *find_aggregate(const RtPlace *place, const RtToken *token, bool in_attribute)
{
    const RtColumn *result =
        rt_build_placeholder_total(place->builder, place->scope, token, place->line);
    if (result && (token->function == RT_MIN || token->function == RT_MAX))
        rt_build_written(place->builder,
                         rt_find_column(place->loader, place->scope->input, token->text,
                                        RT_FIND_OWN, place->line)
                             ->shown,
                         in_attribute, place->line);
    return result;
}

static void add_piece(const RtPlace *place, GArray *pieces, const RtToken *token, bool in_attribute)
{
    RtLoader *loader = place->loader;
    RtPiece piece = {.kind = token->kind, .is_param = token->is_param};
    if (token->kind == RT_PIECE_COLUMN || token->kind == RT_PIECE_TOTAL) {
        const RtColumn *column = token->kind == RT_PIECE_TOTAL
                                     ? find_aggregate(place, token, in_attribute)
                                     : rt_find_value(place, token->text);
        if (column)
            rt_build_value(place->builder, place->scope, pieces, column, in_attribute, place->line);
        return;
    }
    if (token->is_param)
        piece.text = rt_param(loader, place->line, token->text);
    else
        piece.text = rt_pool_copy(loader->pool, token->text);
    if (token->kind == RT_PIECE_POSITION && !place->scope->parent && !place->in_split)
        refuse(place, "nothing repeats here, so there is no position(); use it within rt:each");
    if (rt_piece_counts_lines(token->kind) && loader->job->output.format->has_paths)
        rt_load_fail(loader, place->line, "line(), lines() and blocks() stand only in a <line>");
    loader->job->uses_id |= token->kind == RT_PIECE_ID;
    loader->job->info.uses_sequence |= token->kind == RT_PIECE_SEQUENCE;
    loader->job->uses_now |= token->kind == RT_PIECE_NOW;
    g_array_append_val(pieces, piece);
}

void rt_add_pieces(const RtPlace *place, GArray *pieces, const char *text, bool in_attribute)
{
    GError *error = NULL;
    const GArray *tokens = rt_tokens_parse(place->loader->scratch, text, false, &error);
    if (!tokens)
        rt_load_fail_with(place->loader, place->line, error);
    for (guint i = 0; tokens && i < tokens->len; i++)
        add_piece(place, pieces, &g_array_index(tokens, RtToken, i), in_attribute);
}

/* Directives */

static const char *fault_of(const RtPlace *place, const RtDirectives *all)
{
    if (place->depth == 1 && (all->each || all->split))
        return "the root cannot repeat; put another element around it, or for a file each say "
               "mode=\"row\" or put a {COLUMN} in the pattern";
    if (place->depth == 1 && (all->when || all->unless))
        return "the root is always written; leave rows out with <input where=\"…\">";
    if (all->from && !all->each)
        return "rt:from says what rt:each goes over; add rt:each=\"\"";
    if (all->order && !all->each)
        return "rt:order sorts what rt:each makes; add rt:each=\"\"";
    if (all->each && place->in_split)
        return "rt:each cannot stand inside rt:split; put it on an element further out";
    if (!all->split != !all->by || (all->by && !*all->by))
        return "rt:split and rt:by go together; write rt:split=\"COLUMN\" rt:by=\";\"";
    if (all->when && all->unless)
        return "rt:if and rt:unless cannot share an element; test one column, computed with sql";
    if (all->is && !all->when && !all->unless)
        return "rt:is has nothing to compare; add rt:if=\"COLUMN\" or rt:unless=\"COLUMN\"";
    return NULL;
}

static void repeat(RtPlace *place, RtNode *node, const RtDirectives *all)
{
    const RtInput *input = place->scope->input;
    if (all->from)
        input = rt_find_input(place->loader, all->from, strlen(all->from));
    if (!input) {
        rt_load_fail(place->loader, place->line, "no input is named %s; give %s one's name",
                     rt_load_quote(place->loader, all->from), worded(place, "rt:from"));
        return;
    }
    if (!rt_build_need_within(place->builder, place->scope, input, worded(place, "rt:from"),
                              place->line))
        return;
    place->scope = rt_build_scope(place->builder, place->scope, node, input);
    place->scope->per_row = !all->each[strspn(all->each, " \t\r\n")];
    g_auto(GStrv) names = g_strsplit(place->scope->per_row ? "" : all->each, ",", -1);
    for (char **name = names; *name; name++) {
        const RtColumn *key = find_column(place, *name, "grouped");
        if (key)
            rt_build_key(place->builder, place->scope, key);
    }
}

/* Whether `text` ends in a space and this word, which is then cut off. */
static bool cut_word(char *text, const char *word)
{
    char *space = strrchr(text, ' ');
    bool is_there = space && g_ascii_strcasecmp(space + 1, word) == 0;
    if (is_there)
        *space = '\0';
    return is_there;
}

static void sort(const RtPlace *place, const char *order)
{
    RtLoader *loader = place->loader;
    for (const char *const *item =
             rt_load_list(loader, worded(place, "rt:order"), order, place->line);
         *item; item++) {
        g_autofree char *name = g_strdup(*item);
        bool descends = !cut_word(name, "asc") && cut_word(name, "desc");
        const RtColumn *column = find_column(place, name, "sorted");
        if (!column)
            return;
        RtSortKey key = {rt_reach(loader, place->scope->input, column), descends};
        g_array_append_val(place->scope->order, key);
    }
    loader->job->sorts_instances = true;
}

static void split(RtPlace *place, RtNode *node, const RtDirectives *all)
{
    const RtColumn *column = find_column(place, all->split, "split");
    if (!column)
        return;
    if (column->rules.type != RT_TYPE_TEXT || column->as == RT_AS_XML)
        rt_load_fail(place->loader, place->line,
                     "only plain text can be split; remove type or as from column %s",
                     rt_load_quote(place->loader, column->name));
    node->split = rt_build_use(place->builder, place->scope, column);
    node->split_by = all->by;
    place->in_split = true;
}

/* What rt:is says, as a value of the column's type. */
static const char *wanted_value(const RtPlace *place, const RtColumn *column, const char *text)
{
    RtColumn plain = {.rules = {.type = column->rules.type,
                                .date_format = column->rules.date_format,
                                .decimal = ".",
                                .scale = -1}};
    RtCell value = rt_cell_of(text);
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (rt_typed_value(&plain.rules, &value, buffer, NULL))
        return rt_pool_printf(place->loader->pool, "%.*s", (int)value.size, value.text);
    rt_load_fail(place->loader, place->line,
                 "column %s is never %s; write %s as a value of its type, such as 1234.50, "
                 "2026-12-24 or true",
                 rt_load_quote(place->loader, column->name), rt_load_quote(place->loader, text),
                 worded(place, "rt:is"));
    return NULL;
}

/* On a repeating element the test picks rows, unless it is about a total or the parts of a split.
 */
static void test(const RtPlace *place, RtNode *node, const RtDirectives *all)
{
    const RtColumn *column = rt_find_value(place, all->when ? all->when : all->unless);
    if (!column)
        return;
    RtCondition condition = {rt_reach(place->loader, place->scope->input, column),
                             all->is ? wanted_value(place, column, all->is) : NULL,
                             all->unless != NULL};
    if (node->scope && condition.column != node->split && !column->is_total) {
        place->scope->condition = condition;
    } else {
        rt_build_use(place->builder, place->scope, column);
        node->condition = condition;
    }
}

void rt_apply_directives(RtPlace *place, RtNode *node, const RtDirectives *all)
{
    const char *fault = fault_of(place, all);
    if (fault) {
        refuse(place, fault);
        return;
    }
    if (all->each)
        repeat(place, node, all);
    if (all->order)
        sort(place, all->order);
    if (all->split)
        split(place, node, all);
    if (all->when || all->unless)
        test(place, node, all);
}
