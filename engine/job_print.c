/* A job as a tree, for people. */
#include "job_print.h"

#include "base/error.h"
#include "job/path.h"
#include "job/placeholder.h"
#include "job/record_layout.h"
#include "job_lines.h"

typedef struct {
    const RtJob *job;
    GPtrArray *lines; /* RtJobLine */
    GString *margin;
    bool is_for_author;
} Printer;

static void free_line(void *data)
{
    RtJobLine *line = data;
    g_free(line->margin);
    g_string_free(line->label, TRUE);
    g_string_free(line->note, TRUE);
    g_free(line);
}

/* Starts a line of the tree, and returns its label. */
static GString *add_line(Printer *printer, const char *branch)
{
    RtJobLine *line = g_new(RtJobLine, 1);
    *line = (RtJobLine){g_strconcat(printer->margin->str, branch, NULL), g_string_new(""),
                        .note = g_string_new("")};
    g_ptr_array_add(printer->lines, line);
    return line->label;
}

static GString *add_leaf(Printer *printer, bool is_last)
{
    return add_line(printer, is_last ? "└─ " : "├─ ");
}

static RtJobLine *last_line(Printer *printer)
{
    return printer->lines->pdata[printer->lines->len - 1];
}

/* Starts another remark on the last line, and returns its note. */
static GString *add_note(Printer *printer, const char *text)
{
    GString *note = last_line(printer)->note;
    g_string_append(note, note->len > 0 ? ", " : "");
    return g_string_append(note, text);
}

/* `from` is the input whose columns need no prefix. */
static void append_column(GString *out, const RtColumn *column, const RtInput *from)
{
    while (column->original)
        column = column->nearer ? column->nearer : column->original;
    if (column->input != from)
        g_string_append_printf(out, "%s.", column->input->info.name);
    g_string_append(out, column->name);
}

static void append_columns(GString *out, const GPtrArray *columns, const RtInput *from)
{
    for (guint i = 0; i < columns->len; i++)
        append_column(g_string_append(out, i > 0 ? " + " : ""), columns->pdata[i], from);
}

static void append_piece(GString *out, const RtPiece *piece, const RtScope *scope)
{
    static const char *const words[] = {
        [RT_PIECE_ID] = "{id()}",       [RT_PIECE_SEQUENCE] = "{sequence()}",
        [RT_PIECE_INPUT] = "{input()}", [RT_PIECE_POSITION] = "{position()}",
        [RT_PIECE_INPUT_STEM] = "%f",   [RT_PIECE_LINE] = "{line()}",
        [RT_PIECE_LINES] = "{lines()}", [RT_PIECE_BLOCKS] = "{blocks()}",
    };
    if (piece->kind == RT_PIECE_TEXT) {
        g_string_append(out, piece->text);
    } else if (piece->kind == RT_PIECE_COLUMN && piece->column->source == RT_SOURCE_CONSTANT) {
        g_string_append(out, piece->column->constant);
    } else if (piece->kind == RT_PIECE_COLUMN) {
        append_column(g_string_append_c(out, '{'), piece->column, scope->input);
        g_string_append_c(out, '}');
    } else if (piece->kind == RT_PIECE_NOW) {
        g_string_append_printf(out, "{now(%s)}", piece->text ? piece->text : "");
    } else {
        g_string_append(out, words[piece->kind]);
    }
}

static void append_pieces(GString *out, const GArray *pieces, const RtScope *scope)
{
    for (guint i = 0; i < pieces->len; i++)
        append_piece(out, &g_array_index(pieces, RtPiece, i), scope);
}

