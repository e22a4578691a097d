/* Finds the header, and with it the separator. Each separator is tried on each line as it comes,
 * so nothing is read twice and no row has to wait. */
#pragma once

#include "format/csv/csv_parser.h"

#define RT_LIKELY_SEPARATORS ",;\t|"

/* The separator that a line like Excel's "sep=;" names, or 0 for any other line. */
char rt_stated_separator(const RtInput *input, RtCell line);
/* Tells the user to set this separator. Free it. */
char *rt_advise_separator(char separator);

typedef struct RtHeaderSearch RtHeaderSearch;

/* The header must have `separator`, unless that is 0. */
RtHeaderSearch *rt_header_search_new(const RtInput *input, char separator);
void rt_header_search_free(RtHeaderSearch *search);

typedef enum { RT_HEADER_NOT_YET, RT_HEADER_FOUND, RT_HEADER_MISSING } RtHeaderState;

RtHeaderState rt_header_search_line(RtHeaderSearch *search, const RtLine *line);
/* The same for a row whose cells are apart already. `row` outlives the search. */
RtHeaderState rt_header_search_row(RtHeaderSearch *search, const RtCsvRow *row);
/* Higher the nearer a row has come to being the header; 0 if there was no row. */
size_t rt_header_search_nearness(const RtHeaderSearch *search);

/* Whether the next line may continue a quoted value. */
bool rt_header_search_is_in_value(const RtHeaderSearch *search);

typedef struct {
    char separator;
    const RtCsvRow *row;
    size_t rows_above; /* apart from empty ones */
} RtHeader;

/* After RT_HEADER_FOUND. It lasts as long as the search. */
const RtHeader *rt_header_found(const RtHeaderSearch *search);
/* An RtPlace for each column that is read. Fails the run, and returns NULL, if a name is
 * ambiguous, or the header is really a row. */
GArray *rt_header_places(RtHeaderSearch *search, RtRows *rows);
/* Fails the run with the likeliest reason why there is no header. */
bool rt_header_stop_missing(const RtHeaderSearch *search, RtRows *rows);
