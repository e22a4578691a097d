#include "page/layout.h"

#include "base/error.h"
#include "page/details.h"

enum { DEEPEST_INDENT = 20, LONGEST_VALUE = 36, GAP = 2 };

typedef struct {
    RtPool *pool;
    const struct RtExample *example;
    RtPageLayout layout;
    GHashTable *entries; /* RtColumn → its RtEntry on the left */
    GHashTable *totals;  /* RtColumn → the RtTotal that it is the result of */
    GHashTable *seen;    /* the RtColumn that the present entry has wires from */
} Builder;

/* Text */

static guint width_of(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

/* How many bytes of the text fit. They end after a space or the like, if their second half has one.
 */
static size_t fitting(const char *text, guint room, guint *width)
{
    const char *at = text, *space = NULL;
    guint used = 0;
    for (; *at && used + width_of(g_utf8_get_char(at)) <= room; at = g_utf8_next_char(at)) {
        used += width_of(g_utf8_get_char(at));
        if ((*at == ' ' || *at == '(' || *at == '/') && used > room / 2) {
            space = at + 1;
            *width = used;
        }
    }
    if (*at && space)
        return (size_t)(space - text);
    *width = used;
    return (size_t)(at - text);
}

/* Goes on after `place` in the entry's last row if the text fits there, and else wraps below. */
static void add_text(Builder *builder, RtEntry *entry, guint *place, RtSpanKind kind,
                     const char *raw)
{
    guint end = entry->is_left ? RT_LEFT_WIDTH : RT_RIGHT_WIDTH, width = 0;
    guint indent = (MIN(entry->depth, DEEPEST_INDENT) + 1) * RT_INDENT;
    const char *text = rt_pool_keep(builder->pool, rt_printable(raw, strlen(raw)), g_free);
    for (bool must_wrap = entry->spans->len > 0 && *text &&
                          (*place >= end || text[fitting(text, end - *place, &width)]);
         *text; must_wrap = true) {
        if (must_wrap) {
            entry->height++;
            *place = indent;
        }
        size_t size = fitting(text, end - *place, &width);
        RtSpan span = {kind, entry->height - 1, *place, rt_pool_slice(builder->pool, text, size)};
        g_array_append_val(entry->spans, span);
        guint *widest = entry->is_left ? &builder->layout.left_width : &builder->layout.right_width;
        *widest = MAX(*widest, *place + width);
        *place += width + (kind == RT_SPAN_NAME ? 1 : GAP);
        text += size;
    }
}

/* NULL unless it has a column, and each of its parts is known. */
static const char *text_of_pieces(Builder *builder, const RtScope *scope, const GArray *pieces)
{
    g_autoptr(GString) text = g_string_new("");
    bool has_column = false;
    for (guint i = 0; i < pieces->len; i++) {
        const RtPiece *piece = &g_array_index(pieces, RtPiece, i);
        const char *part = piece->kind == RT_PIECE_TEXT ? piece->text
                           : piece->kind == RT_PIECE_COLUMN
                               ? rt_example_written(builder->example, scope, piece->column)
                               : NULL;
        if (!part)
            return NULL;
        has_column |= piece->kind == RT_PIECE_COLUMN && piece->column->source != RT_SOURCE_CONSTANT;
        g_string_append(text, part);
    }
    return has_column ? rt_pool_copy(builder->pool, text->str) : NULL;
}

static void write_entry(Builder *builder, RtEntry *entry, const RtScope *scope)
{
    const RtJobLine *line = entry->line;
    const char *label = line->label->str, *source = entry->depth > 0 ? strstr(label, " = ") : NULL;
    if (line->column && line->column->source == RT_SOURCE_CHECK)
        source = strchr(label, ' ');
    guint place = MIN(entry->depth, DEEPEST_INDENT) * RT_INDENT;
    add_text(builder, entry, &place, RT_SPAN_NAME,
             source ? rt_pool_slice(builder->pool, label, (size_t)(source - label)) : label);
    add_text(builder, entry, &place, RT_SPAN_SOURCE, source ? source + 1 : "");

    const char *value = line->pieces    ? text_of_pieces(builder, scope, line->pieces)
                        : !line->column ? NULL
                        : entry->is_left
                            ? rt_example_read(builder->example, line->column)
                            : rt_example_written(builder->example, scope, line->column);
    if (value && entry->depth > 0) {
        g_autofree char *valid = g_utf8_make_valid(value, -1);
        bool is_long = g_utf8_strlen(valid, -1) > LONGEST_VALUE;
        if (is_long)
            *g_utf8_offset_to_pointer(valid, LONGEST_VALUE) = '\0';
        add_text(builder, entry, &place, RT_SPAN_VALUE,
                 rt_pool_printf(builder->pool, "“%s%s”", valid, is_long ? "…" : ""));
    }
    add_text(builder, entry, &place, RT_SPAN_NOTE, line->note->str);
}

/* Wires */

static void wire_operands(Builder *builder, const RtSql *sql, RtEntry *to, RtWireKind kind);

/* Goes back through look-ups and aggregates to columns of the inputs. A total that has a name has
 * a line of its own, and wires to that. */
static void wire(Builder *builder, const RtColumn *column, RtEntry *to, RtWireKind kind)
{
    if (!column || !g_hash_table_add(builder->seen, (void *)column))
        return;
    RtEntry *from = g_hash_table_lookup(builder->entries, column);
    const RtTotal *total = g_hash_table_lookup(builder->totals, column);
    if (from) {
        g_array_append_vals(builder->layout.wires, &(RtWire){kind, from, to}, 1);
    } else if (total) {
        wire(builder, total->column, to, RT_WIRE_TOTAL);
    } else if (column->original) {
        wire(builder, column->nearer, to, kind);
        wire(builder, column->original, to, kind);
    } else if (column->is_internal || column->is_packed) {
        wire_operands(builder, column->sql, to, kind);
    }
}

static void wire_operands(Builder *builder, const RtSql *sql, RtEntry *to, RtWireKind kind)
{
    guint count = sql ? sql->operands->len : 0;
    for (guint i = 0; sql && sql->message && i < sql->message->len; i++) /* its columns come last */
        count -= g_array_index(sql->message, RtPiece, i).column != NULL;
    for (guint i = 0; i < count; i++)
        wire(builder, g_array_index(sql->operands, RtOperand, i).column, to, kind);
}

static void wire_node(Builder *builder, const RtNode *node, RtEntry *to)
{
    const RtScope *scope = node->scope;
    for (guint i = 0; scope && i < scope->keys->len; i++)
        wire(builder, scope->keys->pdata[i], to, RT_WIRE_CHOICE);
    for (guint i = 0; scope && i < scope->order->len; i++)
        wire(builder, g_array_index(scope->order, RtSortKey, i).column, to, RT_WIRE_CHOICE);
    wire(builder, scope ? scope->condition.column : NULL, to, RT_WIRE_CHOICE);
    wire(builder, node->condition.column, to, RT_WIRE_CHOICE);
    wire(builder, node->split, to, RT_WIRE_CHOICE);
}

static void wire_input(Builder *builder, const RtInput *input, RtEntry *to)
{
    for (guint i = 0; input->parent && i < input->on->len; i++) {
        wire(builder, g_array_index(input->on, RtJoinKey, i).parent, to, RT_WIRE_CHOICE);
        wire(builder, g_array_index(input->on, RtJoinKey, i).child, to, RT_WIRE_CHOICE);
    }
    wire_operands(builder, input->where, to, RT_WIRE_CHOICE);
    wire_operands(builder, input->unique ? input->unique->sql : NULL, to, RT_WIRE_CHOICE);
}

/* `is_formula` tells a total's own line from a field that writes it. */
static void wire_entry(Builder *builder, RtEntry *entry, bool is_formula)
{
    const RtJobLine *line = entry->line;
    g_hash_table_remove_all(builder->seen);
    for (guint i = 0; line->pieces && i < line->pieces->len; i++)
        wire(builder, g_array_index(line->pieces, RtPiece, i).column, entry, RT_WIRE_VALUE);
    if (line->node)
        wire_node(builder, line->node, entry);
    if (line->input)
        wire_input(builder, line->input, entry);
    if (line->column && (entry->is_left || is_formula))
        wire_operands(builder, line->column->sql, entry,
                      is_formula || line->column->is_internal ? RT_WIRE_TOTAL : RT_WIRE_VALUE);
    else
        wire(builder, line->column, entry, RT_WIRE_VALUE);
}

/* Rows */

static guint stack(const GPtrArray *entries, guint first, guint end)
{
    guint row = 0;
    for (guint i = first; i < end; i++) {
        RtEntry *entry = entries->pdata[i];
        entry->row = row + (entry->depth == 0 && i > first);
        row = entry->row + entry->height;
    }
    return row;
}

static int by_target(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    guint first = (*(RtEntry *const *)a)->target, second = (*(RtEntry *const *)b)->target;
    return (first > second) - (first < second);
}

/* A column belongs beside the first place that has its value, or else the first of any use to it.
 * Wires come in the order of their ends, so those to a computed column are met after its own. */
static void find_targets(const GArray *wires)
{
    for (guint i = wires->len; i-- > 0;) {
        const RtWire *each = &g_array_index(wires, RtWire, i);
        RtEntry *from = each->from;
        guint row = each->to->is_left ? each->to->target : each->to->row;
        bool gives_value = each->kind == RT_WIRE_VALUE && row < G_MAXUINT;
        if (gives_value && !from->gives_value)
            from->target = row;
        else if (gives_value == from->gives_value)
            from->target = MIN(from->target, row);
        from->gives_value |= gives_value;
        from->is_used = true;
    }
}

/* Neighbours that move down together, by the mean of what each of them wants. */
typedef struct {
    guint first;
    gint64 sum, count;
} Block;

/* Moves entries down, as near to their targets as their order allows: an isotonic regression. */
static void spread(RtEntry **left, guint count, guint slack)
{
    Block *blocks = g_new(Block, count + 1);
    guint size = 0;
    for (guint i = 0; i < count; i++) {
        bool has_wish = left[i]->target < G_MAXUINT;
        Block block = {i, has_wish ? (gint64)left[i]->target - left[i]->row : 0, has_wish};
        if (size > 0 && !has_wish && left[i]->depth > 0)
            continue;
        while (size > 0 && block.count > 0 &&
               blocks[size - 1].sum * block.count >= block.sum * blocks[size - 1].count) {
            size--;
            block = (Block){blocks[size].first, block.sum + blocks[size].sum,
                            block.count + blocks[size].count};
        }
        blocks[size++] = block;
    }
    blocks[size].first = count;
    guint shift = 0;
    for (const Block *block = blocks; block < blocks + size; block++) {
        if (block->count > 0)
            shift = (guint)CLAMP(block->sum / block->count, (gint64)shift, (gint64)slack);
        for (guint i = block->first; i < block[1].first; i++)
            left[i]->row += shift;
    }
    g_free(blocks);
}

/* Each input's columns stand in the order in which the output uses them, so that few wires cross.
 */
static guint place_left(const GPtrArray *entries, guint count, guint room)
{
    RtEntry **left = (RtEntry **)entries->pdata;
    for (guint top = 0, end = 1; top < count; top = end++) {
        while (end < count && left[end]->depth > 0)
            end++;
        g_qsort_with_data(left + top + 1, (int)(end - top - 1), sizeof(RtEntry *), by_target, NULL);
    }
    guint height = stack(entries, 0, count);
    spread(left, count, room > height ? room - height : 0);
    return height;
}

/* Makes each entry on the right as high as the columns that belong beside it. */
static void make_room(const GPtrArray *entries, guint left_count, guint height)
{
    guint *needed = g_new0(guint, height);
    for (guint i = 0; i < entries->len; i++) {
        RtEntry *entry = entries->pdata[i];
        if (i >= left_count)
            entry->height = MAX(entry->height, needed[entry->row]);
        else if (entry->target < height)
            needed[entry->target] += entry->height;
        entry->target = G_MAXUINT;
    }
    g_free(needed);
}

static void find_ends(const GPtrArray *entries)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        RtEntry *entry = entries->pdata[i];
        g_ptr_array_set_size(open, (int)MIN(entry->depth, open->len));
        g_ptr_array_add(open, entry);
        for (guint j = 0; j < open->len; j++)
            ((RtEntry *)open->pdata[j])->end = entry->row + entry->height;
    }
}

