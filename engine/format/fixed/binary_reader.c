#include "format/fixed/binary_reader.h"

#include "expr/evaluator.h"
#include "format/fixed/binary_fields.h"
#include "format/fixed/binary_records.h"
#include "format/fixed/filler.h"
#include "format/record_types.h"
#include "relate/column_eval.h"

typedef struct {
    RtReader reader;
    RtRows rows;
    RtBinaryLayout layout;
    RtBinaryRecords *records;
    RtBinaryFields fields;
    GString *fill;
    RtFiller filler;
    RtRecordTypes *record_types; /* or NULL */
    RtEvaluator evaluator;       /* for `when` */
    RtValue *operands;
    RtColumnEval *eval; /* for `where`; NULL until a record is bad */
    uint64_t number;    /* of the next record */
    bool is_at_end;     /* the line in hand has no line end */
} Reader;

/* What makes a record bad. */
typedef struct {
    const char *column;
    char *reason; /* NULL if nothing does */
    size_t from;  /* the index of the first item whose place is in doubt */
} Fault;

static void begin_record(Reader *self, RtCell record, uint64_t number)
{
    self->fields.record = record;
    rt_rows_begin(&self->rows, number, rt_binary_shown(&self->fields), true);
}

/* A field that cannot be read is NULL here, since it may belong to another kind. */
static bool fits_kind(Reader *self, const RtByteKind *kind)
{
    RtEvaluator *evaluator = &self->evaluator;
    rt_arena_reset(&evaluator->arena);
    evaluator->divides_exactly = true;
    for (guint i = 0; i < kind->operands->len; i++) {
        const RtByteField *field = &g_array_index(kind->operands, RtByteField, i);
        RtCell cell;
        bool is_read = rt_binary_read(&self->fields, field, &cell);
        RtType type = field->storage->usage == RT_USAGE_TEXT ? RT_TYPE_TEXT : RT_TYPE_DECIMAL;
        self->operands[i] = rt_value_of_cell(&evaluator->arena, is_read ? cell : RT_NULL, type);
    }
    RtValue truth;
    return rt_evaluate(evaluator, kind->type->when->root, &truth, NULL) &&
           rt_value_truth(&truth) > 0;
}

static const RtByteKind *find_kind(Reader *self)
{
    const RtBinaryLayout *layout = &self->layout;
    if (!layout->input->copybook)
        return rt_binary_tagged(layout, self->fields.record);
    for (const RtByteKind *kind = layout->kinds; kind < layout->kinds + layout->count; kind++)
        if (fits_kind(self, kind))
            return kind;
    return NULL;
}

static bool take_stranger(Reader *self)
{
    RtRows *rows = &self->rows;
    if (!rows->input->copybook)
        return rt_record_types_stop_unknown(self->record_types);
    const GArray *operands = self->layout.kinds->operands;
    const RtByteField *tested = operands->len > 0 ? &g_array_index(operands, RtByteField, 0) : NULL;
    RtCell record = self->fields.record;
    size_t offset = tested && tested->offset < record.size ? tested->offset : 0;
    size_t size = MIN(record.size - offset, tested ? tested->storage->size : SIZE_MAX);
    g_autofree char *hex = rt_hex_of((RtCell){record.text + offset, size});
    rt_rows_fill(rows, RT_UNKNOWN);
    return rt_reject(rows->reporter, &rows->row, NULL,
                     "with the bytes %s at offset %zu, the record fits no when; correct it, or "
                     "declare a <record> for it",
                     hex, offset) &&
           rt_record_types_pass_unknown(self->record_types);
}

/* Whether `where` will leave the row out, whatever its bad fields hold. They may be those of
 * another alternative. */
