#include "format/xml/xml_writer.h"

#include "base/charset.h"
#include "filter/validate.h"
#include "format/xml/xml_escape.h"
#include "format/xml/xml_fast_path.h"
#include "walk/walk_writer.h"

/* An element or attribute that is open. */
typedef struct {
    uint64_t start;
    uint64_t content;
    uint64_t nodes; /* the buffer's count when it opened */
} OpenTag;

typedef struct {
    RtRenderer base;
    RtReporter *reporter;
    RtProgram *program;
    OpenTag *slots;
    RtRepertoire *repertoire; /* NULL for UTF-8 */
    GString *scratch;
    bool with_marks;
} Renderer;

static void run_steps(Renderer *renderer, const RtInstance *instance, const RtOp *op,
                      const RtOp *end);

/* A document with no rows has only unknown values, and writes none of them. */
static bool is_omitted(const RtColumn *column, RtCell value)
{
    return value.size == 0 && (rt_cell_is_unknown(value) ||
                               (value.text ? column->empty : column->null) != RT_BLANK_KEEP);
}

static void put_mark(const RtInstance *instance, const RtColumn *column)
{
    const RtOrigin *origin = &instance->origins[column ? column->input->index : instance->input];
    RtSourceMark mark = {origin->file, origin->line,
                         column && !column->is_internal ? column : NULL};
    rt_buffer_append(instance->buffer, &(char){RT_MARK_BYTE}, 1);
    rt_buffer_append(instance->buffer, &mark, sizeof mark);
}

static void put_column(Renderer *renderer, const RtInstance *instance, const RtOp *op)
{
    const RtColumn *column = op->piece->column;
    RtCell value = instance->cells[column->index];
    if (is_omitted(column, value))
        return;
    instance->buffer->nodes++;
    if (renderer->with_marks)
        put_mark(instance, column);
    if (value.size == 0)
        return;
    if (column->as == RT_AS_XML)
        rt_escape_markup(instance->buffer, value, op->in_attribute);
    else if (column->as == RT_AS_CDATA && !op->in_attribute)
        rt_escape_cdata(instance->buffer, value, renderer->repertoire);
    else
        rt_escape(instance->buffer, value, op->in_attribute);
}

static void put_computed(Renderer *renderer, const RtInstance *instance, const RtOp *op)
{
    GString *text = g_string_truncate(renderer->scratch, 0);
    const RtPiece *piece = op->piece;
    if (piece->is_param)
        g_string_append(text, piece->text);
    else if (piece->kind == RT_PIECE_POSITION)
        rt_append_number(text, instance->position);
    else
        rt_append_record_piece(text, renderer->reporter, renderer->base.target, piece);

    instance->buffer->nodes++;
    if (renderer->with_marks)
        put_mark(instance, NULL);
    rt_escape_plainly(instance->buffer, (RtCell){text->str, text->len}, op->in_attribute);
}

static inline void put_wrapped(RtOutputBuffer *buffer, const RtOp *op, RtCell value)
{
    if (G_UNLIKELY(value.size == 0)) {
        if (!is_omitted(op->column, value)) {
            buffer->nodes++;
            rt_buffer_put(buffer, op->if_empty);
        }
        return;
    }
    buffer->nodes++;
    char *at = rt_buffer_reserve(buffer, op->before.size + value.size + op->after.size);
    at = rt_copy_padded(at, op->before.bytes, op->before.size);
    if (G_LIKELY(rt_copy_if_plain(at, value))) {
        buffer->at = rt_copy_padded(at + value.size, op->after.bytes, op->after.size);
    } else {
        buffer->at = at;
        rt_escape_plainly(buffer, value, op->in_attribute);
        rt_buffer_put(buffer, op->after);
    }
}

