/* The sheets come one after another. Each that may be the one is searched for the header. The first
 * that has it is read there and then, and a second fails the run, unless the job reads all. */
#include "format/sheet/sheet_reader.h"

#include "base/error.h"
#include "format/csv/csv_table.h"
#include "format/line_rules.h"
#include "format/sheet/sheet_cells.h"
#include "format/sheet/sheet_names.h"
#include "format/sheet/workbook_file.h"
#include "run/sheet_places.h"

#include <inttypes.h>

typedef struct {
    char *name;
    RtHeaderSearch *search; /* NULL if the job expects no header */
    uint64_t skipped_lines;
} Candidate;

typedef struct {
    RtRows rows;
    const char *file;
    bool reads_all;              /* sheet="*" */
    RtRecordTypes *record_types; /* or NULL */
    RtSheetNames names;
    bool has_met_named; /* the one that sheet="…" names */

    Candidate current; /* its name is NULL unless it is being searched */
    Candidate nearest; /* of those that lack the header */
    RtCsvRow header;   /* the latest row that a search has seen */

    char *chosen; /* the name of the sheet that is read; or NULL */
    bool is_reading;
    RtCsvTable *table;
    RtLineRules *rules; /* or NULL */
    RtSheetCells *cells;
    uint64_t hidden_rows;
    uint64_t first_hidden_row;

    /* A line's parts are the row's cells, and then their kinds as one text. */
    RtCell *parts;
    RtCell *fields; /* the same cells, padded */
    const RtLine *line;
} SheetReader;

static const char empty_text[RT_SLACK];

static void clear_candidate(Candidate *candidate)
{
    g_free(candidate->name);
    g_clear_pointer(&candidate->search, rt_header_search_free);
    *candidate = (Candidate){0};
}

static RtLine line_of(SheetReader *self, const RtSheetRow *row)
{
    for (size_t i = 0; i < row->count; i++)
        self->parts[i] = self->rows.input->trim ? rt_trim_spaces(row->cells[i]) : row->cells[i];
    self->parts[row->count] = (RtCell){row->kinds, row->count};
    return (RtLine){row->text, row->number, .is_blank = rt_cells_are_empty(self->parts, row->count),
                    .parts = self->parts, .part_count = row->count + 1};
}

/* The first `count` cells of the line, where a missing one is empty. */
static RtCell *pad(SheetReader *self, const RtLine *line, size_t count)
{
    for (size_t i = 0; i < count; i++)
        self->fields[i] = i < line->part_count - 1 ? line->parts[i] : (RtCell){empty_text, 0};
    return self->fields;
}

/* Reading the chosen sheet */

static bool fit_cells(void *data, const GArray *places)
{
    SheetReader *self = data;
    size_t tag = self->record_types != NULL;
    RtCell kinds = self->line->parts[self->line->part_count - 1];
    return rt_sheet_cells_fit(self->cells, places, self->line->parts + tag, kinds.text + tag,
                              kinds.size - tag);
}

static bool take_line(void *data, const RtLine *line)
{
    SheetReader *self = data;
    const RtInput *input = self->rows.input;
    /* Notes beside a table shift no cell, as a stray separator in CSV would. */
    bool reads_all = input->header ? input->wants_others : input->last_position == 0;
    size_t count = MAX(rt_csv_table_width(self->table), reads_all ? line->part_count - 1 : 0);
    self->line = line;
    rt_rows_begin(&self->rows, line->number, line->text,
                  rt_text_grade(line->text) == RT_TEXT_CLEAN);
    return rt_csv_table_take(self->table, pad(self, line, count), count);
}

static bool take_row(SheetReader *self, const RtSheetRow *row, const RtLine *line)
{
    if (row->is_hidden && !line->is_blank && self->hidden_rows++ == 0)
        self->first_hidden_row = row->number;
    return self->rules ? rt_line_rules_take(self->rules, line) : take_line(self, line);
}

static void note_places(SheetReader *self, const char *sheet, const GArray *places)
{
    RtReporter *reporter = self->rows.reporter;
    rt_note_sheet_place(&reporter->sheet_places, self->rows.file, sheet, NULL, 0);
    for (guint i = 0; places && i < places->len; i++) {
        RtPlace place = g_array_index(places, RtPlace, i);
        const RtColumn *column = reporter->job->columns->pdata[place.cell];
        rt_note_sheet_place(&reporter->sheet_places, self->rows.file, sheet, column->name,
                            place.field);
    }
}