/* A total or a check. `scope` is NULL for a check of one row. */
static void print_formula(Printer *printer, const RtColumn *column, const RtScope *scope,
                          bool is_last)
{
    bool is_check = column->source == RT_SOURCE_CHECK;
    g_string_append_printf(add_leaf(printer, is_last), "%s%s%s%s", is_check ? "check " : "total ",
                           is_check ? "" : column->name, is_check ? "" : " = ",
                           column->sql->expression->text);
    last_line(printer)->column = column;
    if (scope && scope->parent)
        append_columns(add_note(printer, scope->per_row ? "for each row" : "for each "),
                       scope->keys, scope->input);
    else if (scope)
        add_note(printer, "for each file");
    for (guint i = 0; scope && i < scope->totals->len; i++) {
        const RtTotal *total = &g_array_index(scope->totals, RtTotal, i);
        if (total->groups && column->sql->operands->len > 0 &&
            g_array_index(column->sql->operands, RtOperand, column->sql->operands->len - 1)
                    .column == total->result)
            append_columns(add_note(printer, "per "), total->groups->keys, scope->input);
    }
    if (column->rules.scale >= 0)
        g_string_append_printf(add_note(printer, column->rules.round ? "rounded to " : ""),
                               "%d decimals", column->rules.scale);
}

/* Inputs */

static void note_source(Printer *printer, const RtColumn *column)
{
    static const char *const types[] = {"text",    "date",    "datetime",
                                        "decimal", "integer", "boolean"};
    const RtPath *path = column->path;
    if (column->source == RT_SOURCE_READ && column->input->format->has_paths) {
        GString *note = add_note(printer, "from ");
        for (guint i = 0; i < path->steps->len; i++)
            rt_step_append(g_string_append_c(note, '/'), &g_array_index(path->steps, RtStep, i));
        if (path->attribute.name)
            g_string_append_printf(note, "/@%s", path->attribute.name);
        if (column->key)
            add_note(printer, "a row for each");
    }
    if (column->source == RT_SOURCE_READ && column->input->cuts_bytes)
        rt_append_byte_place(add_note(printer, ""), column);
    else if (column->layout.size > 0)
        g_string_append_printf(add_note(printer, ""), "%zu wide", column->layout.size);
    if (column->sql)
        g_string_append(add_note(printer, "computed: "), column->sql->expression->text);
    if (column->rules.type != RT_TYPE_TEXT)
        add_note(printer, types[column->rules.type]);
    if (column->rules.date_format)
        g_string_append(add_note(printer, "read as "), column->rules.date_format);
    if (column->rules.map)
        add_note(printer, "by a code list");
    if (printer->is_for_author && !column->is_declared && column->input->format->has_names)
        add_note(printer, "not declared");
    if (column->optional)
        add_note(printer, "if the file has it");
    if (column->rules.required)
        add_note(printer, "required");
}

static void note_join(Printer *printer, const RtInput *input)
{
    GString *note = add_note(printer, "joined to ");
    g_string_append(note, input->parent->info.name);
    for (guint i = 0; i < input->on->len; i++) {
        const RtJoinKey *key = &g_array_index(input->on, RtJoinKey, i);
        g_string_append_printf(note, "%s%s", i > 0 ? " + " : " on ", key->child->name);
        if (!g_str_equal(key->child->name, key->parent->name))
            g_string_append_printf(note, "=%s", key->parent->name);
    }
}

