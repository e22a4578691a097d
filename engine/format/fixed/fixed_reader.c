/* Reads fixed-width text. */
#include "format/fixed/fixed_reader.h"
#include "base/error.h"
#include "format/fixed/filler.h"
#include "format/fixed/fixed_lines.h"
#include "format/line_rules.h"
#include "format/record_types.h"
#include "value/typed.h"

typedef struct {
    RtReader reader;
    RtRows rows;
    RtDecoder *decoder;
    RtFixedLayout layout;
    RtFixedLines *lines;
    RtLineRules *rules;          /* or NULL */
    RtRecordTypes *record_types; /* or NULL */
    RtFiller filler;
    uint64_t line;
    bool is_at_end; /* the line in hand has no line end */
    bool awaits_header;
    GString *header;
    RtCell *fields;
    GString *numbers; /* those whose sign had to move */
} FixedReader;

/* Whether a field can have lost spaces at its end. If not, a short one is a value cut in two. */
static bool may_end_in_spaces(const RtColumn *column)
{
    return column->layout.align != RT_ALIGN_RIGHT && column->layout.pad[0] == ' ' &&
           !column->rules.implied_scale && !column->rules.overpunch;
}

static bool has_line_ends(const RtInput *input)
{
    return !input->newline || *input->newline;
}

/* Fills `fields`. Returns what is wrong with the line, to be freed, or NULL. */
static char *split(FixedReader *self, const RtFixedShape *shape, RtCell line, const char **name)
{
    const RtInput *input = self->rows.input;
    if (self->numbers->len < line.size + RT_SLACK)
        g_string_set_size(self->numbers, line.size + RT_SLACK);

    RtCell rest = {line.text + shape->tag.size, line.size - shape->tag.size};
    for (guint i = 0; i < shape->fields->len; i++) {
        const RtColumn *column = shape->fields->pdata[i];
        size_t width = column->layout.size;
        RtSpan span = rt_fixed_span(&self->layout, rest, width);
        RtCell field = {rest.text, span.size};
        *name = column->name;
        if (span.width > width)
            return g_strdup("a character lies across the end of this field; check the sizes, "
                            "and <input>'s width and encoding");
        if (span.width < width && (!has_line_ends(input) ||
                                   (!may_end_in_spaces(column) && rt_trim_spaces(field).size > 0)))
            return g_strdup_printf("the row ends after %zu of this field's %zu places; check that "
                                   "the row is whole, and the sizes",
                                   span.width, width);
        if (span.width < width && memchr(line.text, '\t', line.size))
            return g_strdup("the row is short and holds a tab, which may stand for several "
                            "spaces; put the spaces back");
        field =
            rt_fixed_unpadded(&column->layout, field, self->numbers->str + (rest.text - line.text));
        self->fields[i] = input->trim ? rt_trim_spaces(field) : field;
        rest = (RtCell){rest.text + span.size, rest.size - span.size};
    }

    *name = NULL;
    if (rt_trim_spaces(rest).size == 0)
        return NULL;
    g_autofree char *excess = rt_quoted(rest.text, rest.size);
    return g_strdup_printf("the row goes on after its last field, with %s; check the sizes, and "
                           "<input>'s width and newline",
                           excess);
}

static bool take_fields(FixedReader *self, const RtFixedShape *shape, RtCell line)
{
    RtRows *rows = &self->rows;
    size_t kind = (size_t)(shape - self->layout.shapes);
    const char *column = NULL;
    g_autofree char *fault = split(self, shape, line, &column);
    if (!fault) {
        rt_rows_place(rows, shape->places, self->fields);
        return self->record_types ? rt_record_types_take(self->record_types, kind)
                                  : rt_rows_pass(rows);
    }
    if (self->record_types)
        return rt_record_types_take_bad(self->record_types, kind, column, fault);
    rt_rows_fill(rows, RT_UNKNOWN);
    return rt_reject(rows->reporter, &rows->row, column, "%s", fault) && rt_rows_pass(rows);
}

static bool is_blank(RtCell line)
{
    RtCell text = rt_trim_spaces(line);
    return text.size == 0 || rt_same_bytes(text, rt_cell_of(RT_DOS_END));
}

/* Only a typed column can tell a value from a name. */
static bool reads_as_row(FixedReader *self, RtCell line)
{
    const RtFixedShape *shape = self->layout.shapes;
    const char *name = NULL;
    g_autofree char *fault = split(self, shape, line, &name);
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool has_value = false;
    for (guint i = 0; !fault && i < shape->fields->len; i++) {
        const RtColumn *column = shape->fields->pdata[i];
        if (column->rules.type == RT_TYPE_TEXT || self->fields[i].size == 0)
            continue;
        if (!rt_typed_value(&column->rules, &self->fields[i], buffer, NULL))
            return false;
        has_value = true;
    }
    return has_value;
}

static void take_header(FixedReader *self, RtCell line)
{
    RtRows *rows = &self->rows;
    self->awaits_header = false;
    if (reads_as_row(self, line))
        rt_warn(rows->reporter, rows->file, rows->origin->line,
                "skipped this line as the header, but it reads as a row; if it is one, remove "
                "header=\"true\"");
    else
        g_string_append_len(self->header, line.text, (gssize)line.size);
}

static bool read_fields(FixedReader *self, RtCell line)
{
    const RtFixedShape *shape = rt_fixed_shape_of(&self->layout, line);
    return shape ? take_fields(self, shape, line)
                 : rt_record_types_stop_unknown(self->record_types);
}