static RtCsvTable *new_table(SheetReader *self)
{
    RtRows *rows = &self->rows;
    RtHeaderSearch *search = self->current.search;
    if (!search) {
        size_t width;
        g_autoptr(GArray) places = rt_places_in_order(rows->input->read, &width);
        note_places(self, self->chosen, self->record_types ? NULL : places);
        return rt_csv_table_new(rows, self->record_types);
    }
    note_places(self, self->chosen, NULL);
    const RtHeader *header = rt_header_found(search);
    GArray *places = rt_header_places(search, rows);
    if (!places)
        return NULL;
    note_places(self, self->chosen, places);
    if (header->rows_above > 0)
        rt_warn(rows->reporter, rows->file, header->row->line,
                "skipped %zu row%s above this header", header->rows_above,
                header->rows_above == 1 ? "" : "s");
    return rt_csv_table_new_under(rows, header->row, places);
}

static bool stop(SheetReader *self, const char *reason)
{
    return rt_stop_at(self->rows.reporter, &(RtOrigin){.file = self->rows.file}, NULL, "%s",
                      reason);
}

static bool choose_current(SheetReader *self)
{
    RtRows *rows = &self->rows;
    if (self->reads_all) {
        g_clear_pointer(&self->rules, rt_line_rules_free);
        g_clear_pointer(&self->table, rt_csv_table_free);
        g_free(self->chosen);
        rows->file =
            rt_name_of_sheet(&rows->reporter->sheet_places, self->file, self->current.name);
    } else if (self->chosen) {
        g_autofree char *first = rt_quoted(self->chosen, strlen(self->chosen));
        g_autofree char *second = rt_quoted(self->current.name, strlen(self->current.name));
        g_autofree char *reason = g_strdup_printf(
            "the sheets %s and %s both have %s; name the one to read with <input sheet=\"…\">",
            first, second, self->current.search ? "the job's columns" : "rows");
        return stop(self, reason);
    }
    self->chosen = g_strdup(self->current.name);
    if (!(self->table = new_table(self)))
        return false;
    rt_csv_table_set_hook(self->table, fit_cells, self);
    self->rules = rt_line_rules_new(rows, (RtLineReader){take_line, .data = self});
    self->is_reading = true;
    if (!rows->reporter->skipping && !rows->input->info.is_table)
        rows->reporter->report.skipped_lines += self->current.skipped_lines;
    clear_candidate(&self->current);
    return true;
}

/* Choosing the sheet */

static RtNext search_row(SheetReader *self, const RtSheetRow *row, const RtLine *line)
{
    const RtInput *input = self->rows.input;
    Candidate *current = &self->current;
    if (row->number <= input->skip_first || rt_line_fits(input->skip_lines, row->text, NULL)) {
        current->skipped_lines++;
        return RT_NEXT_ROW;
    }
    if (line->is_blank)
        return RT_NEXT_ROW;
    if (!current->search)
        return choose_current(self) && take_row(self, row, line) ? RT_NEXT_ROW : RT_NEXT_NOTHING;

    size_t count = MAX(row->count, input->last_position);
    self->header = (RtCsvRow){.line = row->number,
                              .raw = row->text,
                              .cells = pad(self, line, count),
                              .count = count,
                              .valid_count = count};
    RtHeaderState state = rt_header_search_row(current->search, &self->header);
    if (state != RT_HEADER_FOUND)
        return state == RT_HEADER_NOT_YET ? RT_NEXT_ROW : RT_NEXT_SHEET;
    return choose_current(self) ? RT_NEXT_ROW : RT_NEXT_NOTHING;
}

static RtNext on_row(void *data, const RtSheetRow *row)
{
    SheetReader *self = data;
    RtLine line = line_of(self, row);
    if (!self->is_reading)
        return search_row(self, row, &line);
    return take_row(self, row, &line) ? RT_NEXT_ROW : RT_NEXT_NOTHING;
}

static bool end_sheet(SheetReader *self)
{
    Candidate *current = &self->current, *nearest = &self->nearest;
    if (self->reads_all && current->search) {
        g_autofree char *name = rt_quoted(current->name, strlen(current->name));
        rt_warn(self->rows.reporter, self->file, 0,
                "skipped the sheet %s, which lacks the job's columns", name);
    }
    if (current->search && (!nearest->search || rt_header_search_nearness(current->search) >
                                                    rt_header_search_nearness(nearest->search))) {
        clear_candidate(nearest);
        *nearest = *current;
        *current = (Candidate){0};
    }
    clear_candidate(current);
    bool was_reading = self->is_reading;
    self->is_reading = false;
    return !was_reading || !self->rules || rt_line_rules_finish(self->rules);
}

