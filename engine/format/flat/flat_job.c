/* The fields of fixed-width and CSV output. */
#include "format/flat/flat.h"
#include "format/flat/line_job.h"
#include "plan/totals.h"

void rt_flat_load_style(RtLoader *loader)
{
    RtOutput *output = &loader->job->output;
    const xmlNode *element = loader->output;
    bool is_csv = output->format->has_names;
    output->newline = rt_get_newline(loader, element, "\n");
    output->header = rt_get_flag(element, "header", is_csv);
    output->width_in_bytes = rt_says(element, "width", "bytes");
    rt_get_marks(loader, element, &output->decimal, &output->thousands);
    output->separator = ',';
    rt_get_delimiters(loader, element, &output->separator, &output->quote);
    output->null_text = rt_get_text(loader, element, "null-text", NULL);
    output->flush_rows = rt_get_number(loader, element, "flush-rows", 0, INT64_MAX);
    if (is_csv && !*output->newline)
        rt_load_fail(loader, rt_line(element), "CSV rows need an end; remove newline=\"%s\"",
                     rt_peek(element, "newline"));

    const char marks[] = {output->separator, output->quote, '\0'};
    if (is_csv && strpbrk(output->newline, marks))
        rt_load_fail(loader, rt_line(element),
                     "newline holds the separator or the quote; change one of them");
    RtJobInfo *info = &loader->job->info;
    info->appends = rt_get_flag(element, "append", false);
    rt_allow(loader, element, !info->appends || output->compress == RT_COMPRESS_NONE, "append",
             "without compress");
    rt_allow(loader, element, !info->appends || !info->keeps_previous, "append",
             "without previous=\"keep\"");
    rt_lines_load_style(loader);
}

static void add_field(RtLoader *loader, const char *name, const RtColumn *column, RtLayout layout)
{
    RtInput *first = loader->job->inputs->pdata[0];
    RtField field = {name, column ? column->shown : NULL, layout};
    if (column && !column->is_total)
        field.column = rt_bring(loader, first, field.column);
    g_array_append_val(loader->job->output.fields, field);
    first->wants_others |= !column;
}

static void load_field(RtBuilder *builder, RtScope *rows, const xmlNode *element)
{
    RtLoader *loader = builder->loader;
    const RtOutput *output = &loader->job->output;
    const RtInput *first = loader->job->inputs->pdata[0];
    unsigned line = rt_line(element);
    RtLayout layout = rt_load_field_layout(loader, element);
    if (output->fields->len == RT_MOST_COLUMNS)
        rt_load_fail(loader, line, "the output has too many fields; the limit is 16,384");

    const char *name = rt_get_text(loader, element, "name", NULL);
    rt_need_encodable(loader, element, "name", output->header ? name : NULL);
    rt_allow(loader, loader->output, name || rt_input_has_names(first), "<other-fields>",
             "when the first input is CSV with a header");
    const RtColumn *column = name ? rt_build_total(builder, rows, name) : NULL;
    if (name && !column)
        column = rt_find_column(loader, first, name, RT_FIND_OWN, line);
    rt_check_zero_padding(loader, element, &layout, column ? column->rules.type : RT_TYPE_TEXT);
    add_field(loader, name, column, layout);
}

/* Those of each kind of record or, with no kinds, of the first alternatives. */
static void add_copybook_fields(RtLoader *loader, const RtInput *input, RtLayout layout)
{
    const GPtrArray *kinds = input->record_types;
    for (guint i = 0; i < input->copybook->fields->len; i++) {
        const RtDataField *field = input->copybook->fields->pdata[i];
        bool is_usual = kinds->len == 0 && rt_item_is_usual(field->item, NULL);
        for (guint j = 0; j < kinds->len; j++)
            is_usual |=
                rt_item_is_usual(field->item, ((const RtRecordType *)kinds->pdata[j])->item);
        const RtColumn *column =
            is_usual && field->name
                ? rt_find_column(loader, input, field->name, RT_FIND_OWN, input->line)
                : NULL;
        if (column && rt_first_time(loader, input, column))
            add_field(loader, column->name, column, layout);
    }
}

