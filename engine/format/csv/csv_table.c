#include "format/csv/csv_table.h"

#include "format/csv/csv_header.h"

/* The cells of one kind of row, after its tag if it has one. */
typedef struct {
    RtCell tag;
    GArray *places; /* RtPlace */
    size_t width;
    bool is_straight; /* the row's cells are just its fields, in their order */
} Shape;

struct RtCsvTable {
    RtRows *rows;
    RtRecordTypes *record_types;
    Shape *shapes; /* one for each kind, or just one */
    size_t shape_count;
    size_t usual_count; /* a row of so many cells needs no closer look; 0 if all do */
    RtCell *padded;
    RtPlacedHook hook; /* or NULL */
    void *hook_data;

    GStringChunk *texts;
    RtCell *header;    /* or NULL */
    size_t name_count; /* of its cells that are not empty */
    /* A first cell like these may start something other than data. By byte, a bit for each size. */
    uint64_t suspect_starts[256];
    uint64_t suspect_ends[256];
    bool has_warned;
    size_t first_count; /* of the first row's cells, where those past the shape's go unread */

    /* By field, under a header: it is not read, and has begun with a digit in every row so far.
     * NULL unless a footer is expected. */
    bool *has_digits;
    bool has_rows;

    size_t other_count;
    size_t *other_fields;
    RtCell *other_names;
    RtCell *other_cells;
};

static const char empty_text[RT_SLACK];

static uint64_t bit_of_size(RtCell cell)
{
    return UINT64_C(1) << cell.size % 64;
}

static void add_either_case(uint64_t *suspects, char byte, uint64_t bit)
{
    suspects[(guchar)g_ascii_tolower(byte)] |= bit;
    suspects[(guchar)g_ascii_toupper(byte)] |= bit;
}

static void add_suspect(RtCsvTable *table, RtCell cell)
{
    if (cell.size == 0)
        return;
    add_either_case(table->suspect_starts, cell.text[0], bit_of_size(cell));
    add_either_case(table->suspect_ends, cell.text[cell.size - 1], bit_of_size(cell));
}

static inline bool is_suspect(const RtCsvTable *table, RtCell cell)
{
    return cell.size == 0 || table->suspect_starts[(guchar)cell.text[0]] &
                                 table->suspect_ends[(guchar)cell.text[cell.size - 1]] &
                                 bit_of_size(cell);
}

static bool is_straight(const RtCsvTable *table, const Shape *shape)
{
    for (guint i = 0; i < shape->places->len; i++) {
        RtPlace place = g_array_index(shape->places, RtPlace, i);
        if (place.cell != i || place.field != i)
            return false;
    }
    return shape->places->len == shape->width && !table->record_types &&
           !table->rows->null_text.text;
}

static bool has_unread_cells(const RtCsvTable *table)
{
    return !table->header && table->rows->input->last_position > 0;
}

static RtCsvTable *new_table(RtRows *rows, size_t shape_count)
{
    RtCsvTable *table = g_new0(RtCsvTable, 1);
    table->rows = rows;
    table->shapes = g_new0(Shape, shape_count);
    table->shape_count = shape_count;
    table->texts = g_string_chunk_new(256);
    add_suspect(table, rt_cell_of(RT_DOS_END));
    if (rows->states_separator)
        add_suspect(table, rt_cell_of("sep="));
    return table;
}

RtCsvTable *rt_csv_table_new(RtRows *rows, RtRecordTypes *record_types)
{
    const RtInput *input = rows->input;
    RtCsvTable *table = new_table(rows, record_types ? input->record_types->len : 1);
    table->record_types = record_types;
    for (size_t i = 0; i < table->shape_count; i++) {
        const RtRecordType *kind = record_types ? input->record_types->pdata[i] : NULL;
        Shape *shape = &table->shapes[i];
        shape->tag = kind ? rt_cell_of(kind->tag) : RT_NULL;
        shape->places = rt_places_in_order(kind ? kind->columns : input->read, &shape->width);
        shape->is_straight = is_straight(table, shape);
    }
    table->usual_count = record_types || has_unread_cells(table) ? 0 : table->shapes->width;
    return table;
}