static RtNext on_sheet(void *data, const char *name, bool is_hidden)
{
    SheetReader *self = data;
    const RtInput *input = self->rows.input;
    if (!end_sheet(self))
        return RT_NEXT_NOTHING;
    rt_sheet_names_add(&self->names, name, is_hidden);
    if (input->sheet ? !self->reads_all && !rt_same_sheet_name(name, input->sheet) : is_hidden)
        return RT_NEXT_SHEET;
    self->has_met_named = input->sheet != NULL;
    self->current.name = g_strdup(name);
    self->current.search = input->header ? rt_header_search_new(input, ',') : NULL;
    return RT_NEXT_ROW;
}

static void stop_with_no_sheet(SheetReader *self)
{
    const RtInput *input = self->rows.input;
    if (self->nearest.search && rt_header_search_nearness(self->nearest.search) > 0) {
        note_places(self, self->nearest.name, NULL);
        rt_header_stop_missing(self->nearest.search, &self->rows);
        return;
    }
    g_autofree char *name = input->sheet ? rt_quoted(input->sheet, strlen(input->sheet)) : NULL;
    g_autofree char *fault = !name                 ? g_strdup("no visible sheet has any rows")
                             : self->has_met_named ? g_strdup_printf("the sheet %s is empty", name)
                                                   : g_strdup_printf("there is no sheet %s", name);
    g_autofree char *reason =
        g_strdup_printf("%s; the workbook has %s; name the one to read with <input sheet=\"…\">",
                        fault, rt_sheet_names_text(&self->names));
    stop(self, reason);
}

static void finish(SheetReader *self)
{
    RtRows *rows = &self->rows;
    if (!end_sheet(self))
        return;
    if (self->hidden_rows > 0)
        rt_warn(rows->reporter, rows->file, self->first_hidden_row,
                "read %" PRIu64 " hidden row%s, from this one on; delete any that must not go out",
                self->hidden_rows, self->hidden_rows == 1 ? "" : "s");
    /* Like an empty file, a sheet with no rows is sound where no header is expected. */
    if (!self->chosen && (rows->input->header || !self->has_met_named))
        stop_with_no_sheet(self);
    else if (self->record_types && rt_record_types_flush(self->record_types))
        rt_record_types_finish(self->record_types);
}

static void report_fault(SheetReader *self, RtWorkbook *book)
{
    RtRows *rows = &self->rows;
    if (book->error->domain != RT_ERROR) {
        rt_stop(rows->reporter, g_steal_pointer(&book->error));
        return;
    }
    if (self->current.name)
        note_places(self, self->current.name, NULL);
    RtOrigin origin = {.file = rows->file, .line = book->error_line};
    rt_stop_at(rows->reporter, &origin, NULL, "%s", book->error->message);
}

static void clear_reader(SheetReader *self)
{
    clear_candidate(&self->current);
    clear_candidate(&self->nearest);
    g_clear_pointer(&self->rules, rt_line_rules_free);
    g_clear_pointer(&self->table, rt_csv_table_free);
    g_clear_pointer(&self->record_types, rt_record_types_free);
    rt_sheet_cells_free(self->cells);
    rt_sheet_names_clear(&self->names);
    g_free(self->chosen);
    g_free(self->parts);
    g_free(self->fields);
    rt_rows_clear(&self->rows);
}

void rt_read_workbook(RtReporter *reporter, const RtInput *input, const char *name,
                      RtArchive *archive, RtStage *next)
{
    SheetReader self = {
        .file = name,
        .reads_all = g_strcmp0(input->sheet, "*") == 0,
        .parts = g_new(RtCell, RT_MOST_COLUMNS + 1),
        /* Columns without a position follow those that have one, and a tag comes before all. */
        .fields = g_new(RtCell, RT_MOST_COLUMNS + input->read->len + 1),
    };
    rt_rows_init(&self.rows, reporter, input, name, next);
    self.cells = rt_sheet_cells_new(&self.rows);
    if (input->record_types->len > 0)
        self.record_types = rt_record_types_new(&self.rows);
    RtWorkbook book = {archive, reporter->scratch_folder, input->max_row, input->max_unpacked,
                       .visitor = {on_sheet, on_row, &self}};
    rt_workbook_init(&book);
    rt_workbook_read(&book);
    if (book.error)
        report_fault(&self, &book);
    else if (rt_workbook_goes_on(&book))
        finish(&self);
    rt_workbook_clear(&book);
    clear_reader(&self);
}