static void print_input(Printer *printer, const RtInput *input)
{
    const char *name = input->info.name;
    g_string_append_printf(add_line(printer, ""), "input%s%s", name ? " " : "", name ? name : "");
    last_line(printer)->input = input;
    g_string_append_printf(add_note(printer, input->format->title), " from %s",
                           input->info.file ? strrchr(input->info.file, '/') + 1
                                            : input->info.match);
    if (input->parent)
        note_join(printer, input);
    if (input->info.is_optional)
        add_note(printer, "may be absent");
    if (input->where)
        g_string_append(add_note(printer, "where "), input->where->expression->text);
    for (guint i = 0; input->unique && i < input->unique->sql->operands->len; i++)
        append_column(i > 0 ? g_string_append(last_line(printer)->note, " + ")
                            : add_note(printer, "no two rows share "),
                      g_array_index(input->unique->sql->operands, RtOperand, i).column, input);

    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < input->record_types->len; i++) {
        const RtRecordType *kind = input->record_types->pdata[i];
        for (guint j = 0; j < kind->columns->len; j++)
            g_hash_table_insert(tags, kind->columns->pdata[j], (char *)kind->tag);
    }
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (guint i = 0; i < input->columns->len; i++) {
        RtColumn *column = input->columns->pdata[i];
        if (column->is_internal
                ? column->source == RT_SOURCE_CHECK
                : column->source == RT_SOURCE_READ || column->source == RT_SOURCE_SQL)
            g_ptr_array_add(columns, column);
    }
    for (guint i = 0; i < columns->len; i++) {
        const RtColumn *column = columns->pdata[i];
        if (column->is_internal) {
            print_formula(printer, column, NULL, i + 1 == columns->len);
            continue;
        }
        g_string_append(add_leaf(printer, i + 1 == columns->len), column->name);
        last_line(printer)->column = column;
        if (g_hash_table_contains(tags, column))
            g_string_append(add_note(printer, "record "), g_hash_table_lookup(tags, column));
        note_source(printer, column);
    }
}

/* Output */

static void note_condition(Printer *printer, const RtCondition *condition, const RtScope *scope)
{
    if (!condition->column)
        return;
    GString *note = add_note(printer, condition->negated ? "unless " : "if ");
    append_column(note, condition->column, scope->input);
    if (condition->equals)
        g_string_append_printf(note, " is \"%s\"", condition->equals);
}

static void note_directives(Printer *printer, const RtNode *node, const RtScope *scope)
{
    if (node->scope) {
        GString *note =
            add_note(printer, scope->per_row ? "repeats for each row" : "repeats for each ");
        append_columns(note, scope->keys, scope->input);
        if (printer->job->inputs->len > 1)
            g_string_append_printf(note, " of %s", scope->input->info.name);
        note_condition(printer, &scope->condition, scope);
        for (guint i = 0; i < scope->order->len; i++) {
            const RtSortKey *key = &g_array_index(scope->order, RtSortKey, i);
            append_column(add_note(printer, i > 0 ? "then by " : "sorted by "), key->column,
                          scope->input);
            g_string_append(note, key->descends ? " descending" : "");
        }
    }
    if (node->split)
        append_column(add_note(printer, "repeats for each part of "), node->split, scope->input);
    note_condition(printer, &node->condition, scope);
    if (node->always)
        add_note(printer, "even if empty");
}

static void print_node(Printer *printer, const RtNode *node, const RtScope *scope, bool is_last)
{
    GString *label = add_leaf(printer, is_last);
    if (node->kind == RT_NODE_TEXT) {
        append_pieces(g_string_append(label, "text() = "), node->pieces, scope);
        last_line(printer)->pieces = node->pieces;
        return;
    }
    if (node->kind != RT_NODE_ELEMENT) {
        g_string_append(label, node->kind == RT_NODE_CHUNK ? "(chunk)" : "(remark)");
        return;
    }
    scope = node->scope ? node->scope : scope;
    g_string_append(label, node->name);
    last_line(printer)->node = node;
    note_directives(printer, node, scope);
    guint children = node->children->len;
    const RtNode *first = node->children->pdata[0];
    if (children == 1 && first->kind == RT_NODE_TEXT) {
        append_pieces(g_string_append(label, " = "), first->pieces, scope);
        last_line(printer)->pieces = first->pieces;
        children = 0;
    }

    size_t margin = printer->margin->len;
    g_string_append(printer->margin, is_last ? "   " : "│  ");
    for (guint i = 0; i < node->attributes->len; i++) {
        const RtAttribute *attribute = &g_array_index(node->attributes, RtAttribute, i);
        label = add_leaf(printer, children == 0 && i + 1 == node->attributes->len);
        g_string_append_printf(label, "@%s = ", attribute->name);
        append_pieces(label, attribute->pieces, scope);
        last_line(printer)->pieces = attribute->pieces;
    }
    for (guint i = 0; i < children; i++)
        print_node(printer, node->children->pdata[i], scope, i + 1 == children);
    g_string_truncate(printer->margin, margin);
}

