/* From <line>, <repeat> and a copybook to the plan and its steps. */
#include "copybook/length_word.h"
#include "format/flat/flat.h"
#include "format/flat/line_job.h"
#include "job/path.h"
#include "job/record_layout.h"
#include "plan/totals.h"

enum { LARGEST_BLOCK = 100000 };

/* Where a <line> or <repeat> stands. */
typedef struct {
    RtPlace place;
    RtLineLoader *lines;
    GPtrArray *siblings; /* RtNode */
    GArray *conditions;
    RtStepRange *range;
} Position;

static bool has_line_elements(const xmlNode *output)
{
    return rt_seek(output->children, "line") || rt_seek(output->children, "repeat");
}

void rt_lines_load_style(RtLoader *loader)
{
    const xmlNode *element = loader->output;
    RtOutput *output = &loader->job->output;
    bool has_elements = has_line_elements(element);
    bool has_lines = has_elements || rt_peek(element, "copybook");
    rt_allow(loader, element, !has_lines, "flush-rows <other-fields>",
             "without lines or a copybook");
    rt_allow(loader, element, !has_lines || !rt_says(element, "header", "true"), "header",
             "without lines or a copybook");
    rt_allow(loader, element, !has_elements, "<field>", "inside a <line> here");
    rt_allow(loader, element, !has_lines, "<field>", "without a copybook");
    rt_allow(loader, element, rt_peek(element, "block"), "block-fill", "with block");
    loader->job->groups_anywhere = has_elements;

    /* Plain fields are one line for each row, and take this way if they need what it has. */
    has_lines |= rt_peek(element, "length") || rt_peek(element, "block") ||
                 rt_says(element, "newline", "rdw");
    RT_FOR_CHILDREN (field, element, "field") {
        has_lines |= !rt_peek(field, "name") || rt_peek(field, "value") ||
                     rt_peek(field, "implied-scale") || rt_peek(field, "sign") ||
                     rt_peek(field, "usage");
    }
    if (!has_lines)
        return;
    const char *place = "where each field is a plain column, and there is no length, block or rdw";
    rt_allow(loader, element, false, "flush-rows <other-fields>", place);
    rt_allow(loader, element, !rt_says(element, "header", "true") || output->format->has_names,
             "header", place);
    output->header &= !has_elements;
    output->lines = rt_pool_make(loader->pool, RtFlatLines);
}

static GArray *steps_of(const Position *at, const RtScope *scope)
{
    GPtrArray *steps = at->lines->all->steps;
    if (steps->len <= scope->index)
        g_ptr_array_set_size(steps, (int)scope->index + 1);
    if (!steps->pdata[scope->index])
        steps->pdata[scope->index] = rt_pool_array(at->place.loader->pool, sizeof(RtLineStep));
    return steps->pdata[scope->index];
}

static void add_condition(Position *at, const RtCondition *condition)
{
    if (!condition->column)
        return;
    GArray *outer = at->conditions;
    at->conditions = rt_pool_array(at->place.loader->pool, sizeof(RtCondition));
    g_array_append_vals(at->conditions, outer->data, outer->len);
    g_array_append_vals(at->conditions, condition, 1);
}

static RtStepRange *add_range(const Position *at)
{
    RtStepRange *range = rt_pool_make(at->place.loader->pool, RtStepRange);
    *range = (RtStepRange){at->lines->all->ranges->len, at->place.scope,
                           .first = steps_of(at, at->place.scope)->len};
    g_ptr_array_add(at->lines->all->ranges, range);
    return range;
}

static void add_children(const Position *at, const xmlNode *parent);

/* `element` is a <line> or a <repeat>, or else the <output> of one line for each row. */
static void add_part(Position at, const xmlNode *element, const RtDirectives *directives)
{
    RtLoader *loader = at.place.loader;
    bool is_repeat = rt_is_element(element, "repeat");
    at.place.line = rt_line(element);
    if (++at.place.depth > RT_MOST_STEPS)
        rt_load_fail(loader, at.place.line, "<repeat> goes too deep; the limit is 128");
    if (rt_load_failed(loader))
        return;
    GArray *outer_steps = steps_of(&at, at.place.scope);
    RtNode *node = rt_build_element(at.place.builder, at.siblings, "", at.place.line);
    node->name = is_repeat ? "repeat" : "line";
    rt_apply_directives(&at.place, node, directives);
    if (node->scope) {
        g_array_append_vals(outer_steps, &(RtLineStep){.instances = node->scope}, 1);
        add_condition(&at, &node->scope->condition);
    }
    GArray *steps = steps_of(&at, at.place.scope);
    if (node->condition.column)
        g_array_append_vals(steps, &(RtLineStep){.condition = &node->condition}, 1);
    add_condition(&at, &node->condition);

    guint first = steps->len;
    if (is_repeat) {
        at.siblings = node->children;
        at.range = add_range(&at);
        add_children(&at, element);
        at.range->end = steps->len;
    } else {
        RtFlatLine *line = rt_load_line(at.lines, &at.place, node, at.conditions, element);
        line->range = at.range;
        g_array_append_vals(steps, &(RtLineStep){.line = line}, 1);
    }
    if (node->condition.column)
        g_array_index(steps, RtLineStep, first - 1).length = steps->len - first;
}

