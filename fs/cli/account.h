/* What the user is told about runs: messages, the files of bad rows and of status, and totals. */
#pragma once

#include "cli/commands.h"
#include "cli/progress.h"
#include "rowtree.h"

typedef struct {
    const char *path;
    FILE *file; /* NULL if it was not asked for */
} Table;

typedef struct {
    Progress *progress; /* hidden while messages are printed; or NULL */
    Table rejects;
    Table status;

    uint64_t bad_rows;   /* of the current run */
    char *first_message; /* about those */
    char *last_shown;

    uint64_t rows;
    uint64_t rejected;
    uint64_t filtered;
    uint64_t documents;
    uint64_t failed_runs;
} Account;

/* Either path may be NULL. Close the account even if this fails. */
bool account_open(Account *account, const char *rejects_path, const char *status_path,
                  GError **error);
void account_close(Account *account);

/* An RtRejectVisitor, whose data is the account. */
bool account_reject(void *data, const RtReject *reject, GError **error);
/* Before a commit: no row may be left out of a document unless the list of bad rows has it. */
bool account_save_rejects(Account *account, GError **error);
/* Prints a run's warnings and its `failure`, which is NULL if it succeeded. */
ExitStatus account_end_run(Account *account, const char *input, const RtReport *report,
                           const GError *failure);
/* "1,200 rows, 3 bad rows, 1 document". Free it. */
char *account_totals(const Account *account);