/* Returns false, having written nothing, if a value is empty. */
static inline bool put_fast_path(Renderer *renderer, const RtInstance *instance, const RtOp *op)
{
    const RtFastPath *fast_path = op->fast_path;
    const RtCell *cells = instance->cells;
    RtOutputBuffer *buffer = instance->buffer;
    uint64_t start = rt_buffer_position(buffer);
    char *at = buffer->at;
    const RtSegment *end = fast_path->segments + fast_path->count;
    for (const RtSegment *segment = fast_path->segments; segment < end; segment++) {
        RtCell value = cells[segment->cell];
        RtLiteral before = segment->before;
        if (G_UNLIKELY(value.size == 0)) {
            rt_buffer_take_back(buffer, start);
            return false;
        }
        at = rt_buffer_reserve_at(buffer, at, before.size + value.size);
        at = rt_copy_padded(at, before.bytes, before.size);
        if (G_LIKELY(rt_copy_if_plain(at, value))) {
            at += value.size;
        } else {
            buffer->at = at;
            rt_escape_plainly(buffer, value, segment->in_attribute);
            at = buffer->at;
        }
    }
    at = rt_buffer_reserve_at(buffer, at, op->after.size);
    buffer->at = rt_copy_padded(at, op->after.bytes, op->after.size);
    for (size_t i = 0; i < fast_path->open_count; i++)
        renderer->slots[fast_path->open_slots[i]] = (OpenTag){.nodes = buffer->nodes};
    buffer->nodes++;
    return true;
}

/* An empty value leaves its mark as an element's only content. The mark stays, in the tag. */
static size_t content_marks(const RtOutputBuffer *buffer, const OpenTag *slot)
{
    size_t size = 1 + sizeof(RtSourceMark);
    bool only_mark = rt_buffer_position(buffer) - slot->content == size &&
                     slot->content > buffer->drained && *(buffer->at - size) == RT_MARK_BYTE;
    return only_mark ? size : 0;
}

static inline void close_slot(const Renderer *renderer, RtOutputBuffer *buffer, const RtOp *op)
{
    const OpenTag *slot = &renderer->slots[op->slot];
    size_t marks = renderer->with_marks && !op->in_attribute ? content_marks(buffer, slot) : 0;
    if (op->optional && buffer->nodes == slot->nodes) {
        rt_buffer_take_back(buffer, slot->start);
    } else if (op->in_attribute || rt_buffer_position(buffer) != slot->content + marks) {
        rt_buffer_put(buffer, op->after);
    } else {
        buffer->at--;
        memmove(buffer->at - marks, buffer->at - marks + 1, marks);
        rt_buffer_put(buffer, op->if_empty);
    }
}

static RtCell trimmed(const char *start, const char *end)
{
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (start < end && g_ascii_isspace(end[-1]))
        end--;
    return (RtCell){start, (size_t)(end - start)};
}

static void put_parts(Renderer *renderer, const RtInstance *instance, const RtOp *op)
{
    RtCell whole = instance->cells[op->cell];
    size_t separator_size = strlen(op->node->split_by);
    RtInstance inner = *instance;
    inner.position = 0;
    for (size_t done = 0; done < whole.size;) {
        const char *start = whole.text + done;
        const char *end = memmem(start, whole.size - done, op->node->split_by, separator_size);
        end = end ? end : whole.text + whole.size;
        done = (size_t)(end - whole.text) + separator_size;

        RtCell part = trimmed(start, end);
        const RtCondition *filter = &op->node->condition;
        inner.cells[op->cell] = part;
        if (part.size == 0 ||
            (filter->column && !rt_condition_holds(filter, inner.cells[filter->column->index])))
            continue;
        inner.position++;
        run_steps(renderer, &inner, op + 1, op + 1 + op->length);
    }
    inner.cells[op->cell] = whole;
}

