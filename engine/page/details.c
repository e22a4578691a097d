#include "page/details.h"

#include "format/flat/lines.h"

enum { MOST_CODES = 12 };

static void add(GString *note, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add(GString *note, const char *format, ...)
{
    g_string_append(note, note->len > 0 ? ", " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(note, format, arguments);
    va_end(arguments);
}

/* Inputs */

static void describe_input(GString *note, const RtJob *job, const RtInput *input)
{
    if (input->sheet)
        add(note, "sheet %s", input->sheet);
    if (input->skip_first > 0)
        add(note, "leaves out lines 1-%" G_GUINT64_FORMAT, input->skip_first);
    if (input->skip_last > 0)
        add(note, "leaves out a footer of %zu line%s", input->skip_last,
            input->skip_last > 1 ? "s" : "");
    if (input->skip_lines)
        add(note, "leaves out lines like %s", g_regex_get_pattern(input->skip_lines));
    if (input->stop_at)
        add(note, "stops at %s", g_regex_get_pattern(input->stop_at));
    for (guint i = 0; i < input->record_types->len; i++) {
        const RtRecordType *kind = input->record_types->pdata[i];
        add(note, "record %s%s%s%s", kind->tag, kind->when ? " when " : "",
            kind->when ? kind->when->text : "", kind->is_row ? " makes a row" : "");
    }
    if (input->required)
        add(note, "required");
    if (!input->parent && job->rejects_rows)
        add(note, "bad rows are left out");
}

static void describe_codes(GString *note, const RtRules *rules)
{
    g_autoptr(GList) codes = g_list_sort(g_hash_table_get_keys(rules->map), (GCompareFunc)strcmp);
    guint count = g_hash_table_size(rules->map), shown = 0;
    for (const GList *code = codes; code && shown < MOST_CODES; code = code->next, shown++)
        add(note, "%s → %s", (const char *)code->data,
            (const char *)g_hash_table_lookup(rules->map, code->data));
    if (shown < count)
        add(note, "and %u more", count - shown);
    if (rules->keep_unmapped)
        add(note, "others stay");
}

const char *rt_page_control_of(const RtColumn *column)
{
    const GPtrArray *kinds = column->input->record_types;
    for (guint i = 0; i < kinds->len; i++) {
        const GArray *controls = ((const RtRecordType *)kinds->pdata[i])->controls;
        for (guint j = 0; j < controls->len; j++)
            if (g_array_index(controls, RtControlTotal, j).column == column)
                return g_array_index(controls, RtControlTotal, j).text;
    }
    return NULL;
}

static void describe_column(GString *note, const RtColumn *column)
{
    const RtRules *rules = &column->rules;
    if (column->position > 0)
        add(note, "cell %zu", column->position);
    if (column->joined_by)
        add(note, "several joined by \"%s\"", column->joined_by);
    if (column->fills_down)
        add(note, "filled down");
    if (rules->fallback)
        add(note, "\"%s\" if empty", rules->fallback);
    if (rules->map)
        describe_codes(note, rules);
    if (rules->implied_scale > 0)
        add(note, "%u implied decimals", rules->implied_scale);
    if (rules->scale >= 0)
        add(note, "%s%d decimals", rules->round ? "rounded to " : "", rules->scale);
    if (rules->max_length > 0)
        add(note, "%s %zu characters", rules->too_long == RT_TOO_LONG_ERROR ? "at most" : "cut to",
            rules->max_length);
    if (rules->write_format)
        add(note, "written as %s", rules->write_format);
    if (rt_page_control_of(column))
        add(note, "must equal %s", rt_page_control_of(column));
}

/* Flat output */

static void describe_layout(GString *note, const RtLayout *layout)
{
    static const char *const cuts[] = {
        [RT_TOO_LONG_KEEP_LEFT] = "cut at its end",
        [RT_TOO_LONG_KEEP_RIGHT] = "cut at its start",
        [RT_TOO_LONG_KEEP_MIDDLE] = "cut at both ends",
        [RT_TOO_LONG_KEEP_ALL] = "written whole",
    };
    if (layout->size > 0 && !g_str_equal(layout->pad, " "))
        add(note, "padded with %s", layout->pad);
    if (layout->too_long != RT_TOO_LONG_ERROR)
        add(note, "%s if too long", cuts[layout->too_long]);
}

static void describe_line_field(GString *note, const RtLineField *field)
{
    static const char *const usages[] = {
        [RT_USAGE_ZONED] = "zoned", [RT_USAGE_PACKED] = "packed", [RT_USAGE_BINARY] = "binary"};
    if (field->storage.usage != RT_USAGE_TEXT)
        add(note, "%s", usages[field->storage.usage]);
    else if (field->layout.align != RT_ALIGN_LEFT)
        add(note, "%s", field->layout.align == RT_ALIGN_RIGHT ? "right" : "centred");
    describe_layout(note, &field->layout);
    if (field->storage.scale > 0)
        add(note, "%d implied decimals", field->storage.scale);
    if (field->overpunches)
        add(note, "signed");
    for (guint i = 0; field->occurrences && i < field->occurrences->len; i++) {
        const RtOccurrence *each = &g_array_index(field->occurrences, RtOccurrence, i);
        add(note, "if %s > %zu", each->counter->name, each->index);
    }
}

/* From their pieces to the fields of <line>s. */
static GHashTable *line_fields(const RtFlatLines *all)
{
    GHashTable *fields = g_hash_table_new(NULL, NULL);
    for (guint i = 0; all && i < all->lines->len; i++) {
        GArray *own = ((const RtFlatLine *)all->lines->pdata[i])->fields;
        for (guint j = 0; j < own->len; j++)
            g_hash_table_insert(fields, g_array_index(own, RtLineField, j).pieces,
                                &g_array_index(own, RtLineField, j));
    }
    return fields;
}

void rt_page_add_details(const RtJob *job, const GPtrArray *lines)
{
    g_autoptr(GHashTable) fields = line_fields(job->output.lines);
    const RtInput *input = NULL; /* whose tree this is */
    for (guint i = 0; i < lines->len; i++) {
        const RtJobLine *line = lines->pdata[i];
        const RtLineField *field = g_hash_table_lookup(fields, line->pieces);
        if (!*line->margin)
            input = line->input;
        if (line->input)
            describe_input(line->note, job, line->input);
        else if (input && !line->column->is_internal)
            describe_column(line->note, line->column);
        else if (field)
            describe_line_field(line->note, field);
        else if (job->output.lines && line->pieces && line->pieces->len == 0)
            add(line->note, "padding");
        else if (line->field)
            describe_layout(line->note, &line->field->layout);
        if (line->field && line->column && line->column->source == RT_SOURCE_CONSTANT)
            add(line->note, "always \"%s\"", line->column->constant);
    }
}