static bool is_left_out(Reader *self)
{
    RtRows *rows = &self->rows;
    const RtSql *where = rows->input->where;
    if (!where || self->record_types)
        return false;
    if (!self->eval)
        self->eval = rt_column_eval_new(rows->reporter);
    size_t count = rows->reporter->job->columns->len;
    bool *seen = g_new0(bool, count);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < where->operands->len; i++)
        rt_list_sources(rt_operand(where, i), seen, sources);
    g_free(seen);

    g_autofree RtCell *cells = g_new(RtCell, count);
    RtRow row = {rows->row.input, cells, .origins = rows->row.origins};
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sources->len; i++) {
        const RtColumn *column = sources->pdata[i];
        bool is_known = column->source == RT_SOURCE_READ && !column->fills_down;
        cells[column->index] = is_known ? rows->row.cells[column->index] : RT_UNKNOWN;
        GString *buffer = g_string_new(NULL);
        rt_eval_cell(self->eval, column, &row, buffer, NULL);
        g_ptr_array_add(buffers, g_string_free(buffer, FALSE));
    }
    bool keeps = true;
    return rt_eval_where(self->eval, &row, &keeps, NULL) && !keeps;
}

static bool take_row(Reader *self, const RtByteKind *kind, Fault fault)
{
    RtRows *rows = &self->rows;
    g_autofree char *own_reason = NULL;
    self->fields.is_clean = true;
    for (guint i = 0; i < kind->fields->len; i++) {
        const RtByteField *field = &g_array_index(kind->fields, RtByteField, i);
        RtCell *cell = &rows->row.cells[field->column->index];
        if (G_UNLIKELY(fault.reason) &&
            (field->field ? field->field->item->index : 0) >= fault.from) {
            *cell = RT_UNKNOWN;
        } else if (G_LIKELY(rt_binary_read(&self->fields, field, cell))) {
            *cell = rt_rows_value(rows, *cell);
        } else {
            *cell = RT_UNKNOWN;
            if (!fault.reason) {
                own_reason = rt_binary_field_fault(&self->fields, field);
                fault = (Fault){field->column->name, own_reason, SIZE_MAX};
            }
        }
    }
    rows->row.clean = self->fields.is_clean;
    rows->row.bad = false;
    size_t number = (size_t)(kind - self->layout.kinds);
    if (fault.reason && kind->type && !kind->type->is_row)
        return rt_record_types_take_bad(self->record_types, number, fault.column, fault.reason);
    if (fault.reason && !is_left_out(self) &&
        !rt_reject(rows->reporter, &rows->row, fault.column, "%s", fault.reason))
        return false;
    return kind->type ? rt_record_types_take(self->record_types, number) : rt_rows_pass(rows);
}

static bool is_blank_from(const Reader *self, size_t offset)
{
    RtCell record = self->fields.record;
    while (offset < record.size &&
           (!record.text[offset] || record.text[offset] == self->fields.space))
        offset++;
    return offset >= record.size;
}

/* A length that is too great could take in the next record. */
static bool check_length(Reader *self, const RtByteKind *kind)
{
    size_t size = self->fields.record.size;
    size_t unused = kind->record ? kind->size - self->fields.places[kind->record->index].size : 0;
    size_t shortest = kind->shortest - unused, longest = kind->longest - unused;
    if (size >= shortest && (size == kind->size - unused || size == self->layout.greatest ||
                             is_blank_from(self, longest)))
        return true;
    return rt_stop_at(self->rows.reporter, self->rows.origin, NULL,
                      "the length word gives this record %zu bytes, and its fields take %zu; check "
                      "the layout, or get the file again",
                      size, size < shortest ? shortest : longest);
}

/* Free the result. */
static char *find_line_fault(const Reader *self, const RtByteKind *kind)
{
    RtCell record = self->fields.record;
    size_t size = kind->record ? self->fields.places[kind->record->index].size : kind->size;
    if (record.size < size && !self->layout.is_ebcdic && memchr(record.text, '\t', record.size))
        return g_strdup("the record is short and holds a tab, which may stand for several spaces; "
                        "put the spaces back");
    if (record.size > kind->size && rt_charset_is_utf8(self->rows.input->encoding) &&
        g_utf8_validate_len(record.text, record.size, NULL) &&
        (size_t)g_utf8_strlen(record.text, (gssize)record.size) <= kind->size)
        return g_strdup_printf(
            "the record has %zu bytes, and its fields take %zu; they count bytes, "
            "not characters, so save the file in an encoding such as "
            "ISO-8859-1, and name that in the job",
            record.size, kind->size);
    if (is_blank_from(self, kind->size))
        return NULL;
    return g_strdup_printf("the record has %zu bytes, and its fields take %zu; check the layout, "
                           "and <input>'s encoding and newline",
                           record.size, kind->size);
}

