#include "format/record_types.h"

#include "base/error.h"
#include "walk/totals.h"

#include <inttypes.h>

typedef struct {
    const RtRecordType *kind;
    bool carries;  /* its values go to the rows after it */
    bool is_shown; /* the output takes one of its values */
    bool leads;    /* its totals cover the rows after it; else those before */

    /* Its latest record. */
    uint64_t line; /* 0: none yet */
    GString *raw;
    GString *texts;
    RtCell *cells; /* for its columns, then the shared ones; all NULL unless `held` */
    bool held;
    bool clean;
    bool used;      /* a row has its values */
    uint64_t doubt; /* the line of a later record of no kind, which may be of this one; or 0 */

    GString **stated; /* its control totals, as plain numbers */
    RtTotals totals;
    uint64_t row_count; /* since its latest record */
} Kind;

struct RtRecordTypes {
    RtRows *rows;
    Kind *record_types;
    size_t count;
    GPtrArray *shared; /* RtColumn: a copybook's fields outside the kinds, which each record has */
    uint64_t last_line;
    GString *buffer;

    /* Control totals see a row before any stage does, so they make its values for themselves. */
    RtColumnEval *eval;
    RtRow typed;
    GPtrArray *needed; /* RtColumn, each after its sources */
    GPtrArray *values; /* GString, for each of those */
};

static const RtColumn *column_of(const Kind *kind, guint i)
{
    return kind->kind->columns->pdata[i];
}

static const RtColumn *held_column(const RtRecordTypes *record_types, const Kind *kind, guint i)
{
    guint own = kind->kind->columns->len;
    return i < own ? column_of(kind, i) : record_types->shared->pdata[i - own];
}

static GPtrArray *list_shared(const RtInput *input)
{
    g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < input->record_types->len; i++) {
        const GPtrArray *columns = ((const RtRecordType *)input->record_types->pdata[i])->columns;
        for (guint j = 0; j < columns->len; j++)
            g_hash_table_add(owned, columns->pdata[j]);
    }
    GPtrArray *shared = g_ptr_array_new();
    for (guint i = 0; i < input->read->len; i++)
        if (!g_hash_table_contains(owned, input->read->pdata[i]))
            g_ptr_array_add(shared, input->read->pdata[i]);
    return shared;
}

static bool shows_a_column(const Kind *kind)
{
    for (guint i = 0; i < kind->kind->columns->len; i++)
        if (column_of(kind, i)->is_output)
            return true;
    return false;
}