static void note_records(Printer *printer)
{
    const RtOutput *output = &printer->job->output;
    const RtInput *first = printer->job->inputs->pdata[0];
    if (output->record_per_row)
        add_note(printer, "a file for each row");
    else if (output->record_keys->len > 0)
        append_columns(add_note(printer, printer->job->groups_anywhere
                                             ? "a file for each "
                                             : "a new file at each change of "),
                       output->record_keys, first);
    else if (!output->max_rows && !output->max_bytes)
        add_note(printer, "one file");
    if (output->max_rows)
        g_string_append_printf(add_note(printer, "at most "), "%" G_GUINT64_FORMAT " rows a file",
                               output->max_rows);
    if (output->max_bytes)
        g_string_append_printf(add_note(printer, "at most "), "%" G_GUINT64_FORMAT " bytes a file",
                               output->max_bytes);
    for (guint i = 0; i < output->cells->len; i++) {
        const RtOutputCell *cell = &g_array_index(output->cells, RtOutputCell, i);
        if (cell->passes)
            g_string_append(add_note(printer, cell->name), " passes through");
    }
    if (output->schema)
        add_note(printer, "checked against a schema");
    if (output->compress != RT_COMPRESS_NONE)
        add_note(printer,
                 output->compress == RT_COMPRESS_GZIP ? "packed as .gz" : "packed as .zip");
}

static void print_heading(Printer *printer, const char *title, size_t cell)
{
    const RtOutput *output = &printer->job->output;
    GString *label = g_string_append(add_line(printer, ""), title);
    for (guint i = 0; i < output->pattern->len; i++) {
        const RtPiece *piece = &g_array_index(output->pattern, RtPiece, i);
        if (piece->kind == RT_PIECE_CELL_NUMBER)
            g_string_append_printf(label, "%zu", cell);
        else if (piece->kind == RT_PIECE_CELL_NAME)
            g_string_append(label, g_array_index(output->cells, RtOutputCell, cell).name);
        else if (piece->kind != RT_PIECE_TOTAL) /* which no pattern has */
            append_piece(label, piece, &(RtScope){.input = printer->job->inputs->pdata[0]});
    }
    last_line(printer)->pieces = output->pattern;
    note_records(printer);
}

static void print_fields(Printer *printer)
{
    static const char *const alignments[] = {"left", "right", "centred"};
    const RtOutput *output = &printer->job->output;
    size_t cell = 0;
    while (g_array_index(output->cells, RtOutputCell, cell).passes)
        cell++;
    print_heading(printer, "output ", cell);
    add_note(printer, output->format->title);
    size_t start = 1;
    for (guint i = 0; i < output->fields->len; i++) {
        const RtField *field = &g_array_index(output->fields, RtField, i);
        g_string_append(add_leaf(printer, i + 1 == output->fields->len),
                        field->column ? field->name : "(the other columns)");
        last_line(printer)->column = field->column;
        last_line(printer)->field = field;
        if (output->format->has_names)
            continue;
        size_t size = field->layout.size;
        if (field->column && start > 0)
            g_string_append_printf(add_note(printer, ""), "%zu-%zu", start, start + size - 1);
        else
            g_string_append_printf(add_note(printer, ""), "%zu wide", size);
        start = field->column && start > 0 ? start + size : 0;
        add_note(printer, alignments[field->layout.align]);
    }
}

static void print_documents(Printer *printer, const char *title)
{
    const GPtrArray *documents = printer->job->output.plan->documents;
    for (guint i = 0; i < documents->len; i++) {
        const RtDocumentPlan *document = documents->pdata[i];
        print_heading(printer, title, document->cell);
        for (guint j = 0; j < document->roots->len; j++)
            print_node(printer, document->roots->pdata[j], document->scopes->pdata[0],
                       j + 1 == document->roots->len);
    }
}