static bool read_record(void *data, RtCell record, uint64_t number)
{
    Reader *self = data;
    begin_record(self, record, number);
    const RtByteKind *kind = self->layout.kinds;
    if (self->record_types && !(kind = find_kind(self)))
        return take_stranger(self);

    const RtDataItem *table = NULL;
    for (guint i = 0; i < kind->varying->len && !table; i++)
        table = rt_binary_place(&self->fields, kind->varying->pdata[i], 0);
    if (!table && self->rows.input->has_length_words && !check_length(self, kind))
        return false;
    g_autofree char *reason = table                  ? rt_binary_count_fault(&self->fields, table)
                              : self->fields.is_line ? find_line_fault(self, kind)
                                                     : NULL;
    Fault fault = {table ? table->counter->name : NULL, reason, table ? table->index : 0};
    do {
        if (!take_row(self, kind, fault))
            return false;
    } while (!reason && kind->each && rt_binary_next_occurrence(&self->fields, kind->each));
    return true;
}

static bool stop_broken(Reader *self, RtCell record, RtRecordState state)
{
    RtRows *rows = &self->rows;
    begin_record(self, record, self->number);
    g_autofree char *hex = rt_hex_of(record);
    if (state == RT_RECORD_BAD_LENGTH_WORD)
        return rt_stop_at(rows->reporter, rows->origin, NULL,
                          "the bytes %s are no length word for a record of up to %zu bytes; "
                          "transfer the file as binary, with its RDWs and without block words",
                          hex, self->layout.greatest);
    if (state == RT_RECORD_NO_LINE_END)
        return rt_stop_at(rows->reporter, rows->origin, NULL,
                          "no line end follows the record's %zu bytes; if the file has none, say "
                          "newline=\"none\" or newline=\"rdw\"",
                          record.size);
    return rt_stop_at(rows->reporter, rows->origin, NULL,
                      "the record is cut short after %zu byte%s, %s; get the whole file again, or "
                      "check the layout and newline",
                      record.size, record.size > 1 ? "s" : "", hex);
}

/* A record with a line end and no packed or binary field may have been through an editor. */
static bool take_line(Reader *self, RtCell line, uint64_t number)
{
    RtRows *rows = &self->rows;
    if (self->is_at_end && rt_is_padding(rows->input, line))
        return rt_drop_padding(rows->reporter, rows->file, number);
    RtCell mark = rt_cell_of(RT_BYTE_ORDER_MARK);
    if (rt_starts_with(line, mark)) {
        begin_record(self, line, number);
        if (!rt_charset_is_utf8(rows->input->encoding))
            return rt_stop_at(rows->reporter, rows->origin, NULL,
                              "a byte-order mark says that UTF-8 starts here; save the whole file "
                              "in the job's encoding");
        line = (RtCell){line.text + mark.size, line.size - mark.size};
    }
    if (line.size > 0 && *line.text == '\f')
        line = (RtCell){line.text + 1, line.size - 1};
    self->fields.record = line;
    return is_blank_from(self, 0) || rt_same_bytes(line, rt_cell_of(RT_DOS_END)) ||
           rt_filler_take(&self->filler, line, number);
}

/* Records of text alone have no bad digit to show that they have slipped. */
static bool starts_with_line_end(const Reader *self, RtCell record)
{
    const RtBinaryLayout *layout = &self->layout;
    return !layout->has_bytes && !self->fields.is_line && !layout->input->has_length_words &&
           *record.text && strchr(layout->is_ebcdic ? "\r\x25\x15" : "\r\n", *record.text);
}