static void add_children(const Position *at, const xmlNode *parent)
{
    RtLoader *loader = at->place.loader;
    if (!has_line_elements(parent))
        rt_load_fail(loader, rt_line(parent), "this <repeat> is empty; put a <line> in it");
    for (const xmlNode *child = parent->children; child; child = child->next) {
        if (!rt_is_element(child, "line") && !rt_is_element(child, "repeat"))
            continue;
        RtDirectives directives = {
            .each = rt_peek(child, "each"),
            .from = rt_peek(child, "from"),
            .order = rt_peek(child, "order"),
            .when = rt_peek(child, "if"),
            .unless = rt_peek(child, "unless"),
            .is = rt_peek(child, "is"),
        };
        add_part(*at, child, &directives);
    }
}

static void load_framing(RtLoader *loader, const xmlNode *element, RtLineLoader *lines)
{
    RtOutput *output = &loader->job->output;
    RtFlatLines *all = lines->all;
    lines->copybook = rt_load_copybook(loader, element);
    all->has_length_words = rt_says(element, "newline", "rdw");
    all->is_ebcdic = rt_charset_family(output->encoding) == RT_FAMILY_EBCDIC;
    size_t usual = lines->copybook && !all->has_length_words ? lines->copybook->root->size : 0;
    all->length = rt_get_number(loader, element, "length", usual, RT_LONGEST_LINE);
    all->block = rt_get_number(loader, element, "block", 0, LARGEST_BLOCK);
    output->has_raw_bytes = all->has_length_words;
    if (output->format->has_sizes &&
        (lines->copybook || all->has_length_words || rt_has_usage(element))) {
        rt_need_byte_charset(loader, element, output->encoding);
        rt_allow(loader, element, !output->adds_mark, "bom",
                 "where there is no copybook, usage or length word");
        output->width_in_bytes = true;
    }
}

static void finish_lines(RtLoader *loader, const xmlNode *element, RtLineLoader *lines)
{
    RtFlatLines *all = lines->all;
    RtOutput *output = &loader->job->output;
    size_t widest = all->length;
    bool uses_numbers = false;
    for (guint i = 0; i < all->lines->len; i++) {
        const RtFlatLine *line = all->lines->pdata[i];
        widest = MAX(widest, line->width);
        uses_numbers |= line->uses_line || line->uses_lines || line->uses_blocks;
    }
    if (all->has_length_words && widest > RT_LONGEST_WITH_LENGTH_WORD)
        rt_load_fail(loader, rt_line(element),
                     "a line is too long for a length word; the limit is 65,531 bytes");
    if (all->block > 0 && !rt_load_failed(loader))
        all->filler = rt_load_filler_line(lines, element, widest);
    output->plan->counts_lines = uses_numbers || all->block > 0;
    rt_allow(loader, element, !output->plan->counts_lines || !loader->job->info.appends, "append",
             "where lines are not counted");
    rt_allow(loader, element, !uses_numbers || output->format->has_sizes, "max-bytes",
             "to CSV whose lines are not counted");
}

void rt_lines_load(RtBuilder *builder, const xmlNode *element)
{
    RtLoader *loader = builder->loader;
    RtFlatLines *all = loader->job->output.lines;
    all->lines = rt_pool_list(loader->pool);
    all->steps = rt_pool_list(loader->pool);
    all->ranges = rt_pool_list(loader->pool);
    RtLineLoader lines = {loader, .all = all};
    load_framing(loader, element, &lines);
    if (rt_load_failed(loader))
        return;
    rt_flat_init(&lines.flat, loader->job);
    lines.flat.escapes_formulas = false; /* it writes only the job's own text */

    /* At depth 1 stands a document's root, which cannot repeat. */
    Position top = {{builder, loader, builder->record, .depth = 1, .line = rt_line(element)},
                    &lines,
                    builder->document->roots,
                    .conditions = rt_pool_array(loader->pool, sizeof(RtCondition))};
    top.range = add_range(&top);
    if (has_line_elements(element)) {
        add_children(&top, element);
    } else {
        if (loader->job->output.header)
            all->heading = rt_load_heading_line(&lines, element);
        add_part(top, element, &(RtDirectives){.each = ""});
    }
    top.range->end = steps_of(&top, builder->record)->len;
    finish_lines(loader, element, &lines);
    rt_flat_clear(&lines.flat);
    rt_build_formulas(builder);
    g_ptr_array_set_size(all->steps, (int)builder->document->scopes->len);
}
