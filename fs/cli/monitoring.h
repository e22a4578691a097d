/* rowtree status, for programs. Both take the rows of status.csv that are wanted, the header first,
 * and the cells of report_summary(). */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { INPUT, STATE, ROWS, REJECTED, DOCUMENTS, FINISHED, MESSAGE, COLUMN_COUNT };

typedef struct {
    const GPtrArray *rows, *summary;
    const char *mount_point;
    uint64_t free_bytes;
} Status;

/* Whether this row of the summary is a held document's. */
gboolean is_held_row(char *const *row);

void print_json(const Status *status);
void print_prometheus(const Status *status);
