/* Takes input files through a run and into the catalogue. The commit rules live here: they decide
 * whether a change is a rewrite, an append or a duplicate, and keep rows from going out twice.
 * A conversion belongs to one thread at a time. */
#pragma once

#include "store/approval.h"
#include "store/source.h"

typedef struct Conversion Conversion;

/* The bytes up to `end` came from one writer. */
typedef struct {
    uint64_t end;
    uint64_t writer;
    bool is_bad; /* set if its rows fail the run */
} Stretch;

typedef struct {
    GPtrArray *histories; /* one for each source; the caller frees the array, which owns them */
    int64_t batch;        /* the records that it published, or 0 */
    int64_t run;          /* its id; 0 if not even its failure could be recorded */
    bool is_recorded;     /* false if the system failed: the run should be tried again some time */
    bool can_resume;
} Verdict;

typedef struct {
    Approver *approver; /* or NULL */
    bool announces;     /* --on-run is to be told */
    bool archives;
} ConversionOptions;

/* Takes over `sources`, an array of Source in the order of the job's inputs. Between calls, the
 * caller keeps each one's length and row breaks up to date. */
Conversion *conversion_new(Store *store, RtJob *job, ConversionOptions options, GPtrArray *sources);
void conversion_free(Conversion *conversion);

/* Gets ahead with the work on a single source, and marks the stretches that are bad. */
void conversion_advance(Conversion *conversion, GArray *stretches);
/* Makes conversion_advance() return soon, leaving the conversion useless. Any thread may call it.
 */
void conversion_cancel(Conversion *conversion);

/* Makes the next conversion_finish() a failure of the system, without running. Takes over `error`.
 */
void conversion_fail(Conversion *conversion, GError *error);
/* Publishes the run, or records why not. `change` is what the histories will say it saw. If the
 * verdict allows, both calls may be made again after the file has grown. */
Verdict conversion_finish(Conversion *conversion, GArray *stretches, Tick change);