/* Returns how many of the steps after it have been dealt with. */
static G_GNUC_NO_INLINE size_t run_rare_step(Renderer *renderer, const RtInstance *instance,
                                             const RtOp *op)
{
    switch (op->code) {
    case RT_OP_BYTES:
        rt_buffer_put(instance->buffer, op->before);
        break;
    case RT_OP_NODE:
    case RT_OP_NIL:
        if (op->code == RT_OP_NODE || !instance->cells[op->cell].text) {
            instance->buffer->nodes++;
            rt_buffer_put(instance->buffer, op->before);
        }
        break;
    case RT_OP_VALUE:
        (op->piece->kind == RT_PIECE_COLUMN ? put_column : put_computed)(renderer, instance, op);
        break;
    case RT_OP_MARK:
        put_mark(instance, NULL);
        break;
    case RT_OP_INSTANCES:
        rt_put_backlog(instance->buffer, &renderer->base.backlogs[op->scope->index]);
        break;
    case RT_OP_IF:
        return rt_condition_holds(&op->node->condition, instance->cells[op->cell]) ? 0 : op->length;
    case RT_OP_SPLIT:
        put_parts(renderer, instance, op);
        return op->length;
    default:
        g_assert_not_reached();
    }
    return 0;
}

static void run_steps(Renderer *renderer, const RtInstance *instance, const RtOp *op,
                      const RtOp *end)
{
    RtOutputBuffer *buffer = instance->buffer;
    for (; op < end; op++) {
        if (op->code == RT_OP_FAST_PATH) {
            op += put_fast_path(renderer, instance, op) ? op->length : 0;
        } else if (op->code == RT_OP_WRAPPED) {
            put_wrapped(buffer, op, instance->cells[op->cell]);
        } else if (op->code == RT_OP_OPEN) {
            renderer->slots[op->slot] =
                (OpenTag){rt_buffer_position(buffer), .nodes = buffer->nodes};
            rt_buffer_put(buffer, op->before);
        } else if (op->code == RT_OP_CONTENT) {
            rt_buffer_append(buffer, ">", 1);
            renderer->slots[op->slot].content = rt_buffer_position(buffer);
        } else if (op->code == RT_OP_CLOSE) {
            close_slot(renderer, buffer, op);
        } else {
            op += run_rare_step(renderer, instance, op);
        }
    }
}

static void render(RtRenderer *base, const RtInstance *instance, RtInstancePart part)
{
    Renderer *renderer = (Renderer *)base;
    const RtRoutine *routine = &renderer->program->routines[instance->scope];
    const RtOp *ops = (const RtOp *)(void *)routine->ops->data;
    run_steps(renderer, instance, ops + (part == RT_TAIL ? routine->head_length : 0),
              ops + (part == RT_HEAD ? routine->head_length : routine->ops->len));
}

static void free_renderer(RtRenderer *base)
{
    Renderer *renderer = (Renderer *)base;
    g_clear_pointer(&renderer->repertoire, rt_repertoire_free);
    g_string_free(renderer->scratch, TRUE);
    g_free(renderer->slots);
    rt_program_free(renderer->program);
    g_free(renderer);
}

static RtRenderer *renderer_new(RtReporter *reporter, const RtDocumentPlan *document, bool is_probe)
{
    const RtOutput *output = &reporter->job->output;
    RtProgram *program = rt_program_new(reporter, document, is_probe);
    rt_add_fast_paths(program);
    Renderer *renderer = g_new(Renderer, 1);
    *renderer = (Renderer){
        .base = {.render = render, .free = free_renderer},
        .reporter = reporter,
        .program = program,
        .slots = g_new0(OpenTag, program->slot_count),
        .repertoire =
            rt_charset_is_utf8(output->encoding) ? NULL : rt_repertoire_new(output->encoding),
        .scratch = g_string_new(NULL),
        .with_marks = program->with_marks,
    };
    return &renderer->base;
}

RtWriter *rt_xml_writer_new(RtReporter *reporter, bool is_probe)
{
    return rt_walk_writer_new(reporter, renderer_new, is_probe);
}
