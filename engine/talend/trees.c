#include "talend/trees.h"

#include "talend/context.h"
#include "talend/options.h"

typedef struct {
    TalendTarget *target;
    TalendMapping *mapping;
    const TalendBranch *document;
    guint sorted; /* how many sort keys the groups so far have taken */
    unsigned loops;
    bool repeats; /* some element so far does */
} Writer;

/* The root, or an element that repeats, with the values that stand once in it. */
typedef struct {
    GString *names;
    GHashTable *sql;
} Level;

TalendBranch *talend_add_branch(RtPool *pool, TalendBranch *parent, TalendBranchKind kind,
                                const char *name)
{
    TalendBranch *branch = rt_pool_make(pool, TalendBranch);
    *branch = (TalendBranch){kind, name, .text = "", .children = rt_pool_list(pool)};
    if (parent)
        g_ptr_array_add(parent->children, branch);
    return branch;
}

static const char *checked_name(Writer *writer, const char *name)
{
    if (xmlValidateQName(BAD_CAST name, 0) == 0)
        return name;
    talend_unsettled(writer->mapping, writer->target->component,
                     "a name in its tree is no fixed name of XML; replace TODO in the template");
    return "TODO";
}

static const char *text_of(Writer *writer, const TalendBranch *branch, Level *level)
{
    TalendMapping *mapping = writer->mapping;
    if (talend_is_written_password(branch->name,
                                   branch->value.sql ? branch->value.fixed : branch->text)) {
        talend_unsettled(mapping, writer->target->component,
                         "%s may be a password; replace TODO in the template by a parameter",
                         branch->name);
        return "{TODO()}";
    }
    if (branch->value.sql && branch->value.is_nullable && *branch->text)
        talend_unsettled(mapping, writer->target->component,
                         "%s has a static value beside its column; if that stands in for a null, "
                         "give the column a default",
                         branch->name);
    if (!branch->value.sql) {
        const char *java = rt_pool_printf(mapping->pool, "\"%s\"", branch->text);
        const char *fixed =
            talend_fixed(mapping, writer->target->component, "a static value", java);
        if (fixed && branch->kind == TALEND_ELEMENT && strchr(fixed, '<'))
            talend_unsettled(mapping, writer->target->component,
                             "Talend may take the value of %s for markup; write it in the template",
                             branch->name);
        return talend_placeholders(mapping, fixed ? fixed : "");
    }
    if (branch->value.fixed && branch->value.type == TALEND_STRING && *branch->value.fixed &&
        !g_regex_match_simple("[\\x01-\\x1F\\xFE]", branch->value.fixed, G_REGEX_RAW, 0))
        return talend_placeholders(mapping, branch->value.fixed);

    const char *wish = branch->value.column ? branch->value.column->wish
                                            : talend_attribute(branch->schema, "name");
    TalendColumn *column =
        talend_output_column(writer->target, wish, branch->value, branch->schema);
    bool keeps = branch->kind == TALEND_ELEMENT ? writer->document->keeps_empty
                                                : writer->document->keeps_empty_attributes;
    if (branch->value.is_nullable && keeps)
        talend_set(column->element, "null", "keep");
    else if (branch->value.is_nullable && branch->value.type != TALEND_STRING)
        talend_set(column->element, "empty", "omit");
    g_string_append_printf(level->names, "%s%s", level->names->len > 0 ? ", " : "", column->name);
    g_hash_table_add(level->sql, (char *)branch->value.sql);
    return rt_pool_printf(mapping->pool, "{%s}", column->name);
}

static void set(xmlNode *element, const char *name, const char *value)
{
    if (value)
        xmlNewProp(element, BAD_CAST name, BAD_CAST value);
}

/* Groups stand in the order of their first rows. Here each level is sorted by itself, which gives
 * the same if the sort keys are the groups' own. */