static bool take_record(void *data, RtCell record, RtRecordState state)
{
    Reader *self = data;
    RtRows *rows = &self->rows;
    if (record.size > rows->input->max_row)
        return rt_rows_stop_too_long(rows, self->number);
    if (G_UNLIKELY(starts_with_line_end(self, record))) {
        begin_record(self, record, self->number);
        return rt_stop_at(rows->reporter, rows->origin, NULL,
                          "the record starts with a line end, which would shift every later field; "
                          "remove newline=\"none\", or check the layout");
    }
    if (state != RT_RECORD_WHOLE)
        return stop_broken(self, record, state);
    uint64_t number = self->number++;
    return self->fields.is_line ? take_line(self, record, number)
                                : rt_filler_take(&self->filler, record, number);
}

static bool feed(RtReader *reader, const char *bytes, size_t size)
{
    return rt_binary_records_feed(((Reader *)reader)->records, bytes, size);
}

static bool end_row(RtReader *reader)
{
    Reader *self = (Reader *)reader;
    uint64_t number = self->number;
    self->is_at_end = true;
    if (!rt_binary_records_flush(self->records))
        return false;
    self->is_at_end = false;
    if (self->fields.is_line)
        self->number = number; /* no line has ended in the file */
    return !self->record_types || rt_record_types_flush(self->record_types);
}

static bool finish(RtReader *reader)
{
    Reader *self = (Reader *)reader;
    return end_row(reader) && (!self->record_types || rt_record_types_finish(self->record_types));
}

static void free_reader(RtReader *reader)
{
    Reader *self = (Reader *)reader;
    g_clear_pointer(&self->record_types, rt_record_types_free);
    g_clear_pointer(&self->eval, rt_column_eval_free);
    rt_evaluator_clear(&self->evaluator);
    g_free(self->operands);
    rt_filler_clear(&self->filler);
    g_string_free(self->fill, TRUE);
    rt_binary_fields_clear(&self->fields);
    rt_binary_records_free(self->records);
    rt_binary_layout_clear(&self->layout);
    rt_rows_clear(&self->rows);
    g_free(self);
}

RtReader *rt_binary_reader_new(const RtRows *rows)
{
    const RtInput *input = rows->input;
    Reader *self = g_new0(Reader, 1);
    self->reader = (RtReader){feed, end_row, finish, free_reader, NULL};
    self->rows = *rows;
    self->number = 1;
    rt_binary_layout_init(&self->layout, input);
    rt_binary_fields_init(&self->fields, &self->layout);
    self->records = rt_binary_records_new(&self->layout, take_record, self);
    self->fill = rt_binary_encode(input, input->block_fill);
    rt_filler_init(&self->filler, (RtCell){self->fill->str, self->fill->len}, read_record, self);
    if (input->record_types->len > 0)
        self->record_types = rt_record_types_new(&self->rows);
    size_t most_operands = 0;
    for (size_t i = 0; i < self->layout.count; i++)
        most_operands = MAX(most_operands, self->layout.kinds[i].operands->len);
    rt_evaluator_init(&self->evaluator, rows->reporter->started);
    self->evaluator.operands = self->operands = g_new(RtValue, most_operands);
    return &self->reader;
}

/* Where records end */

typedef struct {
    RtRowFinder finder;
    RtBinaryLayout layout;
    RtBinaryRecords *records;
} Finder;

static bool find_record_end(RtRowFinder *finder, const char *bytes, size_t size)
{
    RtBinaryRecords *records = ((Finder *)finder)->records;
    size_t waiting = rt_binary_records_waiting(records) + size;
    rt_binary_records_feed(records, bytes, size);
    return rt_binary_records_waiting(records) < waiting;
}

static void free_finder(void *finder)
{
    Finder *self = finder;
    rt_binary_records_free(self->records);
    rt_binary_layout_clear(&self->layout);
    g_free(self);
}

static bool ignore_record(G_GNUC_UNUSED void *data, G_GNUC_UNUSED RtCell record,
                          G_GNUC_UNUSED RtRecordState state)
{
    return true;
}

RtRowFinder *rt_binary_finder_new(const RtInput *input)
{
    Finder *self = g_new0(Finder, 1);
    self->finder = (RtRowFinder){find_record_end, free_finder};
    rt_binary_layout_init(&self->layout, input);
    self->records = rt_binary_records_new(&self->layout, ignore_record, NULL);
    return &self->finder;
}
