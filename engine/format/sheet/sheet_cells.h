/* Fits a workbook's cells to the columns that read them.
 *
 * A column's formats describe text, and a number or date cell has none. So such a cell is reworded
 * the way its column expects, and the later stages need not know where it came from. */
#pragma once

#include "format/rows.h"

typedef struct RtSheetCells RtSheetCells;

RtSheetCells *rt_sheet_cells_new(RtRows *rows);
void rt_sheet_cells_free(RtSheetCells *cells);

/* For a row whose `fields` have been put in their `places`, which holds RtPlace. `kinds` has an
 * RtCellKind for each field. Rejects the row if a cell that is read has no value to trust, and says
 * whether the run goes on. */
bool rt_sheet_cells_fit(RtSheetCells *cells, const GArray *places, const RtCell *fields,
                        const char *kinds, size_t count);
