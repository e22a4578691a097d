/* librowtree: rows in, documents out.
 *
 * Load a job, make a sink, push an input's bytes through a run, then commit the sink.
 * A job is immutable and may be shared between threads. A run and its sink belong to one thread
 * at a time. Strings are UTF-8, apart from file names. Structures only ever grow at their end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

G_BEGIN_DECLS
#pragma GCC visibility push(default)

/* Errors. A message reads "FILE:LINE: what is wrong; what to do". Errors of the system are in
 * G_FILE_ERROR. */

#define RT_ERROR (rt_error_quark())
GQuark rt_error_quark(void);

typedef enum {
    RT_ERROR_JOB,  /* the job, or how it was asked to run */
    RT_ERROR_DATA, /* an input */
} RtErrorCode;

/* Jobs */

typedef struct RtJob RtJob;

typedef struct {
    const char *name;  /* NULL if the job gives none */
    bool is_table;     /* file="…": a run reads it by itself */
    const char *file;  /* that file's absolute path, or NULL */
    bool grows;        /* more bytes are more rows; not so for XML and whole files */
    const char *match; /* as the job words it, for messages */
    const char *ready; /* the suffix of its marker file, or NULL */
    unsigned live_ms;  /* 0: rows wait until their writer closes */
    bool is_optional;  /* a run may have no file of it */
} RtInputInfo;

typedef struct {
    GBytes *text;       /* the job file as it was read */
    const char *digest; /* hex; covers the text and the parameters */
    const char *const *warnings;
    size_t input_count;
    const char *const *record_columns; /* the paths file's header, without _input */
    const char *encoding;              /* of the documents */
    bool compresses;
    bool keeps_previous;
    bool appends;
    bool absolute_paths;
    bool escapes_formulas;
    bool resumable;   /* its runs may pause */
    bool restartable; /* they may too, but go on only with new records */

    /* A job with either of these two runs only with a store. */
    const char *once; /* how its key is made, a line for each column; or NULL */
    bool uses_sequence;
    bool has_long_units; /* several rows can share a key */
    uint64_t sequence_from;
} RtJobInfo;

/* `params` holds "NAME=VALUE" strings and ends with NULL. It may be NULL itself. */
RtJob *rt_job_load(const char *path, const char *const *params, GError **error);
/* Loads a CSV-to-XML path job as its opposite: XML in, CSV out. */
RtJob *rt_job_load_reversed(const char *path, const char *const *params, GError **error);
RtJob *rt_job_ref(RtJob *job);
void rt_job_unref(RtJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtJob, rt_job_unref)

const RtJobInfo *rt_job_info(const RtJob *job);
const RtInputInfo *rt_job_input(const RtJob *job, size_t input);
/* The input whose `match` fits a file's base name, or -1. `stem`, unless NULL, receives the text
 * that the wildcards stood for; free it. */
int rt_job_match(const RtJob *job, const char *base_name, char **stem);
/* As `grows`, for a file of this name: a packed file or a workbook never does. */
bool rt_job_file_grows(const RtJob *job, size_t input, const char *name);
/* The job's tree, for people. Free it. */
char *rt_job_draw(const RtJob *job);

/* Sinks receive what a run makes. Nothing in a sink is published until its owner commits it. */

/* One cell of an output record: a document, or a value that passes through. */
typedef struct {
    /* A document's name below the output is stem, row index, extension. The sink picks the index:
     * none, _1, _2 and so on. NULL for a value. */
    const char *stem;
    const char *extension; /* with its dot, or empty */
    size_t holder;         /* the cell whose file this is: its own number, or a later cell's */
    const char *value;     /* NULL for a document, and for NULL */
    bool continues;        /* set by begin(): the bytes will follow those of an existing file */
} RtRecordCell;

typedef struct {
    RtRecordCell *cells;
    size_t cell_count;
    const char *input; /* _input */
    bool is_index;     /* an <index>: one document, and no row of the paths file */
    /* For the ready-made sinks: the columns of <other-fields>, or NULL. */
    const struct RtOthers *others;
} RtRecord;

typedef struct {
    const char *input;
    uint64_t line;
    const char *column; /* NULL if the fault is the whole row's */
    const char *reason;
    const char *row; /* its text as it stood, as valid UTF-8; not terminated */
    size_t row_size;
    const char *message;          /* position and reason in one line, for people */
    size_t cell_start, cell_size; /* where the column's text stands in `row`; size 0 if unknown */
} RtReject;

/* `cells` follows record_columns, with each document's final name below the output. */
typedef bool (*RtRecordVisitor)(void *data, const char *const *cells, const char *input);

typedef struct RtSink RtSink;
struct RtSink {
    /* One record is open at a time. Arguments live until the call returns. */
    bool (*begin)(RtSink *sink, RtRecord *record, GError **error);
    bool (*write)(RtSink *sink, size_t cell, const void *bytes, size_t size, GError **error);
    bool (*end)(RtSink *sink, GError **error);

    /* The rest may be NULL. */

