#include "format/flat/line_job.h"

#include "job/record_layout.h"

/* The line that is being loaded. */
typedef struct {
    RtLineLoader *lines;
    RtLoader *loader;
    RtPlace place;
    RtNode *node;
    RtFlatLine *line;
    size_t field_count;
    bool waits_for_total;     /* to know whether it is written */
    RtOutputBuffer constants; /* since the last field that is not one */
} Line;

void rt_need_encodable(RtLoader *loader, const xmlNode *element, const char *what, const char *text)
{
    if (text && rt_repertoire_find_missing(loader->repertoire, text, strlen(text)))
        rt_load_fail(loader, rt_line(element), "%s %s cannot be written in %s; change one of them",
                     what, rt_load_quote(loader, text), loader->job->output.encoding);
}

/* Measured as the second of two, which leaves out a byte-order mark. */
static size_t encoded_size(const char *charset, const char *character)
{
    g_autofree char *twice = g_strconcat(character, character, NULL);
    size_t one = 0;
    size_t two = 0;
    g_free(g_convert(character, -1, charset, "UTF-8", NULL, &one, NULL));
    g_free(g_convert(twice, -1, charset, "UTF-8", NULL, &two, NULL));
    return two - one;
}

static void check_pad(RtLoader *loader, const xmlNode *element, const char *what, RtLayout layout)
{
    const RtOutput *output = &loader->job->output;
    unsigned line = rt_line(element);
    rt_need_encodable(loader, element, what, layout.pad);
    if (output->format->has_sizes && *output->newline && strstr(layout.pad, output->newline))
        rt_load_fail(loader, line, "%s is the same as the row separator; change one of them", what);
    size_t pad_bytes = output->width_in_bytes ? encoded_size(output->encoding, layout.pad) : 1;
    if (pad_bytes > 0 && layout.size % pad_bytes != 0)
        rt_load_fail(loader, line, "a pad of %zu bytes cannot fill %zu; change the size or the pad",
                     pad_bytes, layout.size);
}

RtLayout rt_load_field_layout(RtLoader *loader, const xmlNode *element)
{
    bool is_fixed = loader->job->output.format->has_sizes;
    rt_allow(loader, element, is_fixed, "size pad align too-long usage", "to format=\"fixed\"");
    RtLayout layout = rt_get_layout(loader, element, (RtLayout){0});
    layout.too_long = rt_get_choice(
        element, "too-long", "error keep-left keep-right keep-middle keep-all", RT_TOO_LONG_ERROR);
    if (is_fixed && layout.size == 0)
        rt_load_fail(loader, rt_line(element), "<%s> has no size; give its width as size=\"…\"",
                     element->name);
    check_pad(loader, element, "pad", layout);
    return layout;
}

static void start_line(Line *self, RtLineLoader *lines)
{
    RtPool *pool = lines->loader->pool;
    *self = (Line){lines, lines->loader, .line = rt_pool_make(pool, RtFlatLine)};
    self->line->fields = rt_pool_array(pool, sizeof(RtLineField));
    rt_buffer_init(&self->constants, NULL);
}

static RtLiteral take_constants(Line *self)
{
    size_t size = rt_buffer_position(&self->constants);
    char *bytes = rt_pool_keep(self->loader->pool, g_malloc0(size + RT_SLACK), g_free);
    memcpy(bytes, self->constants.start, size);
    rt_buffer_rewind(&self->constants, NULL);
    return (RtLiteral){bytes, size};
}

static RtFlatLine *end_line(Line *self)
{
    self->line->after = take_constants(self);
    rt_buffer_clear(&self->constants);
    return self->line;
}

/* Notes what its pieces need. Returns whether they are constant. */
static bool study_pieces(Line *self, RtLineField *field)
{
    RtFlatLine *line = self->line;
    bool is_constant = true;
    field->is_of_row = !self->waits_for_total;
    for (guint i = 0; i < field->pieces->len; i++) {
        const RtPiece *piece = &g_array_index(field->pieces, RtPiece, i);
        is_constant &= piece->kind == RT_PIECE_TEXT;
        field->is_of_row &= piece->column ? !piece->column->is_total : piece->kind == RT_PIECE_TEXT;
        line->uses_line |= piece->kind == RT_PIECE_LINE;
        line->uses_lines |= piece->kind == RT_PIECE_LINES;
        line->uses_blocks |= piece->kind == RT_PIECE_BLOCKS;
        field->column = field->pieces->len == 1 ? piece->column : NULL;
    }
    for (guint i = 0; field->occurrences && i < field->occurrences->len; i++)
        field->is_of_row &= !g_array_index(field->occurrences, RtOccurrence, i).counter->is_total;
    return is_constant && !field->occurrences;
}

