/* What the cells of a CSV row mean: which column each is, and which rows are skipped or bad. */
#pragma once

#include "format/csv/csv_header.h"
#include "format/record_types.h"

typedef struct RtCsvTable RtCsvTable;

/* For a file with no header. `record_types` is NULL if all its rows are alike. */
RtCsvTable *rt_csv_table_new(RtRows *rows, RtRecordTypes *record_types);
/* Takes `places`. */
RtCsvTable *rt_csv_table_new_under(RtRows *rows, const RtCsvRow *header, GArray *places);
void rt_csv_table_free(RtCsvTable *table);

/* Sees each row once its cells are in these places. Says whether the run goes on. */
typedef bool (*RtPlacedHook)(void *data, const GArray *places);
void rt_csv_table_set_hook(RtCsvTable *table, RtPlacedHook hook, void *data);

/* The most cells that a row needs. */
size_t rt_csv_table_width(const RtCsvTable *table);

/* Both take the row that rt_rows_begin() has named. */
bool rt_csv_table_take(RtCsvTable *table, const RtCell *cells, size_t count);
bool rt_csv_table_take_bad(RtCsvTable *table, const RtCsvRow *row);