static void list_totals(GHashTable *totals, const RtPlan *plan)
{
    for (guint i = 0; i < plan->documents->len; i++) {
        const GPtrArray *scopes = ((const RtDocumentPlan *)plan->documents->pdata[i])->scopes;
        for (guint j = 0; j < scopes->len; j++) {
            GArray *own = ((const RtScope *)scopes->pdata[j])->totals;
            for (guint k = 0; k < own->len; k++)
                g_hash_table_insert(totals, (void *)g_array_index(own, RtTotal, k).result,
                                    &g_array_index(own, RtTotal, k));
        }
    }
}

RtPageLayout rt_page_layout(RtPool *pool, const RtJob *job, const struct RtExample *example)
{
    g_autoptr(GHashTable) by_column = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *entries = rt_pool_list(pool);
    RtPageLayout empty = {entries, .wires = rt_pool_array(pool, sizeof(RtWire))};
    Builder builder = {pool, example, empty, by_column, totals, seen};
    list_totals(totals, job->output.plan);

    const GPtrArray *lines =
        rt_pool_keep(pool, rt_job_lines(job, false), (GDestroyNotify)g_ptr_array_unref);
    rt_page_add_details(job, lines);
    GPtrArray *scopes = rt_pool_list(pool); /* those of the present line and the ones above it */
    guint left_count = 0;
    for (guint i = 0; i < lines->len; i++) {
        const RtJobLine *line = lines->pdata[i];
        RtEntry *entry = rt_pool_make(pool, RtEntry);
        *entry = (RtEntry){line,
                           left_count == i && (line->input || *line->margin),
                           .depth = (guint)g_utf8_strlen(line->margin, -1) / 3,
                           .height = 1,
                           .target = G_MAXUINT,
                           .spans = rt_pool_array(pool, sizeof(RtSpan))};
        left_count += entry->is_left;
        if (entry->is_left && line->column)
            g_hash_table_insert(by_column, (void *)line->column, entry);
        g_ptr_array_set_size(scopes, (int)entry->depth);
        const RtScope *outer = entry->depth > 0 ? scopes->pdata[entry->depth - 1] : NULL;
        g_ptr_array_add(scopes,
                        (void *)(line->node && line->node->scope ? line->node->scope : outer));
        write_entry(&builder, entry, scopes->pdata[entry->depth]);
        g_ptr_array_add(entries, entry);
    }
    bool has_formulas = false; /* the present tree; those of documents are headed by a file name */
    for (guint i = 0; i < entries->len; i++) {
        RtEntry *entry = entries->pdata[i];
        if (entry->depth == 0)
            has_formulas = !entry->is_left && !entry->line->pieces;
        wire_entry(&builder, entry, has_formulas);
    }
    guint right_height = stack(entries, left_count, entries->len);
    find_targets(builder.layout.wires);
    if (stack(entries, 0, left_count) > right_height) {
        make_room(entries, left_count, right_height);
        right_height = stack(entries, left_count, entries->len);
        find_targets(builder.layout.wires);
    }
    guint left_height = place_left(entries, left_count, right_height);
    builder.layout.height = MAX(left_height, right_height);
    find_ends(entries);
    return builder.layout;
}