static void add_field(Line *self, RtLineField field)
{
    RtLoader *loader = self->loader;
    bool is_constant = study_pieces(self, &field);
    self->line->width += field.layout.size;
    self->line->varies |= field.occurrences != NULL;
    self->field_count++;
    if (self->line->width > RT_LONGEST_LINE)
        rt_load_fail(loader, self->place.line, "the line is too long; the limit is 16 MiB");
    if (self->line->uses_blocks && self->lines->all->block == 0)
        rt_load_fail(loader, self->place.line, "{blocks()} needs their size; add <output block>");
    loader->job->output.has_raw_bytes |= rt_usage_is_bytes(field.storage.usage) ||
                                         (field.overpunches && self->lines->all->is_ebcdic);
    if (rt_load_failed(loader))
        return;
    if (!is_constant) {
        field.before = take_constants(self);
        g_array_append_val(self->line->fields, field);
        return;
    }
    field.is_of_row = false;
    g_autofree char *fault =
        rt_line_field_put(&self->lines->flat, &field, &(RtLineValues){0}, &self->constants);
    if (fault)
        rt_load_fail(loader, self->place.line, "%s", fault);
}

static void add_padding(Line *self, RtLayout layout, GArray *occurrences)
{
    if (layout.size > 0)
        add_field(self, (RtLineField){.pieces = rt_pool_array(self->loader->pool, sizeof(RtPiece)),
                                      .layout = layout,
                                      .occurrences = occurrences});
}

/* Adds a field's node to the plan, and returns its pieces: the column of that name, if any. */
static GArray *add_node(Line *self, const char *name, size_t size)
{
    RtBuilder *builder = self->place.builder;
    RtNode *node = rt_build_element(builder, self->node->children, "", self->place.line);
    size_t start = self->line->width;
    if (size == 0)
        node->name = rt_pool_printf(self->loader->pool, "%zu", self->field_count + 1);
    else
        node->name = rt_pool_printf(self->loader->pool, "%zu-%zu", start + 1, start + size);
    GArray *pieces = rt_build_text(builder, node->children);
    const RtColumn *column = name ? rt_find_value(&self->place, name) : NULL;
    if (column)
        rt_build_value(builder, self->place.scope, pieces, column, false, self->place.line);
    return pieces;
}

static bool is_one_number(const GArray *pieces)
{
    if (pieces->len != 1)
        return false;
    const RtPiece *piece = &g_array_index(pieces, RtPiece, 0);
    return piece->column ? rt_type_is_number(piece->column->rules.type)
                         : rt_piece_counts_lines(piece->kind) || piece->kind == RT_PIECE_POSITION ||
                               piece->kind == RT_PIECE_SEQUENCE;
}

static void load_field(Line *self, const xmlNode *element)
{
    RtLoader *loader = self->loader;
    self->place.line = rt_line(element);
    const char *name = rt_get_text(loader, element, "name", NULL);
    const char *value = rt_get_text(loader, element, "value", NULL);
    rt_allow(loader, element, !name, "value", "to a field with no name");
    RtLineField field = {name ? name : value, .layout = rt_load_field_layout(loader, element)};
    field.pieces = add_node(self, name, field.layout.size);
    if (value)
        rt_add_pieces(&self->place, field.pieces, value, false);

    rt_allow(loader, element, field.pieces->len == 1, "implied-scale sign usage",
             "to a field that is one number");
    field.storage = rt_get_storage(loader, element, field.layout.size);
    field.storage.scale =
        (int)rt_get_number(loader, element, "implied-scale", 0, RT_MOST_STORED_DIGITS);
    field.overpunches = rt_peek(element, "sign");
    field.drops_point =
        field.overpunches || rt_peek(element, "implied-scale") || rt_peek(element, "usage");
    field.is_number = field.drops_point || is_one_number(field.pieces);
    rt_allow(loader, element, !field.is_number || field.layout.too_long == RT_TOO_LONG_ERROR,
             "too-long", "to text, since a cut number is a wrong one");
    rt_allow(loader, element,
             field.layout.too_long != RT_TOO_LONG_KEEP_ALL ||
                 !(self->lines->all->length > 0 || self->lines->all->has_length_words),
             "too-long", "where a line may have any length");
    if (field.pieces->len > 0)
        rt_check_zero_padding(loader, element, &field.layout,
                              field.is_number ? RT_TYPE_DECIMAL : RT_TYPE_TEXT);
    add_field(self, field);
}

/* Copybooks */

/* NULL if it is in no DEPENDING ON table. */
static GArray *occurrences_of(Line *self, const RtDataField *field, GHashTable *counters)
{
    GArray *occurrences = NULL;
    for (size_t i = 0; i < field->depth; i++) {
        const RtDataItem *table = field->subscripts[i].table;
        RtOccurrence occurrence = {g_hash_table_lookup(counters, table->counter), table,
                                   field->subscripts[i].index};
        if (table->counter && !occurrence.counter)
            rt_load_fail(
                self->loader, self->place.line,
                "the count %s is in an alternative that is not written; make that the first",
                table->counter->name);
        if (!occurrence.counter)
            continue;
        if (!occurrences)
            occurrences = rt_pool_array(self->loader->pool, sizeof(RtOccurrence));
        g_array_append_val(occurrences, occurrence);
    }
    return occurrences;
}

