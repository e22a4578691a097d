/* The one transaction that makes a run's documents, rejects and history visible together. */
#pragma once

#include "store/runs.h"
#include "store/sent_keys.h"
#include "store/staging.h"

typedef enum {
    PUBLISH_NOTHING, /* a run that failed, or had nothing to do */
    PUBLISH_INSTEAD, /* a new batch, in place of all that the input made before */
    PUBLISH_BESIDE,  /* a new batch; earlier ones stay as they are */
    PUBLISH_OVER,    /* a new version of a batch, in which equal documents stay as they are */
    PUBLISH_ONWARD,  /* the same, from a paused run, which stages only what has changed */
} PublishMode;

typedef struct {
    PublishMode mode;
    const RtJobInfo *job;
    const char *input;
    int64_t batch;      /* for the last two modes */
    bool runs_all_rows; /* again, so that the input's earlier rejects are out of date */
} Terms;

typedef struct Publication Publication;

/* Holds the catalogue's lock until it is committed or freed. */
Publication *publication_begin(Store *store, const Terms *terms);
void publication_free(Publication *publication);

/* Takes over the records that are staged. Returns false with no error if that would change or
 * remove a document that was taken. */
bool publication_add(Publication *publication, Staging *staging, GError **error);
bool publication_list(Publication *publication, RtRecordVisitor visit, void *data);
int64_t publication_batch(const Publication *publication);
int64_t publication_run(const Publication *publication);
/* Notes which bytes the run sends, from its files' `histories`. Returns false if the input has sent
 * them before. */
bool publication_note_sent(Publication *publication, const GPtrArray *histories);

/* All that is committed beside the documents. Each pointer may be NULL. */
typedef struct {
    Run run;
    Staging *staging;
    SentKeys *keys;
    const GPtrArray *histories; /* of the run's files */
    const GArray *archived;     /* its inputs, if the run is to be archived */
    bool announce;              /* notes that --on-run has yet to be told */
} Commit;

bool publication_commit(Publication *publication, const Commit *commit, GError **error);

/* Whether any document of a record has been taken. */
bool record_was_taken(Store *store, int64_t batch, int64_t position);