static RtCell keep(RtCsvTable *table, RtCell text)
{
    return (RtCell){g_string_chunk_insert_len(table->texts, text.text, (gssize)text.size),
                    text.size};
}

/* A flag for each field. Free it. */
static bool *find_unread(const Shape *shape)
{
    bool *unread = memset(g_new(bool, shape->width), true, shape->width);
    for (guint i = 0; i < shape->places->len; i++)
        unread[g_array_index(shape->places, RtPlace, i).field] = false;
    return unread;
}

static void find_others(RtCsvTable *table, const Shape *shape)
{
    bool *unread = find_unread(shape);
    table->other_fields = g_new(size_t, shape->width);
    table->other_names = g_new(RtCell, shape->width);
    table->other_cells = g_new(RtCell, shape->width);
    for (size_t field = 0; field < shape->width; field++) {
        if (unread[field]) {
            table->other_fields[table->other_count] = field;
            table->other_names[table->other_count++] = table->header[field];
        }
    }
    g_free(unread);
    rt_reporter_note_others(table->rows->reporter, table->other_names, table->other_count);
}

RtCsvTable *rt_csv_table_new_under(RtRows *rows, const RtCsvRow *header, GArray *places)
{
    RtCsvTable *table = new_table(rows, 1);
    table->shapes[0] = (Shape){.places = places, .width = header->count};
    table->shapes->is_straight = is_straight(table, table->shapes);
    table->usual_count = header->count;
    table->header = g_new(RtCell, header->count);
    for (size_t i = 0; i < header->count; i++) {
        table->header[i] = keep(table, header->cells[i]);
        table->name_count += header->cells[i].size > 0;
        add_suspect(table, table->header[i]);
    }
    if (rows->input->wants_others)
        find_others(table, table->shapes);
    else if (rows->input->skip_last > 0 || rows->input->stop_at)
        table->has_digits = find_unread(table->shapes);
    return table;
}

void rt_csv_table_free(RtCsvTable *table)
{
    for (size_t i = 0; i < table->shape_count; i++)
        g_array_unref(table->shapes[i].places);
    g_free(table->shapes);
    g_free(table->padded);
    g_string_chunk_free(table->texts);
    g_free(table->header);
    g_free(table->has_digits);
    g_free(table->other_fields);
    g_free(table->other_names);
    g_free(table->other_cells);
    g_free(table);
}

void rt_csv_table_set_hook(RtCsvTable *table, RtPlacedHook hook, void *data)
{
    table->hook = hook;
    table->hook_data = data;
    table->shapes->is_straight = false;
}

size_t rt_csv_table_width(const RtCsvTable *table)
{
    size_t width = 0;
    for (size_t i = 0; i < table->shape_count; i++)
        width = MAX(width, table->shapes[i].width);
    return width + (table->record_types != NULL);
}

static bool repeats_header(const RtCsvTable *table, const RtCell *cells, size_t count)
{
    size_t width = table->shapes->width;
    if (!table->header || count < width)
        return false;
    for (size_t i = 0; i < width; i++)
        if (!rt_same_bytes(cells[i], table->header[i]))
            return false;
    return rt_cells_are_empty(cells + width, count - width);
}

static bool is_same_name(RtCell a, RtCell b)
{
    return a.size == b.size && g_ascii_strncasecmp(a.text, b.text, a.size) == 0;
}

static bool has_all_names(const RtCell *cells, const RtCell *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t step = 0;
        while (step < count && !is_same_name(cells[(i + step) % count], names[i]))
            step++;
        if (step == count)
            return false;
    }
    return true;
}

/* Whether the row has the header's names in another order or case. One name proves too little. */
static bool varies_header(const RtCsvTable *table, const RtCell *cells, size_t count)
{
    return table->name_count > 1 && count == table->shapes->width &&
           has_all_names(cells, table->header, count) && has_all_names(table->header, cells, count);
}