static bool take_other_than_filler(void *data, RtCell line, uint64_t number)
{
    FixedReader *self = data;
    rt_rows_begin(&self->rows, number, line, rt_text_grade(line) == RT_TEXT_CLEAN);
    return read_fields(self, line);
}

static bool read_line(FixedReader *self, RtCell line)
{
    RtRows *rows = &self->rows;
    if (is_blank(line) || rt_same_bytes(line, (RtCell){self->header->str, self->header->len}))
        return true;
    if (!has_line_ends(rows->input) && (*line.text == '\n' || *line.text == '\r'))
        return rt_stop_at(rows->reporter, rows->origin, NULL,
                          "the row starts with a line end, which would shift every later field; "
                          "remove newline=\"none\", or check the sizes");
    if (self->awaits_header) {
        take_header(self, line);
        return true;
    }
    return rows->input->block_fill ? rt_filler_take(&self->filler, line, rows->origin->line)
                                   : read_fields(self, line);
}

static bool take_kept_line(void *data, const RtLine *line)
{
    FixedReader *self = data;
    bool is_clean = rt_text_grade(line->text) == RT_TEXT_CLEAN;
    rt_rows_begin(&self->rows, line->number, line->text, is_clean);
    return read_line(self, line->text);
}

static bool take_line(void *data, const char *text, size_t size)
{
    FixedReader *self = data;
    RtRows *rows = &self->rows;
    RtCell line = {text, size};
    if (size > rows->input->max_row)
        return rt_rows_stop_too_long(rows, self->line);
    if (self->is_at_end && has_line_ends(rows->input) && rt_is_padding(rows->input, line))
        return rt_drop_padding(rows->reporter, rows->file, self->line);
    RtTextGrade grade = rt_text_grade(line);
    rt_rows_begin(rows, self->line++, line, grade == RT_TEXT_CLEAN);
    if (grade == RT_TEXT_BROKEN)
        return rt_stop_undecodable(rows->reporter, rows->input, rows->origin);
    /* A byte-order mark, or the form feed that starts a printer's page, would shift every field. */
    if (!rt_drop_marks(rows->reporter, self->decoder, rows->origin, &line))
        return false;
    if (has_line_ends(rows->input) && line.size > 0 && *line.text == '\f')
        line = (RtCell){line.text + 1, line.size - 1};
    if (!self->rules)
        return read_line(self, line);
    RtLine whole = {line, rows->origin->line, .is_blank = is_blank(line)};
    return rt_line_rules_take(self->rules, &whole);
}

static bool take_text(void *data, const char *text, size_t size)
{
    return rt_fixed_lines_feed(((FixedReader *)data)->lines, text, size);
}

static bool feed(RtReader *reader, const char *bytes, size_t size)
{
    return rt_decoder_feed(((FixedReader *)reader)->decoder, bytes, size);
}

static bool end_row(RtReader *reader)
{
    FixedReader *self = (FixedReader *)reader;
    if (!rt_decoder_flush(self->decoder))
        return false;
    uint64_t line = self->line;
    self->is_at_end = true;
    if (!rt_fixed_lines_flush(self->lines))
        return false;
    self->is_at_end = false;
    self->line = line; /* no line has ended in the file */
    return !self->record_types || rt_record_types_flush(self->record_types);
}

static bool finish(RtReader *reader)
{
    FixedReader *self = (FixedReader *)reader;
    return end_row(reader) && (!self->rules || rt_line_rules_finish(self->rules)) &&
           (!self->record_types || rt_record_types_finish(self->record_types));
}

static void free_reader(RtReader *reader)
{
    FixedReader *self = (FixedReader *)reader;
    g_clear_pointer(&self->record_types, rt_record_types_free);
    g_clear_pointer(&self->rules, rt_line_rules_free);
    rt_filler_clear(&self->filler);
    rt_fixed_lines_free(self->lines);
    rt_fixed_layout_clear(&self->layout);
    rt_decoder_free(self->decoder);
    g_free(self->fields);
    g_string_free(self->numbers, TRUE);
    g_string_free(self->header, TRUE);
    rt_rows_clear(&self->rows);
    g_free(self);
}

static void relocate(RtReader *reader, const char *file, uint64_t line)
{
    ((FixedReader *)reader)->rows.file = file;
    ((FixedReader *)reader)->line = line;
}

RtReader *rt_fixed_reader_new(const RtRows *rows)
{
    const RtInput *input = rows->input;
    FixedReader *self = g_new0(FixedReader, 1);
    self->reader = (RtReader){feed, end_row, finish, free_reader, relocate};
    self->rows = *rows;
    self->decoder = rt_decoder_new(input->encoding, take_text, self);
    rt_fixed_layout_init(&self->layout, input);
    self->lines = rt_fixed_lines_new(input, &self->layout, take_line, self);
    if (input->record_types->len > 0)
        self->record_types = rt_record_types_new(&self->rows);
    self->rules = rt_line_rules_new(&self->rows, (RtLineReader){take_kept_line, NULL, self});
    rt_filler_init(&self->filler, rt_cell_of(input->block_fill), take_other_than_filler, self);
    self->line = 1;
    self->awaits_header = input->header && !self->record_types;
    self->fields = g_new(RtCell, input->read->len);
    self->numbers = g_string_new(NULL);
    self->header = g_string_new(NULL);
    return &self->reader;
}
