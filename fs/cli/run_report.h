/* What the user is told about runs: messages, the files of bad rows and of status, and totals. */
#pragma once

#include "cli/commands.h"
#include "cli/progress.h"
#include "rowtree.h"

typedef struct {
    const char *path;
    FILE *file; /* NULL if it was not asked for */
} CsvFile;

typedef struct {
    Progress *progress; /* hidden while messages are printed; or NULL */
    CsvFile rejects;
    CsvFile status;

    uint64_t bad_rows;   /* of the current run */
    char *first_message; /* about those */
    char *last_shown;

    uint64_t rows;
    uint64_t rejected;
    uint64_t filtered;
    uint64_t skipped_lines;
    uint64_t documents;
    uint64_t failed_runs;
} RunReport;

/* Either path may be NULL. Close the self even if this fails. */
bool run_report_open(RunReport *self, const char *rejects_path, const char *status_path,
                     GError **error);
void run_report_close(RunReport *self);

/* An RtRejectVisitor, whose data is the self. */
bool run_report_reject(void *data, const RtReject *reject, GError **error);
/* Before a commit: no row may be left out of a document unless the list of bad rows has it. */
bool run_report_save_rejects(RunReport *self, GError **error);
/* Prints a run's warnings and its `failure`, which is NULL if it succeeded. */
ExitStatus run_report_end_run(RunReport *self, const char *input, const RtReport *report,
                              const GError *failure);
/* "1,200 rows, 3 bad rows, 1 document". Free it. */
char *run_report_totals(const RunReport *self);