static void repeat(Writer *writer, const TalendBranch *branch, xmlNode *element, const Level *level)
{
    const TalendFlow *flow = &writer->target->flow;
    guint end = branch->is_loop ? flow->order->len : writer->sorted;
    while (
        end < flow->order->len &&
        g_hash_table_contains(level->sql, g_array_index(flow->order, TalendSortKey, end).value.sql))
        end++;
    if (end == writer->sorted && end < flow->order->len)
        talend_unsettled(writer->mapping, writer->target->component,
                         "the rows are not sorted by the values of the group %s, which has no "
                         "counterpart; give it rt:order",
                         branch->name);
    set(element, "rt:from", !writer->repeats && flow->input->multiplies ? flow->input->name : NULL);
    set(element, "rt:each", branch->is_loop ? "" : level->names->str);
    set(element, "rt:order", talend_order(writer->target, writer->sorted, end));
    writer->sorted = end;
    writer->repeats = true;
}

static int by_place(const void *a, const void *b)
{
    long first = (*(TalendBranch *const *)a)->place, second = (*(TalendBranch *const *)b)->place;
    return (first > second) - (first < second);
}

typedef struct {
    const TalendBranch *branch;
    xmlNode *element;
    unsigned count;
} Inner;

/* Stops at an element that repeats, and leaves it in `inner`. Returns whether it met one. */
static bool fill(Writer *writer, const TalendBranch *branch, xmlNode *element, Level *level,
                 Inner *inner)
{
    const char *text = text_of(writer, branch, level);
    if (*text)
        xmlAddChild(element, xmlNewDocText(element->doc, BAD_CAST text));
    g_ptr_array_sort(branch->children, by_place);
    bool holds_inner = false;
    for (guint i = 0; i < branch->children->len; i++) {
        const TalendBranch *child = branch->children->pdata[i];
        const char *name = child->name;
        if (child->kind == TALEND_NAMESPACE)
            name = talend_is_default_prefix(name)
                       ? "xmlns"
                       : rt_pool_printf(writer->mapping->pool, "xmlns:%s", name);
        name = checked_name(writer, name);
        if (child->kind != TALEND_ELEMENT) {
            if (child->value.sql || *child->text || child->kind == TALEND_NAMESPACE ||
                writer->document->keeps_unmapped_attributes)
                set(element, name, text_of(writer, child, level));
        } else if ((child->is_loop || child->is_group) && branch != writer->document) {
            *inner = (Inner){child, talend_add_element(element, name), inner->count + 1};
            holds_inner = true;
        } else if (child->value.sql || *child->text || child->children->len > 0 ||
                   writer->document->keeps_empty) {
            holds_inner |= fill(writer, child, talend_add_element(element, name), level, inner);
        }
    }
    bool has_attributes = element->properties != NULL;
    if (branch != writer->document && !holds_inner &&
        (writer->document->keeps_empty ? has_attributes : branch->is_loop))
        set(element, "rt:always", "true");
    return holds_inner;
}

void talend_write_template(TalendTarget *target, const TalendBranch *document)
{
    TalendMapping *mapping = target->mapping;
    Writer writer = {target, mapping, .document = document};
    Inner next = {document, talend_add_element(mapping->output, "template"), 1};
    set(next.element, "xmlns:rt", RT_TEMPLATE_URI);
    while (next.count == 1) {
        Inner present = next;
        g_autoptr(GString) names = g_string_new("");
        Level level = {names, rt_pool_table(mapping->pool)};
        next = (Inner){0};
        fill(&writer, present.branch, present.element, &level, &next);
        writer.loops += present.branch->is_loop;
        if (present.branch != document && (present.branch->is_loop || names->len > 0))
            repeat(&writer, present.branch, present.element, &level);
        else if (names->len > 0)
            talend_remark(mapping, "A value outside the groups and the loop must be the same in "
                                   "all rows. Talend takes the first row's.");
        if (present.branch->is_loop)
            break;
    }
    if (writer.loops != 1 || next.count > 0)
        talend_unsettled(mapping, target->component,
                         "a tree has a counterpart only with one loop, inside all its groups and "
                         "below its root; finish the template, with rt:each");
}