/* Each name that the job has for a column of the first input, then the file's other columns. */
static void add_default_fields(RtLoader *loader)
{
    const RtJob *job = loader->job;
    const RtInput *first = job->inputs->pdata[0];
    RtLayout layout = {.pad = " "};
    const char *const *own = first->read->len == 0 ? first->format->own_columns : NULL;
    for (; own && *own; own++)
        rt_find_column(loader, first, *own, RT_FIND_OWN, first->line);
    /* A control total describes the file, and is no value of a row. */
    for (guint i = 0; i < first->record_types->len; i++) {
        const GArray *controls = ((RtRecordType *)first->record_types->pdata[i])->controls;
        for (guint j = 0; j < controls->len; j++)
            rt_first_time(loader, first, g_array_index(controls, RtControlTotal, j).column);
    }
    if (first->copybook)
        add_copybook_fields(loader, first, layout);
    for (guint i = 0; i < job->columns->len; i++) {
        const RtColumn *column = job->columns->pdata[i];
        if (column->input != first || column->original || column->is_internal || column->is_total)
            continue;
        if ((column->source == RT_SOURCE_FILE_NAME || column->field) &&
            !g_ptr_array_find(loader->declared, column, NULL))
            continue;
        /* Without a header to go by, two columns of one name are two values. */
        if (rt_input_has_names(first) || rt_namesake(loader, column)->sql)
            column = rt_namesake(loader, column);
        if (rt_first_time(loader, first, column))
            add_field(loader, column->name, column, layout);
    }
    if (rt_input_has_names(first))
        add_field(loader, NULL, NULL, layout);
}

void rt_flat_load_fields(RtLoader *loader, const xmlNode *element)
{
    RtOutput *output = &loader->job->output;
    rt_need_encodable(loader, element, "newline", output->newline);
    rt_need_encodable(loader, element, "null-text", output->null_text);
    rt_need_encodable(loader, element, "decimal", output->decimal);
    rt_need_encodable(loader, element, "thousands", output->thousands);
    if (output->format->has_names) {
        rt_need_encodable(loader, element, "separator", (char[]){output->separator, 0});
        rt_need_encodable(loader, element, "quote", (char[]){output->quote, 0});
    }

    size_t cell = 0;
    while (!loader->cell_paths->pdata[cell])
        cell++;
    RtBuilder builder = rt_build_document(loader, cell);
    builder.record->element = "output";
    if (output->lines) {
        rt_lines_load(&builder, element);
        return;
    }
    output->fields = rt_pool_array(loader->pool, sizeof(RtField));
    rt_only_child(loader, element, "other-fields");
    RtNode *line = rt_build_element(&builder, builder.document->roots, "row", rt_line(element));
    RtScope *rows = rt_build_scope(&builder, builder.record, line, builder.record->input);
    rows->per_row = true;
    for (const xmlNode *child = element->children; child; child = child->next)
        if (rt_is_element(child, "field") || rt_is_element(child, "other-fields"))
            load_field(&builder, rows, child);
    if (output->fields->len == 0 && !output->format->has_names)
        rt_load_fail(loader, rt_line(element),
                     "fixed-width output has no fields; add <field name=\"…\" size=\"…\"/>");
    bool has_totals = builder.formulas->len > 0;
    rt_allow(loader, element, !has_totals, "<other-fields> flush-rows",
             "where no field is a total");
    for (guint i = 0; has_totals && i < output->fields->len && !rt_load_failed(loader); i++)
        rt_build_use(&builder, rows, g_array_index(output->fields, RtField, i).column);
    rt_build_formulas(&builder);
    if (output->fields->len == 0)
        add_default_fields(loader);
}
