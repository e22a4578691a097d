#include "plan/plan.h"

static bool goes_through(const RtPass *pass, const RtScope *scope)
{
    const RtScope *step = pass->scope;
    while (step->depth > scope->depth)
        step = step->parent;
    return step == scope;
}

/* Makes sure that one pass brings `scope` the rows of `input`. A deeper scope's pass will do. */
static void need_pass(GArray *passes, size_t document, const RtScope *scope, const RtInput *input)
{
    for (guint i = 0; i < passes->len; i++) {
        RtPass *pass = &g_array_index(passes, RtPass, i);
        if (pass->input == input && goes_through(pass, scope)) {
            pass->counts_from = scope->depth;
            return;
        }
    }
    RtPass pass = {document, scope, input, scope->depth, scope};
    /* Rows that come instance by instance let a record be split between instances. */
    if (scope->depth == 0 && scope->children->len == 1 &&
        ((const RtScope *)scope->children->pdata[0])->input == scope->input) {
        pass.order = scope->children->pdata[0];
    }
    g_array_append_val(passes, pass);
}

static void add_passes(RtPlan *plan, size_t document, const RtScope *scope)
{
    for (guint i = 0; i < scope->children->len; i++)
        add_passes(plan, document, scope->children->pdata[i]);

    need_pass(plan->passes, document, scope, scope->input);
    for (guint i = 0; i < scope->totals->len; i++) {
        const RtTotal *total = &g_array_index(scope->totals, RtTotal, i);
        if (!total->groups)
            need_pass(plan->passes, document, scope, total->input);
    }
    plan->has_totals |= rt_scope_has_totals(scope);
}

static bool has_total(const GArray *pieces)
{
    for (guint i = 0; i < pieces->len; i++) {
        const RtColumn *column = g_array_index(pieces, RtPiece, i).column;
        if (column && column->is_total)
            return true;
    }
    return false;
}

typedef struct {
    const RtScope *scope;
    bool knows_totals;
    const RtScope *found;
} Search;

/* Looks for the first child scope, in the document's order. Returns false when the search is
 * over: it was found, or something before it depends on rows still to come. */
static bool seek_streaming(Search *search, const RtNode *node, bool conditional)
{
    if (node->kind != RT_NODE_ELEMENT)
        return node->kind != RT_NODE_TEXT || search->knows_totals || !has_total(node->pieces);
    if (node->scope && node->scope != search->scope) {
        search->found = conditional ? NULL : node->scope;
        return false;
    }
    if (!search->knows_totals && node->condition.column && node->condition.column->is_total)
        return false;
    for (guint i = 0; i < node->attributes->len && !search->knows_totals; i++)
        if (has_total(g_array_index(node->attributes, RtAttribute, i).pieces))
            return false;
    for (guint i = 0; i < node->children->len; i++)
        if (!seek_streaming(search, node->children->pdata[i],
                            conditional || node->condition.column != NULL))
            return false;
    return true;
}

/* `nodes` are the roots, or the scope's element alone. */
static const RtScope *find_streaming_child(Search search, RtNode *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!seek_streaming(&search, nodes[i], false))
            break;
    return search.found;
}

static void find_streaming(RtScope *scope, RtNode *const *nodes, size_t count)
{
    scope->streaming = find_streaming_child((Search){scope, false, NULL}, nodes, count);
    scope->streaming_if_foreseen = find_streaming_child((Search){scope, true, NULL}, nodes, count);
}

static void find_streaming_below(const RtDocumentPlan *document, const GPtrArray *nodes)
{
    for (guint i = 0; nodes && i < nodes->len; i++) {
        RtNode *node = nodes->pdata[i];
        if (node->scope)
            find_streaming(document->scopes->pdata[node->scope->index], &node, 1);
        find_streaming_below(document, node->children);
    }
}

void rt_plan_complete(RtPlan *plan)
{
    plan->passes = g_array_new(FALSE, FALSE, sizeof(RtPass));
    for (guint i = 0; i < plan->documents->len; i++) {
        const RtDocumentPlan *document = plan->documents->pdata[i];
        add_passes(plan, i, document->scopes->pdata[0]);
        find_streaming(document->scopes->pdata[0], (RtNode **)document->roots->pdata,
                       document->roots->len);
        find_streaming_below(document, document->roots);
    }
}

bool rt_plan_streams(const RtPlan *plan)
{
    for (guint i = 0; i < plan->documents->len; i++) {
        const GPtrArray *scopes = ((const RtDocumentPlan *)plan->documents->pdata[i])->scopes;
        for (guint j = 1; j < scopes->len; j++)
            if (((const RtScope *)scopes->pdata[j])->parent->streaming != scopes->pdata[j])
                return false;
    }
    return !plan->counts_lines;
}
