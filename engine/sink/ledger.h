/* What a folder sink must remember about its runs, in a database that spills to disk: the names in
 * use, the files that must not be replaced, and the records of the current run. */
#pragma once

#include "rowtree.h"

#include <sys/stat.h>

typedef struct RtLedger RtLedger;

/* If the database cannot be opened, the first use says so. */
RtLedger *rt_ledger_new(void);
void rt_ledger_free(RtLedger *ledger);

/* Takes the next free name of stem, row index and extension. Unless `keep_in` is -1, the names of
 * that folder's files are not free either. Free the result. */
char *rt_ledger_claim(RtLedger *ledger, const char *stem, const char *extension, int keep_in,
                      GError **error);

typedef enum { RT_GUARD_NONE, RT_GUARD_INPUT, RT_GUARD_DOCUMENT } RtGuard;

bool rt_ledger_guard(RtLedger *ledger, const struct stat *file, RtGuard guard, GError **error);
bool rt_ledger_find_guard(RtLedger *ledger, const struct stat *file, RtGuard *guard,
                          GError **error);

/* A cell may be NULL. */
bool rt_ledger_add_record(RtLedger *ledger, const char *const *cells, size_t cell_count,
                          const char *input, GError **error);
bool rt_ledger_list(RtLedger *ledger, RtRecordVisitor visit, void *data, GError **error);

/* Forgets the records. Names and guards since the last call stay only if `keep` is set. */
void rt_ledger_settle(RtLedger *ledger, bool keep);