    bool (*reject)(RtSink *sink, const RtReject *reject, GError **error);
    /* flush-rows asks that what was written be passed on now. */
    bool (*flush)(RtSink *sink, GError **error);
    /* Fixes the names of the run's records, and visits them in order. A job with an <index> needs
     * it. Returns false with no error if the visitor did. */
    bool (*list)(RtSink *sink, RtRecordVisitor visit, void *data, GError **error);
    /* For runs that pause. The writes between tail() and end() close the documents for now.
     * reopen() opens that record again, and further writes go where its tails began. */
    bool (*tail)(RtSink *sink, GError **error);
    bool (*reopen)(RtSink *sink, GError **error);
};

/* Ready-made sinks. Each serves one run after another: finish the run, commit the sink if that
 * succeeded, then reset it. The rt_sink_ functions take no other sink. */

/* Documents go into `folder`, which is made if need be, all of a run's or none. One run never
 * replaces what another committed through the same sink. */
RtSink *rt_folder_sink_new(RtJob *job, const char *folder);
/* After a commit: like list(), but with each document's path as the paths file shows it. */
bool rt_folder_sink_paths(RtSink *sink, RtRecordVisitor visit, void *data, GError **error);
/* One document goes to `fd`, which stays open. Its last bytes wait for the commit, so the document
 * of a failed run is never complete. */
RtSink *rt_stream_sink_new(RtJob *job, int fd);

/* Publishes a finished run. In a folder, true means that it is on the disk, and false that the
 * folder is as it was. */
bool rt_sink_commit(RtSink *sink, GError **error);
/* Makes ready for the next run. What was not committed is dropped. */
void rt_sink_reset(RtSink *sink);
/* Resets it too. */
void rt_sink_free(RtSink *sink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtSink, rt_sink_free)

/* Without a visitor, bad rows are only counted. One that returns false fails the run. */
typedef bool (*RtRejectVisitor)(void *data, const RtReject *reject, GError **error);
void rt_sink_on_reject(RtSink *sink, RtRejectVisitor visit, void *data);

/* Runs. A call that returns false has failed the run for good, and the report says why. */

typedef struct RtRun RtRun;

typedef struct {
    uint64_t rows;     /* read from the inputs, rejected and filtered ones too */
    uint64_t rejected; /* bad rows */
    uint64_t filtered; /* left out by `where` */
    uint64_t documents;
    /* The first cause, once the run cannot succeed. After a bad row a run reads on, to find up to
     * 100 of them, so this may be set while calls still return true. */
    const GError *error;
    const char *const *warnings;
    uint64_t repeated;      /* left out by `once`, since they have gone out before */
    uint64_t skipped_lines; /* left out by skip-first, skip-last, skip-lines and stop-at */
} RtReport;

/* How much memory all the runs of this process may hold rows and keys in, together: 128 MiB unless
 * this says otherwise. Each run needs a few MiB more. */
void rt_set_memory(size_t bytes);

/* What does not fit in memory goes to nameless files in `scratch_folder`; NULL means $TMPDIR. */
RtRun *rt_run_new(RtJob *job, RtSink *sink, const char *scratch_folder);
void rt_run_free(RtRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtRun, rt_run_free)

/* Ends the file before, if any, and starts one of the job's input number `input`. Several files
 * of one input are merged. `name` serves messages, _input and %f, and may hold folders. `path` is
 * only shown, by qualified="true". */
bool rt_run_open(RtRun *run, size_t input, const char *name, const char *path);
/* Takes the file's next bytes, cut anywhere. Its whole rows are checked before this returns. */
bool rt_run_feed(RtRun *run, const void *bytes, size_t size);
/* Opens the file at `path` under its base name, and feeds all of it. */
bool rt_run_feed_file(RtRun *run, size_t input, const char *path);
/* Ends a row that lacks its line end, so that the next bytes start a new one. */
bool rt_run_end_row(RtRun *run);
/* While on, rows are read and dropped uncounted: an earlier run has delivered them. A run that
 * skipped rows makes no document unless others follow. A new row of the first input still joins
 * the skipped rows of the others. */
void rt_run_skip(RtRun *run, bool on);
/* Ends the last file and the last record. True means that the sink may be committed. */
bool rt_run_finish(RtRun *run);

/* For a resumable or restartable job: gives the sink what rt_run_finish() would, but the run can go
 * on. */
bool rt_run_pause(RtRun *run);
/* Goes on after a pause. The next row may join the last record, unless `new_record` is set.
 * The sink is asked to reopen that record only if a row does join it. Returns false if only a new
 * run can go on: after a document with no rows, say. */
bool rt_run_resume(RtRun *run, bool new_record);

const RtReport *rt_run_report(const RtRun *run);

/* Finds where rows end in an input's raw bytes, so that writers can be kept from mixing rows. */
typedef struct RtCutter RtCutter;

/* Starts at the beginning of a row. `head` is the file's first bytes, which may be none. */
RtCutter *rt_cutter_new(RtJob *job, size_t input, const void *head, size_t head_size);
/* How many of these next bytes lie before the last row end among them; 0 if there is none. */
size_t rt_cutter_feed(RtCutter *cutter, const void *bytes, size_t size);
void rt_cutter_free(RtCutter *cutter);

#pragma GCC visibility pop
G_END_DECLS
