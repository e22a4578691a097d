#include "relate/column_eval.h"

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"
#include "expr/evaluator.h"
#include "relate/unique.h"

enum { LONGEST_VALUE_SHOWN = 200 };

struct RtColumnEval {
    RtReporter *reporter;
    const RtJob *job;
    RtEvaluator evaluator;
    RtValue *operands;
    RtUnique **uniques; /* by input; each is made when it is first needed */
    const char *file;
    char *file_as_text;
    bool has_warned;
};

static size_t most_operands(const RtJob *job)
{
    size_t most = 1;
    for (guint i = 0; i < job->columns->len; i++) {
        const RtSql *sql = ((const RtColumn *)job->columns->pdata[i])->sql;
        most = MAX(most, sql ? sql->operands->len : 0);
    }
    for (guint i = 0; i < job->inputs->len; i++) {
        const RtSql *sql = ((const RtInput *)job->inputs->pdata[i])->where;
        most = MAX(most, sql ? sql->operands->len : 0);
    }
    return most;
}

RtColumnEval *rt_column_eval_new(RtReporter *reporter)
{
    const RtJob *job = reporter->job;
    RtColumnEval *eval = g_new(RtColumnEval, 1);
    *eval = (RtColumnEval){reporter, job, .operands = g_new(RtValue, most_operands(job)),
                           .uniques = g_new0(RtUnique *, job->inputs->len)};
    rt_evaluator_init(&eval->evaluator, reporter->started);
    eval->evaluator.operands = eval->operands;
    return eval;
}

void rt_column_eval_free(RtColumnEval *eval)
{
    for (guint i = 0; i < eval->job->inputs->len; i++)
        g_clear_pointer(&eval->uniques[i], rt_unique_free);
    rt_evaluator_clear(&eval->evaluator);
    g_free(eval->uniques);
    g_free(eval->operands);
    g_free(eval->file_as_text);
    g_free(eval);
}

/* False if one of them is unknown. */
static bool gather_operands(RtColumnEval *eval, const RtSql *sql, const RtRow *row)
{
    RtArena *arena = &eval->evaluator.arena;
    rt_arena_reset(arena);
    eval->evaluator.divides_exactly = sql->divides_exactly;
    guint count = sql->expression->names->len + sql->expression->aggregates->len;
    for (guint i = 0; i < count; i++) {
        const RtOperand *operand = &g_array_index(sql->operands, RtOperand, i);
        RtCell cell = row->cells[operand->column->index];
        if (rt_cell_is_unknown(cell))
            return false;
        eval->operands[i] = operand->column->is_packed
                                ? rt_value_unpack(arena, cell)
                                : rt_value_of_cell(arena, cell, operand->type);
    }
    return true;
}

static void warn_of_cut_digits(RtColumnEval *eval, const RtColumn *column, const RtRow *row,
                               RtCell value)
{
    eval->has_warned = true;
    const RtOrigin *origin = &row->origins[row->input];
    g_autofree char *name = rt_printable(column->name, strlen(column->name));
    g_autofree char *shown = rt_quoted(value.text ? value.text : "", value.size);
    rt_warn(eval->reporter, origin->file ? origin->file : eval->reporter->input_name, origin->line,
            "column %s: sql gave %s, which is not exact, since a number was cut to 15 digits; use "
            "round()",
            name, shown);
}

/* The argument of an aggregate keeps all that is known of it. Only a sum makes demands. */
static bool pack(RtArena *arena, RtValue value, const RtRules *rules, RtCell *cell, GError **error)
{
    if (rules->summed && !rt_value_make_number(arena, &value, error))
        return false;
    if (rules->summed && value.is_inexact)
        return rt_value_to_cell(arena, value, rules, cell, rt_arena_string(arena), error);
    if (rules->summed)
        value.text = RT_NULL;
    *cell = rt_value_pack(arena, &value);
    return true;
}

static bool compute(RtColumnEval *eval, const RtColumn *column, const RtRow *row, RtCell *cell,
                    GString *buffer, GError **error)
{
    RtArena *arena = &eval->evaluator.arena;
    RtValue value;
    *cell = RT_UNKNOWN;
    if (!gather_operands(eval, column->sql, row))
        return true;
    if (!rt_evaluate(&eval->evaluator, column->sql->expression->root, &value, error) ||
        !(column->is_packed ? pack(arena, value, &column->rules, cell, error)
                            : rt_value_to_cell(arena, value, &column->rules, cell, buffer, error)))
        return false;
    if (arena->has_cut_digits && !eval->has_warned)
        warn_of_cut_digits(eval, column, row, *cell);
    return true;
}

/* `truth` is left as it is if an operand is unknown. */
static bool test(RtColumnEval *eval, const RtSql *sql, const RtRow *row, int *truth, GError **error)
{
    RtValue value;
    if (!gather_operands(eval, sql, row))
        return true;
    if (!rt_evaluate(&eval->evaluator, sql->expression->root, &value, error))
        return false;
    *truth = rt_value_truth(&value);
    return true;
}

bool rt_eval_where(RtColumnEval *eval, const RtRow *row, bool *keeps, GError **error)
{
    int truth = 1;
    bool is_sound = test(eval, ((const RtInput *)eval->job->inputs->pdata[row->input])->where, row,
                         &truth, error);
    *keeps = truth > 0;
    if (!is_sound)
        g_prefix_error(error, "where: ");
    return is_sound;
}

