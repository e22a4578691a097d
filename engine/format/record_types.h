/* Files that mix several kinds of record: values carry down, and control totals must match. */
#pragma once

#include "format/rows.h"

typedef struct RtRecordTypes RtRecordTypes;

RtRecordTypes *rt_record_types_new(RtRows *rows);
void rt_record_types_free(RtRecordTypes *record_types);

/* These four are for the line that rt_rows_begin() has named. */

/* Takes a record of the input's kind number `kind`, whose cells are in the row. */
bool rt_record_types_take(RtRecordTypes *record_types, size_t kind);
/* Takes one that could not be read. Only a row can be rejected: other records speak for many. */
bool rt_record_types_take_bad(RtRecordTypes *record_types, size_t kind, const char *column,
                              const char *reason);
/* Fails the run: the line may be a header, and the rows after it would go under the wrong one. */
bool rt_record_types_stop_unknown(RtRecordTypes *record_types);
/* Passes on such a line once it has been rejected instead. Then the rows after it are bad, until
 * the headers whose values they take have come again. */
bool rt_record_types_pass_unknown(RtRecordTypes *record_types);

/* Makes a row of the records that no row has followed. */
bool rt_record_types_flush(RtRecordTypes *record_types);
/* Fails the run unless control totals vouch for every row. */
bool rt_record_types_finish(RtRecordTypes *record_types);