/* In the header's order it may well be data, such as "y,n" under "Y,N", and so it stays. */
static bool allow_varied_header(RtCsvTable *table, const RtCell *cells, size_t count)
{
    RtRows *rows = table->rows;
    for (size_t i = 0; i < count; i++)
        if (!is_same_name(cells[i], table->header[i]))
            return rt_stop_at(rows->reporter, rows->origin, NULL,
                              "the header comes again in another order, so the rows after it "
                              "would be misread; keep the files apart, and use --merge");
    if (!table->has_warned)
        rt_warn(rows->reporter, rows->file, rows->origin->line,
                "this row spells the header in other letter case, and is read as data");
    table->has_warned = true;
    return true;
}

/* The first `count` of `cells`, then `filler` up to the table's width. */
static const RtCell *pad(RtCsvTable *table, const RtCell *cells, size_t count, RtCell filler)
{
    size_t width = rt_csv_table_width(table);
    if (!table->padded)
        table->padded = g_new0(RtCell, width);
    for (size_t i = 0; i < width; i++)
        table->padded[i] = i < count ? cells[i] : filler;
    return table->padded;
}

/* "Balance" under a column of dates tells a footer from a row, though the job reads no date. */
static void look_for_label(RtCsvTable *table, const RtCell *cells)
{
    RtRows *rows = table->rows;
    for (size_t i = 0; i < table->shapes->width; i++) {
        gunichar first = cells[i].size > 0 ? g_utf8_get_char(cells[i].text) : ' ';
        if (rows->is_on_trial)
            rows->has_label |= table->has_rows && table->has_digits[i] && g_unichar_isalpha(first);
        else
            table->has_digits[i] &= g_unichar_isdigit(first);
    }
    table->has_rows |= !rows->is_on_trial;
}

static inline bool pass(RtCsvTable *table, const Shape *shape, const RtCell *cells)
{
    RtRows *rows = table->rows;
    rt_rows_place(rows, shape->places, cells);
    if (G_UNLIKELY(table->has_digits))
        look_for_label(table, cells);
    if (G_UNLIKELY(table->hook) && !rows->row.bad && !table->hook(table->hook_data, shape->places))
        return false;
    if (table->record_types)
        return rt_record_types_take(table->record_types, (size_t)(shape - table->shapes));
    for (size_t i = 0; i < table->other_count; i++)
        table->other_cells[i] = rt_rows_value(rows, cells[table->other_fields[i]]);
    rows->row.others = (RtOthers){table->other_count, table->other_names, table->other_cells};
    return rt_rows_pass(rows);
}

/* The name of a field, for messages; or NULL. Free it. */
static char *name_field(const RtCsvTable *table, const Shape *shape, size_t field)
{
    if (table->header && field < shape->width && table->header[field].size > 0)
        return g_strndup(table->header[field].text, table->header[field].size);
    const GPtrArray *columns = table->rows->reporter->job->columns;
    for (guint i = 0; i < shape->places->len; i++) {
        RtPlace place = g_array_index(shape->places, RtPlace, i);
        if (place.field == field)
            return g_strdup(((const RtColumn *)columns->pdata[place.cell])->name);
    }
    return NULL;
}

static bool reject(RtCsvTable *table, const Shape *shape, const RtCell *valid_cells,
                   size_t valid_count, const char *column, const char *reason)
{
    RtRows *rows = table->rows;
    if (table->record_types)
        return rt_record_types_take_bad(table->record_types, (size_t)(shape - table->shapes),
                                        column, reason);
    if (!rt_reject(rows->reporter, &rows->row, column, "%s", reason))
        return false;
    return pass(table, shape, pad(table, valid_cells, valid_count, RT_UNKNOWN));
}

/* What to do about a row with too few cells. Free it. */
static char *advise_on_short_row(const RtCsvTable *table, size_t count)
{
    RtCell raw = table->rows->origin->raw;
    for (const char *at = RT_LIKELY_SEPARATORS; *at && count == 1 && !table->header; at++) {
        size_t cells = 1;
        for (size_t i = 0; i < raw.size; i++)
            cells += raw.text[i] == *at;
        if (cells == rt_csv_table_width(table) && *at != table->rows->input->separator)
            return rt_advise_separator(*at);
    }
    return g_strdup("add what is missing, or set <input short-rows=\"pad\">");
}