static void load_copybook_fields(Line *self, const RtDataItem *kind)
{
    const GPtrArray *fields = self->lines->copybook->fields;
    g_autoptr(GHashTable) counters = g_hash_table_new(NULL, NULL);
    GArray *occurrences = NULL;
    size_t end = 0;
    for (guint i = 0; i < fields->len && !rt_load_failed(self->loader); i++) {
        const RtDataField *source = fields->pdata[i];
        const RtStorage *storage = &source->item->storage;
        if (!rt_item_is_usual(source->item, kind))
            continue;
        /* The rest of a place whose alternative is not its longest. */
        add_padding(self, (RtLayout){source->offset - self->line->width, .pad = " "}, occurrences);
        occurrences = occurrences_of(self, source, counters);
        const RtDataItem *table = source->depth > 0 ? source->subscripts[0].table : NULL;
        end = table ? table->offset + table->size * table->most : source->offset + storage->size;
        RtLayout layout = {storage->size, " ",
                           .align = source->item->is_justified ? RT_ALIGN_RIGHT : RT_ALIGN_LEFT};
        GArray *pieces = add_node(self, source->name, storage->size);
        if (pieces->len == 0) {
            add_padding(self, layout, occurrences);
            continue;
        }
        g_hash_table_insert(counters, (void *)source->item,
                            (void *)g_array_index(pieces, RtPiece, 0).column);
        bool is_zoned = storage->usage == RT_USAGE_ZONED;
        add_field(self,
                  (RtLineField){source->name, .pieces = pieces, .layout = layout,
                                .storage = *storage, .drops_point = storage->usage != RT_USAGE_TEXT,
                                .overpunches = is_zoned && storage->is_signed,
                                .occurrences = occurrences});
    }
    if (!rt_load_failed(self->loader))
        add_padding(self, (RtLayout){end - self->line->width, .pad = " "}, occurrences);
}

/* Lines */

static void load_fields(Line *self, const xmlNode *element)
{
    RtLoader *loader = self->loader;
    const RtCopybook *copybook = self->lines->copybook;
    bool has_fields = rt_seek(element->children, "field");
    rt_allow(loader, element, copybook, "item", "where <output> has a copybook");
    rt_allow(loader, element, !has_fields, "item", "to a line with no <field>");
    if (!has_fields && !copybook)
        rt_load_fail(loader, rt_line(element), "<%s> has no fields; add <field name=\"…\"%s/>",
                     element->name, loader->job->output.format->has_sizes ? " size=\"…\"" : "");
    else if (!has_fields && !rt_load_failed(loader))
        load_copybook_fields(
            self, rt_peek(element, "item") ? rt_load_alternative(loader, copybook, element) : NULL);
    RT_FOR_CHILDREN (field, element, "field")
        if (!rt_load_failed(loader))
            load_field(self, field);
}

RtFlatLine *rt_load_line(RtLineLoader *lines, const RtPlace *place, RtNode *node,
                         GArray *conditions, const xmlNode *element)
{
    Line self;
    start_line(&self, lines);
    self.place = *place;
    self.node = node;
    self.line->index = lines->all->lines->len;
    self.line->scope = place->scope;
    self.line->conditions = conditions;
    g_ptr_array_add(lines->all->lines, self.line);
    for (guint i = 0; i < conditions->len; i++)
        self.waits_for_total |= g_array_index(conditions, RtCondition, i).column->is_total;
    load_fields(&self, element);
    size_t length = lines->all->length;
    if (length > 0 && self.line->width > length)
        rt_load_fail(lines->loader, rt_line(element),
                     "the fields of this line take %zu places, and length is %zu; correct a size",
                     self.line->width, length);
    return end_line(&self);
}

const RtFlatLine *rt_load_filler_line(RtLineLoader *lines, const xmlNode *element, size_t width)
{
    Line self;
    start_line(&self, lines);
    RtLayout layout = {width, .pad = rt_get_text(lines->loader, element, "block-fill", " ")};
    check_pad(lines->loader, element, "block-fill", layout);
    add_padding(&self, layout, NULL);
    return end_line(&self);
}

const RtFlatLine *rt_load_heading_line(RtLineLoader *lines, const xmlNode *element)
{
    Line self;
    start_line(&self, lines);
    RT_FOR_CHILDREN (field, element, "field") {
        RtPiece name = {RT_PIECE_TEXT, .text = rt_get_text(lines->loader, field, "name", "")};
        GArray *pieces = g_array_append_val(rt_pool_array(lines->loader->pool, sizeof name), name);
        self.place.line = rt_line(field);
        add_field(&self, (RtLineField){.pieces = pieces, .layout = {.pad = " "}});
    }
    return end_line(&self);
}
