#include "draft/sample_sheet.h"

#include "base/error.h"
#include "draft/sample_file.h"
#include "format/input_text.h"
#include "format/sheet/sheet_names.h"
#include "format/sheet/workbook_file.h"
#include "job/job.h"

#include <inttypes.h>

typedef struct {
    char *name;
    RtSampleTable *table;
    size_t bytes;
    size_t filled; /* cells */
    uint64_t last_line;
    uint64_t faulty_line; /* the first with a cell that has no value; or 0 */
} Sheet;

typedef struct {
    const char *wanted;
    RtSheetNames names;
    size_t rivals; /* visible sheets that have rows */
    Sheet current;
    Sheet best;
    RtCell *cells;
} Choice;

static void clear_sheet(Sheet *sheet)
{
    g_free(sheet->name);
    g_clear_pointer(&sheet->table, rt_sample_table_free);
    *sheet = (Sheet){0};
}

static void end_sheet(Choice *choice)
{
    choice->rivals += choice->current.filled > 0;
    if (choice->current.filled > choice->best.filled) {
        clear_sheet(&choice->best);
        choice->best = choice->current;
        choice->current = (Sheet){0};
    }
    clear_sheet(&choice->current);
}

static RtNext on_sheet(void *data, const char *name, bool is_hidden)
{
    Choice *choice = data;
    end_sheet(choice);
    rt_sheet_names_add(&choice->names, name, is_hidden);
    if (choice->wanted ? !rt_same_sheet_name(name, choice->wanted) : is_hidden)
        return RT_NEXT_SHEET;
    choice->current = (Sheet){g_strdup(name), .table = rt_sample_table_new()};
    choice->current.table->has_end = true;
    return RT_NEXT_ROW;
}

static RtNext on_row(void *data, const RtSheetRow *row)
{
    Choice *choice = data;
    Sheet *sheet = &choice->current;
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        choice->cells[i] = rt_trim_spaces(row->cells[i]);
        filled += choice->cells[i].size > 0;
        if (row->kinds[i] >= RT_CELL_ERROR && !sheet->faulty_line)
            sheet->faulty_line = row->number;
    }
    if (filled > 0) {
        rt_sample_table_add(sheet->table, row->number, row->text, choice->cells, row->count)
            ->follows_blank = row->number > sheet->last_line + 1;
        sheet->last_line = row->number;
    }
    sheet->filled += filled;
    sheet->bytes += row->text.size + 1;
    sheet->table->has_end = sheet->bytes < RT_SAMPLE_BYTES;
    return sheet->table->has_end ? RT_NEXT_ROW : RT_NEXT_SHEET;
}

static bool read_sheets(Choice *choice, RtSpool *workbook, const char *path, GError **error)
{
    g_autoptr(RtArchive) archive = rt_archive_of_zip(workbook, RT_DEFAULT_MAX_UNPACKED);
    RtWorkbook book = {archive, g_get_tmp_dir(), RT_SAMPLE_BYTES, RT_DEFAULT_MAX_UNPACKED,
                       .visitor = {on_sheet, on_row, choice}};
    rt_workbook_init(&book);
    rt_workbook_read(&book);
    end_sheet(choice);
    if (book.error)
        rt_archive_check_rest(archive);
    const GError *fault = rt_archive_fault(archive) ? rt_archive_fault(archive) : book.error;
    bool is_read = !fault || rt_fail_at(error, RT_ERROR_DATA, path, 0, "%s", fault->message);
    rt_workbook_clear(&book);
    if (!is_read || choice->best.table)
        return is_read;
    return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                      "no %s has any rows; the workbook has %s; name one with --sheet",
                      choice->wanted ? "sheet of that name" : "visible sheet",
                      rt_sheet_names_text(&choice->names));
}

static void note_choice(const Choice *choice, RtNotes *notes)
{
    if (choice->rivals > 1)
        rt_note(notes, RT_NOTE_INPUT,
                "The fullest sheet is read, of %s. For another, run init with its sheet option.",
                rt_sheet_names_text(&choice->names));
    if (choice->best.faulty_line)
        rt_note(notes, RT_NOTE_INPUT,
                "Line %" PRIu64 " has an error, or a formula with no saved value. A row is bad if "
                "the job reads such a cell. To accept #N/A as NULL, set null-text=\"#N/A\".",
                choice->best.faulty_line);
}

RtSampleTable *rt_sample_sheet_read(RtSpool *workbook, const char *path, const char *wanted,
                                    char **name, RtNotes *notes, GError **error)
{
    g_autofree RtCell *cells = g_new(RtCell, RT_MOST_COLUMNS);
    Choice choice = {wanted, .cells = cells};
    RtSampleTable *table = NULL;
    if (read_sheets(&choice, workbook, path, error)) {
        note_choice(&choice, notes);
        *name = wanted || choice.rivals > 1 ? g_steal_pointer(&choice.best.name) : NULL;
        table = g_steal_pointer(&choice.best.table);
        rt_sample_table_pad(table);
    }
    clear_sheet(&choice.best);
    rt_sheet_names_clear(&choice.names);
    return table;
}