static bool check(RtColumnEval *eval, const RtSql *sql, const RtRow *row, GError **error)
{
    int truth = 1;
    if (!test(eval, sql, row, &truth, error))
        return false;
    if (truth != 0)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sql->message->len; i++) {
        const RtPiece *piece = &g_array_index(sql->message, RtPiece, i);
        RtCell value = piece->column ? row->cells[piece->column->index] : rt_cell_of(piece->text);
        bool is_long = piece->column && value.size > LONGEST_VALUE_SHOWN;
        if (is_long)
            value.size = (size_t)(g_utf8_prev_char(value.text + LONGEST_VALUE_SHOWN) - value.text);
        g_string_append(g_string_append_len(text, value.size ? value.text : "", (gssize)value.size),
                        is_long ? "…" : "");
    }
    if (sql->message->len == 0)
        g_string_printf(text, "the check %s is false", sql->expression->text);
    g_autofree char *shown = rt_printable(text->str, text->len);
    return rt_fail(error, RT_ERROR_DATA, "%s", shown);
}

static bool check_unique(RtColumnEval *eval, const RtColumn *column, const RtRow *row,
                         GError **error)
{
    RtUnique **unique = &eval->uniques[column->input->index];
    if (!*unique)
        *unique = rt_unique_new(eval->reporter->scratch_folder);
    return rt_unique_check(*unique, column->sql, row, error);
}

static RtCell file_name(RtColumnEval *eval, const RtRow *row)
{
    const char *file = row->origins[row->input].file;
    if (file != eval->file) {
        eval->file = file;
        g_free(eval->file_as_text);
        eval->file_as_text = g_utf8_make_valid(file, -1);
    }
    return rt_cell_of(eval->file_as_text);
}

/* The cell has slack. 0xEF leads U+FFFE and U+FFFF, among others. */
static inline bool is_surely_clean(RtCell cell)
{
    for (size_t done = 0; done < cell.size; done += sizeof(RtBytes)) {
        RtBytes bytes = rt_bytes_at(cell.text + done);
        uint64_t odd = rt_bytes_where((RtBytes)((bytes < ' ') | (bytes == 0xEF)));
        if (odd && done + (size_t)__builtin_ctzll(odd) < cell.size)
            return false;
    }
    return true;
}

static inline bool move_to_buffer(RtCell *cell, GString *buffer)
{
    if (!cell->text || rt_cell_is_unknown(*cell))
        return false;
    bool is_there = cell->text == buffer->str;
    if (buffer->allocated_len <= cell->size + RT_SLACK)
        g_string_set_size(buffer, cell->size + RT_SLACK);
    if (!is_there)
        rt_copy(buffer->str, cell->text, cell->size);
    cell->text = buffer->str;
    return true;
}

void rt_keep_cell(RtRow *row, RtCell *cell, GString *buffer)
{
    if (move_to_buffer(cell, buffer))
        row->clean &= is_surely_clean(*cell);
}

void rt_keep_cell_of(const RtRow *source, RtRow *row, RtCell *cell, GString *buffer)
{
    if (move_to_buffer(cell, buffer) && !source->clean)
        row->clean &= is_surely_clean(*cell);
}

static inline bool make(RtColumnEval *eval, const RtColumn *column, const RtRow *row, RtCell *cell,
                        GString *buffer, GError **error)
{
    switch (column->source) {
    case RT_SOURCE_READ:
        break;
    case RT_SOURCE_CONSTANT:
        *cell = rt_cell_of(column->constant);
        break;
    case RT_SOURCE_FILE_NAME:
        *cell = file_name(eval, row);
        break;
    case RT_SOURCE_SQL:
        return compute(eval, column, row, cell, buffer, error);
    case RT_SOURCE_CHECK:
        *cell = RT_NULL;
        return check(eval, column->sql, row, error);
    case RT_SOURCE_UNIQUE:
        *cell = RT_NULL;
        return check_unique(eval, column, row, error);
    case RT_SOURCE_LOOKUP:
    case RT_SOURCE_AGGREGATE:
        return true;
    case RT_SOURCE_FORMATTED:
        *cell = row->cells[column->original->index];
        return cell->size == 0 ||
               rt_format_date(column->original->rules.write_format, cell, buffer, error);
    }
    return rt_typed_value(&column->rules, cell, buffer, error);
}

bool rt_eval_cell(RtColumnEval *eval, const RtColumn *column, RtRow *row, GString *buffer,
                  GError **error)
{
    RtCell *cell = &row->cells[column->index];
    const char *read = column->source == RT_SOURCE_READ ? cell->text : NULL;
    eval->reporter->as_read[column->index] = *cell;
    if (!make(eval, column, row, cell, buffer, error)) {
        *cell = RT_UNKNOWN;
        return false;
    }
    if (cell->text == read)
        return true;
    /* A typed value is always clean. */
    if (column->rules.type != RT_TYPE_TEXT && column->source != RT_SOURCE_LOOKUP)
        move_to_buffer(cell, buffer);
    else
        rt_keep_cell(row, cell, buffer);
    return true;
}

void rt_list_sources(const RtColumn *column, bool *seen, GPtrArray *columns)
{
    if (seen[column->index])
        return;
    seen[column->index] = true;
    for (guint i = 0; column->sql && i < column->sql->operands->len; i++)
        rt_list_sources(rt_operand(column->sql, i), seen, columns);
    if (column->source == RT_SOURCE_FORMATTED)
        rt_list_sources(column->original, seen, columns);
    g_ptr_array_add(columns, (RtColumn *)column);
}

bool rt_report_fault(RtReporter *reporter, RtRow *row, const RtColumn *column, const GError *fault)
{
    const char *name = rt_fault_name(column);
    if (g_error_matches(fault, RT_ERROR, RT_ERROR_DATA))
        return rt_reject(reporter, row, name, "%s", fault->message);
    return rt_stop_at(reporter, &row->origins[row->input], name, "%s", fault->message);
}