static void init_kind(Kind *kind, const RtRecordType *declared, bool after_rows,
                      const RtRecordTypes *record_types)
{
    const GArray *controls = declared->controls;
    *kind = (Kind){
        .kind = declared,
        .leads = !after_rows,
        .raw = g_string_new(NULL),
        .texts = g_string_new(NULL),
        .cells = g_new0(RtCell, declared->columns->len + record_types->shared->len),
        .stated = g_new(GString *, controls->len),
    };
    kind->is_shown = shows_a_column(kind);
    bool only_vouches = after_rows && controls->len > 0 && !kind->is_shown;
    kind->carries =
        !declared->is_row && (declared->columns->len > 0 || declared->item) && !only_vouches;
    for (guint i = 0; i < controls->len; i++)
        kind->stated[i] = g_string_new(NULL);
    rt_totals_init(&kind->totals, declared->scope, record_types->rows->reporter);
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

static void list_needed(RtRecordTypes *record_types)
{
    bool *seen = g_new0(bool, record_types->rows->reporter->job->columns->len);
    for (size_t i = 0; i < record_types->count; i++) {
        const RtScope *scope = record_types->record_types[i].kind->scope;
        for (guint j = 0; j < scope->totals->len; j++)
            if (g_array_index(scope->totals, RtTotal, j).column)
                rt_list_sources(g_array_index(scope->totals, RtTotal, j).column, seen,
                                record_types->needed);
        for (guint j = 0; j < scope->singles->len; j++)
            rt_list_sources(scope->singles->pdata[j], seen, record_types->needed);
    }
    g_free(seen);
    for (guint i = 0; i < record_types->needed->len; i++)
        g_ptr_array_add(record_types->values, g_string_new(NULL));
}

RtRecordTypes *rt_record_types_new(RtRows *rows)
{
    const GPtrArray *declared = rows->input->record_types;
    RtRecordTypes *record_types = g_new(RtRecordTypes, 1);
    *record_types = (RtRecordTypes){
        .rows = rows,
        .record_types = g_new(Kind, declared->len),
        .count = declared->len,
        .shared = list_shared(rows->input),
        .last_line = 1,
        .buffer = g_string_new(NULL),
        .eval = rt_column_eval_new(rows->reporter),
        .typed = {rows->input->index, g_new0(RtCell, rows->reporter->job->columns->len),
                  rows->row.origins},
        .needed = g_ptr_array_new(),
        .values = g_ptr_array_new_with_free_func(free_string),
    };
    bool after_rows = false;
    for (size_t i = 0; i < record_types->count; i++) {
        init_kind(&record_types->record_types[i], declared->pdata[i], after_rows, record_types);
        after_rows |= record_types->record_types[i].kind->is_row;
    }
    list_needed(record_types);
    return record_types;
}

void rt_record_types_free(RtRecordTypes *record_types)
{
    for (Kind *kind = record_types->record_types;
         kind < record_types->record_types + record_types->count; kind++) {
        for (guint i = 0; i < kind->kind->controls->len; i++)
            g_string_free(kind->stated[i], TRUE);
        g_free(kind->stated);
        rt_totals_clear(&kind->totals);
        g_free(kind->cells);
        g_string_free(kind->raw, TRUE);
        g_string_free(kind->texts, TRUE);
    }
    g_free(record_types->record_types);
    g_ptr_array_unref(record_types->shared);
    g_string_free(record_types->buffer, TRUE);
    rt_column_eval_free(record_types->eval);
    g_free(record_types->typed.cells);
    g_ptr_array_unref(record_types->needed);
    g_ptr_array_unref(record_types->values);
    g_free(record_types);
}

/* Control totals */

static bool number_in(RtRecordTypes *record_types, const RtColumn *column, RtCell *number,
                      GError **error)
{
    *number = record_types->rows->row.cells[column->index];
    if (!rt_typed_value(&column->rules, number, record_types->buffer, error))
        return false;
    return rt_decimal_is_plain(*number) ||
           rt_fail_value(error, number->text ? *number : rt_cell_of(""),
                         "is not a number; a control total needs one");
}

/* A value that cannot be made adds nothing, so the total will tell that it is missing. */
static void make_values(RtRecordTypes *record_types)
{
    for (guint i = 0; i < record_types->needed->len; i++)
        rt_eval_cell(record_types->eval, record_types->needed->pdata[i], &record_types->typed,
                     record_types->values->pdata[i], NULL);
}

static void count_row(RtRecordTypes *record_types)
{
    RtRow *typed = &record_types->typed;
    for (guint i = 0; i < record_types->needed->len; i++) {
        size_t index = ((const RtColumn *)record_types->needed->pdata[i])->index;
        typed->cells[index] = record_types->rows->row.cells[index];
    }
    make_values(record_types);
    for (Kind *kind = record_types->record_types;
         kind < record_types->record_types + record_types->count; kind++) {
        kind->row_count++;
        rt_totals_add(&kind->totals, typed->input, NULL, typed->cells);
    }
}

static const RtControlTotal *control_of(const Kind *kind, guint i)
{
    return &g_array_index(kind->kind->controls, RtControlTotal, i);
}

static bool note_stated_totals(RtRecordTypes *record_types, Kind *kind)
{
    for (guint i = 0; i < kind->kind->controls->len; i++) {
        const RtColumn *column = control_of(kind, i)->column;
        g_autoptr(GError) error = NULL;
        RtCell number;
        if (!number_in(record_types, column, &number, &error))
            return rt_stop_at(record_types->rows->reporter, record_types->rows->origin,
                              column->name, "%s", error->message);
        GString *stated = g_string_truncate(kind->stated[i], 0);
        g_string_append_len(stated, number.text, (gssize)number.size);
    }
    return true;
}

static RtOrigin origin_of(const RtRecordTypes *record_types, const Kind *kind)
{
    return (RtOrigin){.file = record_types->rows->file,
                      .line = kind->line,
                      .raw = {kind->raw->str, kind->raw->len}};
}

/* Outside its aggregates, a formula sees the values that the headers carry down. */
static const RtColumn *finish_totals(RtRecordTypes *record_types, Kind *kind, GError **error)
{
    for (const Kind *other = record_types->record_types;
         other < record_types->record_types + record_types->count; other++)
        for (guint i = 0; i < other->kind->columns->len; i++)
            record_types->typed.cells[column_of(other, i)->index] =
                other->held ? other->cells[i] : RT_NULL;
    for (guint i = 0; i < record_types->shared->len; i++)
        record_types->typed.cells[((RtColumn *)record_types->shared->pdata[i])->index] = RT_NULL;
    make_values(record_types);
    return rt_totals_finish(&kind->totals, record_types->eval, &record_types->typed, error);
}

static char *describe_total(const Kind *kind, const RtColumn *total)
{
    for (guint i = 0; i < kind->totals.count; i++) {
        const RtTotal *aggregate = kind->totals.aggregates[i].total;
        if (aggregate->result != total)
            continue;
        if (!aggregate->column)
            return g_strdup("count of rows");
        g_autofree char *name = rt_quoted(aggregate->column->name, strlen(aggregate->column->name));
        return g_strconcat("sum of ", name, NULL);
    }
    g_autofree char *name = rt_quoted(total->name, strlen(total->name));
    return g_strconcat("total ", name, NULL);
}

static bool check_totals(RtRecordTypes *record_types, Kind *kind)
{
    if (kind->kind->controls->len == 0)
        return true;
    RtReporter *reporter = record_types->rows->reporter;
    RtOrigin origin = origin_of(record_types, kind);
    g_autoptr(GError) fault = NULL;
    const RtColumn *failed = finish_totals(record_types, kind, &fault);
    if (failed)
        return rt_stop_at(reporter, &origin, failed->name, "%s", fault->message);
    for (guint i = 0; i < kind->kind->controls->len; i++) {
        const RtControlTotal *control = control_of(kind, i);
        RtCell found = record_types->typed.cells[control->total->index];
        if (found.size > 0 && rt_decimal_compare(found, rt_cell_of(kind->stated[i]->str)) == 0)
            continue;
        found = found.size > 0 ? found : rt_cell_of("NULL");
        g_autofree char *total = describe_total(kind, control->total);
        return rt_stop_at(reporter, &origin, control->column->name,
                          "the control total is %.80s, but the %s is %.*s; rows are missing, "
                          "doubled or changed, so get the whole file again",
                          kind->stated[i]->str, total, (int)MIN(found.size, 80), found.text);
    }
    return true;
}

static bool stop_unvouched(RtRecordTypes *record_types, const Kind *kind)
{
    RtOrigin origin = {.file = record_types->rows->file, .line = record_types->last_line};
    g_autofree char *tag = rt_quoted(kind->kind->tag, strlen(kind->kind->tag));
    return rt_stop_at(record_types->rows->reporter, &origin, NULL,
                      "the %s record %s, with its control totals, is missing %s this line; the "
                      "file may be cut short, so get the whole file again",
                      kind->leads ? "header" : "trailer", tag, kind->leads ? "before" : "after");
}

/* Carrying down */

static void hold(RtRecordTypes *record_types, Kind *kind)
{
    const RtRow *row = &record_types->rows->row;
    guint count = kind->kind->columns->len + record_types->shared->len;
    g_string_truncate(kind->texts, 0);
    for (guint i = 0; i < count; i++) {
        RtCell cell = kind->cells[i] = row->cells[held_column(record_types, kind, i)->index];
        g_string_append_len(kind->texts, cell.text, (gssize)cell.size);
    }
    rt_add_slack(kind->texts, RT_SLACK);
    const char *at = kind->texts->str;
    for (guint i = 0; i < count; i++) {
        kind->cells[i].text = kind->cells[i].text ? at : NULL;
        at += kind->cells[i].size;
    }
    kind->held = true;
    kind->used = false;
    kind->clean = row->clean;
}

/* Fills the row's cells but for those of `own`, which may be NULL. */
static void carry_down(RtRecordTypes *record_types, const Kind *own)
{
    RtRow *row = &record_types->rows->row;
    for (Kind *kind = record_types->record_types;
         kind < record_types->record_types + record_types->count; kind++) {
        if (kind == own)
            continue;
        for (guint i = 0; i < kind->kind->columns->len; i++)
            row->cells[column_of(kind, i)->index] = kind->held ? kind->cells[i] : RT_NULL;
        row->clean &= !kind->held || kind->clean;
        kind->used = true;
    }
}

static bool reject_if_in_doubt(RtRecordTypes *record_types)
{
    RtRows *rows = record_types->rows;
    uint64_t doubt = 0;
    for (const Kind *kind = record_types->record_types;
         kind < record_types->record_types + record_types->count; kind++) {
        doubt = MAX(doubt, kind->doubt);
        for (guint i = 0; kind->doubt && i < kind->kind->columns->len; i++)
            rows->row.cells[column_of(kind, i)->index] = RT_UNKNOWN;
    }
    return doubt == 0 || rows->row.bad ||
           rt_reject(rows->reporter, &rows->row, NULL,
                     "record %" PRIu64 " is of no known kind, and may be its header; correct that "
                     "record, or declare a <record> for it",
                     doubt);
}

/* Makes a row if a record of the kinds from `first` on has none. The row in hand is kept. */
static bool flush_from(RtRecordTypes *record_types, const Kind *first)
{
    const Kind *unused = NULL;
    for (const Kind *kind = first; kind < record_types->record_types + record_types->count; kind++)
        if (kind->held && !kind->used && kind->is_shown)
            unused = kind;
    if (!unused)
        return true;

    RtRows *rows = record_types->rows;
    size_t cells_size = rows->reporter->job->columns->len * sizeof(RtCell);
    g_autofree RtCell *cells = g_memdup2(rows->row.cells, cells_size);
    RtOrigin origin = *rows->origin;
    bool clean = rows->row.clean;

    rt_rows_begin(rows, unused->line, origin_of(record_types, unused).raw, true);
    carry_down(record_types, NULL);
    for (guint i = 0; i < unused->kind->columns->len + record_types->shared->len; i++)
        rows->row.cells[held_column(record_types, unused, i)->index] = unused->cells[i];
    bool goes_on = rt_rows_pass(rows);

    memcpy(rows->row.cells, cells, cells_size);
    rt_rows_begin(rows, origin.line, origin.raw, clean);
    return goes_on;
}

/* A record ends the reach of its own kind, and of the kinds declared after it: one order's
 * address must not go to the next order. */
static bool take_record(RtRecordTypes *record_types, Kind *kind)
{
    bool vouches = kind->kind->controls->len > 0;
    if (kind->carries && !flush_from(record_types, kind))
        return false;
    if (vouches && kind->leads && !kind->line && kind->row_count > 0)
        return stop_unvouched(record_types, kind);
    if (kind->leads && kind->line && !check_totals(record_types, kind))
        return false;

    const RtOrigin *origin = record_types->rows->origin;
    kind->line = origin->line;
    g_string_append_len(g_string_truncate(kind->raw, 0), origin->raw.text,
                        (gssize)origin->raw.size);
    if (!note_stated_totals(record_types, kind) ||
        (!kind->leads && !check_totals(record_types, kind)))
        return false;
    kind->row_count = 0;
    rt_totals_reset(&kind->totals);

    if (kind->carries) {
        for (Kind *later = kind; later < record_types->record_types + record_types->count;
             later++) {
            later->held = false;
            later->doubt = 0;
        }
        hold(record_types, kind);
    }
    return true;
}

/* Bank files fill their last block with lines of 9s, which start with their trailer's tag. */
static bool is_filler(const RtRecordTypes *record_types, const Kind *kind)
{
    RtCell raw = record_types->rows->origin->raw;
    return !kind->leads && !kind->kind->is_row && !kind->kind->item &&
           kind->line == record_types->last_line && raw.size > strlen(kind->kind->tag) &&
           memcmp(raw.text, raw.text + 1, raw.size - 1) == 0;
}

bool rt_record_types_take(RtRecordTypes *record_types, size_t number)
{
    Kind *kind = &record_types->record_types[number];
    if ((kind->is_shown || kind->kind->controls->len > 0) && is_filler(record_types, kind))
        return rt_stop_at(record_types->rows->reporter, record_types->rows->origin, NULL,
                          "this line looks like filler, and would be read as a second trailer; "
                          "remove the lines after the trailer, or set <input block-fill>");
    record_types->last_line = record_types->rows->origin->line;
    if (!kind->kind->is_row)
        return take_record(record_types, kind);
    carry_down(record_types, kind);
    count_row(record_types);
    return reject_if_in_doubt(record_types) && rt_rows_pass(record_types->rows);
}

bool rt_record_types_take_bad(RtRecordTypes *record_types, size_t number, const char *column,
                              const char *reason)
{
    RtRows *rows = record_types->rows;
    if (!record_types->record_types[number].kind->is_row)
        return rt_stop_at(rows->reporter, rows->origin, column, "%s", reason);
    rt_rows_fill(rows, RT_UNKNOWN);
    return rt_reject(rows->reporter, &rows->row, column, "%s", reason) &&
           rt_record_types_take(record_types, number);
}

bool rt_record_types_stop_unknown(RtRecordTypes *record_types)
{
    g_autoptr(GString) tags = g_string_new(NULL);
    for (size_t i = 0; i < record_types->count; i++) {
        const char *tag = record_types->record_types[i].kind->tag;
        g_autofree char *quoted = rt_quoted(tag, strlen(tag));
        g_string_append_printf(tags, "%s%s", i > 0 ? ", " : "", quoted);
    }
    const RtOrigin *origin = record_types->rows->origin;
    g_autofree char *line = rt_quoted(origin->raw.text, origin->raw.size);
    return rt_stop_at(record_types->rows->reporter, origin, NULL,
                      "%s starts with none of the record tags %s; correct it, or declare a "
                      "<record> for it",
                      line, tags->str);
}

bool rt_record_types_pass_unknown(RtRecordTypes *record_types)
{
    for (Kind *kind = record_types->record_types; !kind->kind->is_row; kind++)
        if (kind->kind->columns->len > kind->kind->controls->len)
            kind->doubt = record_types->rows->origin->line;
    return rt_rows_pass(record_types->rows);
}

bool rt_record_types_flush(RtRecordTypes *record_types)
{
    return flush_from(record_types, record_types->record_types);
}

/* Whether a batch began after the trailer's latest record. */
static bool is_overtaken(const RtRecordTypes *record_types, const Kind *trailer)
{
    for (const Kind *kind = record_types->record_types; kind->leads && !kind->kind->is_row; kind++)
        if (kind->line > trailer->line)
            return true;
    return trailer->row_count > 0;
}

bool rt_record_types_finish(RtRecordTypes *record_types)
{
    for (Kind *kind = record_types->record_types;
         kind < record_types->record_types + record_types->count; kind++) {
        if (kind->kind->controls->len == 0)
            continue;
        if (!kind->line || (!kind->leads && is_overtaken(record_types, kind)))
            return stop_unvouched(record_types, kind);
        if (kind->leads && !check_totals(record_types, kind))
            return false;
    }
    return true;
}
