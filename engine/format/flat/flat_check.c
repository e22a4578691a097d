#include "base/error.h"
#include "format/flat/flat.h"
#include "format/flat/lines.h"

typedef struct {
    RtCheck check;
    RtReporter *reporter;
    RtFlat flat;
    bool holds_any_value;  /* it is CSV in UTF-8, with a quote */
    const RtField *others; /* or NULL */
    /* Which other columns the first file had. Every file of a merged run must have the same. */
    GString *other_names;
    const char *first_file;
    const char *last_file;
    RtOutputBuffer rendered;
} FlatCheck;

static bool reject(FlatCheck *self, RtRow *row, RtCell column, char *fault)
{
    g_autofree char *reason = fault;
    g_autofree char *name = g_strndup(column.text, column.size);
    return rt_reject(self->reporter, row, name, "%s", reason);
}

static bool check_other_names(FlatCheck *self, const RtRow *row)
{
    RtOrigin whole_file = {.file = row->origins[0].file};
    self->last_file = whole_file.file;
    g_autoptr(GString) names = g_string_new(NULL);
    RtLayout heading = rt_flat_heading(self->others);
    for (size_t i = 0; i < row->others.count; i++) {
        RtCell name = row->others.names[i];
        rt_cell_append_key(names, name);
        g_autofree char *fault =
            self->flat.output->header ? rt_flat_check(&self->flat, &heading, name, false) : NULL;
        if (fault)
            return rt_stop_at(self->reporter, &whole_file, NULL, "in the header, %s", fault);
    }
    if (!self->other_names) {
        self->other_names = g_steal_pointer(&names);
        self->first_file = whole_file.file;
        return true;
    }
    g_autofree char *first = rt_printable(self->first_file, strlen(self->first_file));
    return g_string_equal(names, self->other_names) ||
           rt_stop_at(self->reporter, &whole_file, NULL,
                      "the columns that the job does not name are not those of %s, in their "
                      "order; name them in the job, or convert the files one by one",
                      first);
}

static bool check_whole_row(FlatCheck *self, RtRow *row)
{
    RtOutputBuffer *rendered = &self->rendered;
    rt_buffer_rewind(rendered, NULL);
    rt_flat_append_row(&self->flat, row, rendered);
    return !rt_flat_spells_newline(&self->flat,
                                   (RtCell){rendered->start, rt_buffer_position(rendered)}) ||
           rt_reject(self->reporter, row, NULL, RT_SPELLS_NEWLINE);
}

static bool check_row(RtCheck *check, RtRow *row)
{
    FlatCheck *self = (FlatCheck *)check;
    RtFlat *flat = &self->flat;
    if (row->bad || row->input != 0)
        return true;
    if (self->others && row->origins[0].file != self->last_file && !check_other_names(self, row))
        return false;

    if (self->holds_any_value)
        return true;

    const GArray *fields = flat->output->fields;
    for (guint i = 0; i < fields->len; i++) {
        const RtField *field = &g_array_index(fields, RtField, i);
        char *fault = NULL;
        if (field->column && (fault = rt_flat_check(flat, &field->layout,
                                                    rt_flat_value(flat, field, row), row->clean)))
            return reject(self, row, rt_cell_of(field->column->name), fault);
        for (size_t other = 0; !field->column && other < row->others.count; other++)
            if ((fault = rt_flat_check(flat, &field->layout, row->others.cells[other], row->clean)))
                return reject(self, row, row->others.names[other], fault);
    }
    return !flat->may_spell_newline || check_whole_row(self, row);
}

/* False too if only a total can tell. Then the writer checks the line. */
static bool writes_row(const RtFlatLine *line, const RtRow *row)
{
    for (guint i = 0; i < line->conditions->len; i++) {
        const RtCondition *condition = &g_array_index(line->conditions, RtCondition, i);
        if (condition->column->is_total ||
            !rt_condition_holds(condition, row->cells[condition->column->index]))
            return false;
    }
    return true;
}

static bool check_lines(RtCheck *check, RtRow *row)
{
    FlatCheck *self = (FlatCheck *)check;
    RtLineValues values = {row->cells, .has_slack = row->clean};
    for (void **each = self->flat.output->lines->lines->pdata; *each && !row->bad; each++) {
        const RtFlatLine *line = *each;
        if (line->scope->input->index != row->input || !writes_row(line, row))
            continue;
        const char *name = NULL;
        char *fault = rt_line_check(&self->flat, line, &values, &name);
        if (fault)
            return reject(self, row, rt_cell_of(name), fault);
    }
    return true;
}

static void check_free(RtCheck *check)
{
    FlatCheck *self = (FlatCheck *)check;
    rt_flat_clear(&self->flat);
    if (self->other_names)
        g_string_free(self->other_names, TRUE);
    rt_buffer_clear(&self->rendered);
    g_free(self);
}

RtCheck *rt_flat_check_new(RtReporter *reporter)
{
    const RtOutput *output = &reporter->job->output;
    FlatCheck *self = g_new(FlatCheck, 1);
    *self = (FlatCheck){.check = {output->lines ? check_lines : check_row, check_free},
                        .reporter = reporter};
    rt_flat_init(&self->flat, reporter->job);
    self->holds_any_value = output->format->has_names && output->quote && self->flat.is_utf8;
    for (guint i = 0; output->fields && i < output->fields->len; i++)
        if (!g_array_index(output->fields, RtField, i).column)
            self->others = &g_array_index(output->fields, RtField, i);
    rt_buffer_init(&self->rendered, reporter);
    return &self->check;
}
