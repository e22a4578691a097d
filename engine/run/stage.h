/* The stage interface, by which rows pass from a reader to a writer, and the reporter, to which
 * every stage reports bad rows, warnings and failures.
 *
 * Functions here that return bool say whether the run goes on. */
#pragma once

#include "base/outbox.h"
#include "base/sha256.h"
#include "job/job.h"

typedef struct RtReporter {
    const RtJob *job;
    RtSink *sink;
    const char *scratch_folder;
    RtReport report;
    GPtrArray *warnings;
    uint64_t warning_count; /* with those that were not kept */
    bool stopped;
    uint64_t late_faults; /* bad rows that only a check of their whole group or document found */
    bool is_index;
    bool is_shuffled; /* its rows come from several files in no order */
    /* A bad row takes its whole unit or document with it, so it must get that far. */
    bool bad_rows_travel;
    bool skipping;          /* rt_run_skip() is on: bad rows go unreported */
    bool skipped_rows;      /* and it has dropped some */
    const char *input_name; /* the first input's first file */
    RtOthers *others;       /* that file's, without cells: for the header over no rows; or NULL */
    GDateTime *started;     /* {now()} */
    RtSha256 *digest;       /* of the job and its inputs' bytes, if it uses {id()} */
    struct RtForecast *forecast; /* the totals that are known before their rows; or NULL */
    GHashTable *sheet_places;    /* see sheet_places.h; or NULL */
    RtOutbox *outbox;            /* or NULL */
    struct RtUnits *units;       /* or NULL */
    /* Long units need the rows that rt_run_skip() would drop. By input: the serial of the last. */
    uint64_t *last_old_rows;
    RtCell *as_read;           /* by column: the text that its latest value was made from */
    struct RtWatcher *watcher; /* or NULL */
} RtReporter;

/* Whether the run has failed in a way that leaves documents short of rows, so that to check them
 * would only mislead. */
static inline bool rt_documents_are_short(const RtReporter *reporter)
{
    return reporter->stopped ||
           (reporter->report.error && reporter->report.rejected > reporter->late_faults);
}

void rt_reporter_init(RtReporter *reporter, const RtJob *job, RtSink *sink,
                      const char *scratch_folder);
/* For the rows that follow those of a run that has published: they have a start and ids of their
 * own.
 */
void rt_reporter_restart(RtReporter *reporter);
/* For a part of a run that has a reporter of its own, so that now() is the same in both. */
void rt_reporter_share_start(RtReporter *reporter, const RtReporter *run);
void rt_reporter_clear(RtReporter *reporter);

/* Keeps a copy of the names, if they are the run's first. */
void rt_reporter_note_others(RtReporter *reporter, const RtCell *names, size_t count);

/* Fails the run whatever on-error says, and takes the error. */
bool rt_stop(RtReporter *reporter, GError *error);
/* The same for a fault in an input, which is listed among the rejects too. `column` may be NULL. */
bool rt_stop_at(RtReporter *reporter, const RtOrigin *origin, const char *column,
                const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Reports a bad row, unless it is bad already, and marks it so. `column` may be NULL. */
bool rt_reject(RtReporter *reporter, RtRow *row, const char *column, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Only the first few warnings are kept. Line 0 is none. */
void rt_warn(RtReporter *reporter, const char *file, uint64_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* {now(FORMAT)}; a NULL format is ISO 8601. */
void rt_append_now(GString *out, const RtReporter *reporter, const char *format);

typedef struct RtStage RtStage;
struct RtStage {
    /* Takes a row, and passes it on now or later. */
    bool (*row)(RtStage *stage, RtRow *row);
    /* Passes on what it holds, then finishes the next stage. */
    bool (*finish)(RtStage *stage);
    /* Frees this stage only. */
    void (*free)(RtStage *stage);
};

/* Is shown a run's values, for `rowtree check`. As a stage, it gets the rows that are written. */
typedef struct RtWatcher RtWatcher;
struct RtWatcher {
    RtStage stage;
    RtStage *next;
    void (*read)(RtWatcher *watcher, const RtRow *row);
    void (*totalled)(RtWatcher *watcher, const struct RtScope *scope, const RtCell *cells);
};

/* Looks at a row once its values are known. It may change cells, and may reject the row. */
typedef struct RtCheck RtCheck;
struct RtCheck {
    bool (*row)(RtCheck *check, RtRow *row);
    void (*free)(RtCheck *check);
};

static inline bool rt_pass_on(const RtReporter *reporter, RtStage *next, RtRow *row)
{
    return (row->bad && !reporter->bad_rows_travel) || next->row(next, row);
}