/* No cell of such a row is sound: nothing tells where one was lost or gained. */
static bool reject_count(RtCsvTable *table, const Shape *shape, size_t count)
{
    size_t tag = table->record_types != NULL;
    g_autofree char *advice = advise_on_short_row(table, count);
    g_autofree char *reason = g_strdup_printf(
        "the row has %zu cell%s, and the %s has %zu; %s%s; " RT_NO_ROW_ADVICE, count + tag,
        count + tag == 1 ? "" : "s", table->header ? "header" : "job", shape->width + tag,
        count < shape->width ? advice : "put quotes around a value that holds the separator",
        rt_csv_advise_escape(table->rows->input, table->rows->origin->raw));
    return reject(table, shape, NULL, 0, NULL, reason);
}

/* With positions and no header, nothing says how many cells a row has. But if one has more than
 * another, a separator in a value may have shifted them. */
static void compare_with_first_row(RtCsvTable *table, size_t count)
{
    RtRows *rows = table->rows;
    if (table->first_count == 0)
        table->first_count = count;
    if (count == table->first_count || table->has_warned || rows->input->pad_short_rows)
        return;
    table->has_warned = true;
    rt_warn(rows->reporter, rows->file, rows->origin->line,
            "this row has %zu cells, and the first has %zu; check that the positions fit both",
            count, table->first_count);
}

static const Shape *find_shape(const RtCsvTable *table, RtCell tag)
{
    for (size_t i = 0; i < table->shape_count; i++)
        if (rt_same_bytes(tag, table->shapes[i].tag))
            return &table->shapes[i];
    return NULL;
}

static G_GNUC_NO_INLINE bool take_any_row(RtCsvTable *table, const RtCell *cells, size_t count)
{
    if (count == 0 || is_suspect(table, cells[0])) {
        const RtRows *rows = table->rows;
        if (rt_cells_are_empty(cells, count) || repeats_header(table, cells, count) ||
            rt_same_bytes(rows->origin->raw, rt_cell_of(RT_DOS_END)) ||
            (rows->states_separator && rt_stated_separator(rows->input, rows->origin->raw)))
            return true;
        if (varies_header(table, cells, count) && !allow_varied_header(table, cells, count))
            return false;
    }

    const Shape *shape = table->shapes;
    if (table->record_types) {
        shape = find_shape(table, *cells++);
        count--;
        if (!shape)
            return rt_record_types_stop_unknown(table->record_types);
    }
    if (count >= shape->width && has_unread_cells(table))
        compare_with_first_row(table, count);
    else if (count < shape->width && table->rows->input->pad_short_rows)
        cells = pad(table, cells, count, (RtCell){empty_text, 0});
    else if (count < shape->width ||
             !rt_cells_are_empty(cells + shape->width, count - shape->width))
        return reject_count(table, shape, count);
    return pass(table, shape, cells);
}

bool rt_csv_table_take(RtCsvTable *table, const RtCell *cells, size_t count)
{
    RtRows *rows = table->rows;
    bool is_data = count > 0 && !is_suspect(table, cells[0]);
    if (!is_data || count != table->usual_count)
        return take_any_row(table, cells, count);
    if (!table->shapes->is_straight)
        return pass(table, table->shapes, cells);
    memcpy(rows->row.cells, cells, count * sizeof *cells);
    return rt_rows_pass(rows);
}

bool rt_csv_table_take_bad(RtCsvTable *table, const RtCsvRow *row)
{
    const Shape *shape = table->shapes;
    if (table->record_types &&
        !(row->valid_count > 0 && (shape = find_shape(table, row->cells[0]))))
        return rt_record_types_stop_unknown(table->record_types);
    if (row->state == RT_CSV_TOO_WIDE)
        return reject(table, shape, NULL, 0, NULL,
                      "the row has more than 16,384 columns, which is the limit; export fewer");

    g_autofree char *column =
        name_field(table, shape, row->valid_count - (table->record_types != NULL));
    g_autofree char *reason = g_strconcat("text follows the closing quote; put quotes around the "
                                          "whole value, and double any quote inside it",
                                          rt_csv_advise_escape(table->rows->input, row->raw), NULL);
    return reject(table, shape, row->cells, row->valid_count, column, reason);
}