static void print_formulas(Printer *printer)
{
    const GPtrArray *documents = printer->job->output.plan->documents;
    const GPtrArray *scopes = ((const RtDocumentPlan *)documents->pdata[0])->scopes;
    const RtColumn *waiting = NULL; /* until it is known whether it is the last */
    const RtScope *its_scope = NULL;
    for (guint i = scopes->len; i-- > 0;) {
        const RtScope *scope = scopes->pdata[i];
        for (guint j = 0; j < scope->formulas->len; j++) {
            const RtColumn *column = scope->formulas->pdata[j];
            if (!column->sql || column->is_packed)
                continue;
            if (waiting)
                print_formula(printer, waiting, its_scope, false);
            else
                g_string_append(add_line(printer, ""), "totals and checks");
            waiting = column;
            its_scope = scope;
        }
    }
    if (waiting)
        print_formula(printer, waiting, its_scope, true);
}

void rt_job_print_outbox(GString *out, const RtJob *job)
{
    if (job->info.keeps_previous && !job->once)
        g_string_append(out,
                        "\nThis outbox knows files, not rows. It sends a row again if that comes "
                        "in a copy, under a new\nname, in a mended file or in an overlapping "
                        "export. Name the rows' key in once=\"…\".\n");
    for (guint i = 0; job->once && i < job->once->operands->len; i++) {
        const char *name = g_array_index(job->once->operands, RtOperand, i).column->name;
        g_autofree char *shown = rt_printable(name, strlen(name));
        g_string_append_printf(out, "%s%s%s", i > 0 ? " + " : "\nonce for each ", shown,
                               i + 1 < job->once->operands->len ? "" : "\n");
    }
}

GPtrArray *rt_job_lines(const RtJob *job, bool is_for_author)
{
    g_autoptr(GString) margin = g_string_new("");
    Printer printer = {job, g_ptr_array_new_with_free_func(free_line), margin, is_for_author};
    for (guint i = 0; i < job->inputs->len; i++)
        print_input(&printer, job->inputs->pdata[i]);
    if (job->output.fields)
        print_fields(&printer);
    else
        print_documents(&printer, "output ");
    print_formulas(&printer);
    printer.job = job->index;
    if (job->index)
        print_documents(&printer, "index ");
    return printer.lines;
}

static void mark_operands(const RtSql *sql, bool *is_named)
{
    for (guint i = 0; sql && i < sql->operands->len; i++) {
        const RtColumn *column = g_array_index(sql->operands, RtOperand, i).column;
        while (column->original)
            column = column->nearer ? column->nearer : column->original;
        is_named[column->index] = true;
    }
}

char *rt_job_unconfirmed_names(const RtJob *job)
{
    bool *is_named = g_new0(bool, job->columns->len + 1);
    for (guint i = 0; i < job->columns->len; i++)
        mark_operands(((const RtColumn *)job->columns->pdata[i])->sql, is_named);
    const GPtrArray *scopes =
        ((const RtDocumentPlan *)job->output.plan->documents->pdata[0])->scopes;
    for (guint i = 0; i < scopes->len; i++) {
        const GArray *totals = ((const RtScope *)scopes->pdata[i])->totals;
        for (guint j = 0; j < totals->len; j++) {
            const RtTotal *total = &g_array_index(totals, RtTotal, j);
            if (total->column && is_named[total->result->index])
                is_named[total->column->index] = true;
        }
    }
    for (guint i = 0; i < job->inputs->len; i++)
        mark_operands(((const RtInput *)job->inputs->pdata[i])->where, is_named);
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < job->columns->len; i++) {
        const RtColumn *column = job->columns->pdata[i];
        if (is_named[i] && column->source == RT_SOURCE_READ && !column->is_declared &&
            column->input->format->has_names)
            append_column(g_string_append(names, names->len > 0 ? ", " : ""), column,
                          job->inputs->pdata[0]);
    }
    g_free(is_named);
    return rt_printable(names->str, names->len);
}
