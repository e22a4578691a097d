/* What the readers of .xlsx and .ods share: the row that they fill, and whom they show it to. */
#pragma once

#include "base/row.h"
#include "filter/archive.h"

typedef enum {
    RT_CELL_TEXT, /* booleans and times of day too */
    RT_CELL_NUMBER,
    RT_CELL_PLACEHOLDER, /* the 0 of a formula that may never have been calculated */
    RT_CELL_DATE,
    /* The rest have no value. */
    RT_CELL_ERROR,
    RT_CELL_UNSAVED,
    RT_CELL_INVALID, /* its text is what was stored */
} RtCellKind;

/* From column A to the last that holds anything. */
typedef struct {
    uint64_t number;
    bool is_hidden;
    RtCell text; /* the cells, joined by commas, with RT_SLACK after them */
    const RtCell *cells;
    const char *kinds; /* an RtCellKind for each */
    size_t count;
} RtSheetRow;

typedef enum { RT_NEXT_ROW, RT_NEXT_SHEET, RT_NEXT_NOTHING } RtNext;

typedef struct {
    /* RT_NEXT_ROW asks for the sheet's rows. */
    RtNext (*sheet)(void *data, const char *name, bool is_hidden);
    /* Empty rows are left out. */
    RtNext (*row)(void *data, const RtSheetRow *row);
    void *data;
} RtSheetVisitor;

typedef struct {
    RtArchive *archive;
    const char *scratch_folder;
    size_t max_row;
    uint64_t room; /* for the text of all rows: repeats and shared strings unfold it further */
    RtSheetVisitor visitor;

    GError *error;       /* with no position; the archive has its own */
    uint64_t error_line; /* the row that it is about, or 0 */

    RtNext next;
    RtSheetRow row;
    GString *text; /* a cell's text goes here, between rt_cell_begin() and rt_cell_end() */
    RtCell *cells;
    char *kinds;
    size_t cell_start;
    size_t column;
    size_t kept; /* bytes of names and styles */
} RtWorkbook;

/* The first five fields are set, and the others zero. */
void rt_workbook_init(RtWorkbook *book);
void rt_workbook_clear(RtWorkbook *book);

static inline bool rt_workbook_goes_on(const RtWorkbook *book)
{
    return book->next != RT_NEXT_NOTHING && !rt_archive_fault(book->archive);
}

/* These return false. Only the first failure counts. */
bool rt_workbook_fail(RtWorkbook *book, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool rt_workbook_fail_damaged(RtWorkbook *book, const char *detail);

/* Accounts for memory that is held until the end. False if there is too much. */
bool rt_workbook_keep(RtWorkbook *book, size_t size);
/* False if `more` bytes would take the text, which is part of a row, past max-row. */
bool rt_workbook_has_room(RtWorkbook *book, const GString *text, size_t more);

/* Whether the visitor wants its rows. */
bool rt_sheet_begin(RtWorkbook *book, const char *name, bool is_hidden);
/* Rows and cells must come in order. Columns count from 0. */
void rt_row_begin(RtWorkbook *book, uint64_t number, bool is_hidden);
void rt_cell_begin(RtWorkbook *book, uint64_t column);
void rt_cell_end(RtWorkbook *book, RtCellKind kind);
void rt_row_end(RtWorkbook *book, uint64_t repeats);
