#include "store/direct_run.h"

#include "base/csv_text.h"
#include "store/publication.h"

#include <unistd.h>

struct DirectRun {
    RtSink dropping;
    Store *store;
    Terms terms;
    RtRejectVisitor visit_reject;
    void *reject_data;
    SentKeys *keys;
    Staging *staging; /* NULL if it only remembers */
    Publication *publication;
};

static bool drop_begin(G_GNUC_UNUSED RtSink *sink, G_GNUC_UNUSED RtRecord *record,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool drop_bytes(G_GNUC_UNUSED RtSink *sink, G_GNUC_UNUSED size_t cell,
                       G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool drop_end(G_GNUC_UNUSED RtSink *sink, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool list_none(G_GNUC_UNUSED RtSink *sink, G_GNUC_UNUSED RtRecordVisitor visit,
                      G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool pass_on_reject(RtSink *sink, const RtReject *reject, GError **error)
{
    const DirectRun *run = (DirectRun *)sink;
    return run->visit_reject(run->reject_data, reject, error);
}

static bool open_publication(DirectRun *run, GError **error)
{
    if (!staging_sync(run->staging, error))
        return false;
    if (!run->publication)
        run->publication = publication_begin(run->store, &run->terms);
    return publication_add(run->publication, run->staging, error);
}

static bool list_records(void *owner, RtRecordVisitor visit, void *data, GError **error)
{
    DirectRun *run = owner;
    return open_publication(run, error) && publication_list(run->publication, visit, data);
}

DirectRun *direct_run_new(Store *store, RtJob *job, const char *input, bool only_remembers,
                          RtRejectVisitor visit, void *data)
{
    DirectRun *run = g_new(DirectRun, 1);
    *run = (DirectRun){
        .dropping = {drop_begin, drop_bytes, drop_end, pass_on_reject, .list = list_none},
        .store = store,
        .terms = {PUBLISH_BESIDE, rt_job_info(job), .input = input},
        .visit_reject = visit,
        .reject_data = data,
        .keys = sent_keys_new(store, rt_job_info(job), only_remembers),
        .staging = only_remembers ? NULL : staging_new(store, list_records, run),
    };
    if (run->staging)
        staging_pass_on_rejects(run->staging, visit, data);
    return run;
}

void direct_run_free(DirectRun *run)
{
    g_clear_pointer(&run->publication, publication_free);
    g_clear_pointer(&run->staging, staging_free);
    sent_keys_free(run->keys);
    g_free(run);
}

RtSink *direct_run_sink(DirectRun *run)
{
    return run->staging ? staging_sink(run->staging) : &run->dropping;
}

RtOutbox *direct_run_outbox(DirectRun *run)
{
    return sent_keys_outbox(run->keys);
}

typedef struct {
    SentKeys *keys;
    const Run *row;
    bool uses_sequence;
    GError *failure;
} Remembering;

static int put_keys(Store *store, RtDb *db, void *data)
{
    Remembering *remembering = data;
    int64_t id = store_next_id(store);
    run_put(db, id, remembering->row);
    if (remembering->uses_sequence && setting_get(db, "paused") != NOT_PAUSED)
        setting_put(db, LACKS_SEQUENCE, true);
    return !sent_keys_put(remembering->keys, db, id, remembering->row->input,
                          &remembering->failure);
}

static void remember(DirectRun *run, Run row, GError **error)
{
    row.state = "remembered";
    row.counts.documents = 0;
    Remembering remembering = {run->keys, &row, run->terms.job->uses_sequence, NULL};
    store_change(run->store, put_keys, &remembering, error);
    if (remembering.failure)
        g_propagate_error(*error ? NULL : error, remembering.failure);
}

void direct_run_end(DirectRun *run, const RtReport *report, GError **failure)
{
    g_autofree char *message = rt_status_message(report);
    Run row = {run->terms.input, outcome_name(OUTCOME_DONE),
               message,          {report->rows, report->rejected, report->documents},
               getuid(),         0};
    if (!*failure && !run->staging)
        remember(run, row, failure);
    else if (!*failure && open_publication(run, failure))
        publication_commit(run->publication, &(Commit){row, run->staging, .keys = run->keys},
                           failure);
    g_clear_pointer(&run->publication, publication_free);
    if (!*failure)
        return;
    row.state = outcome_name(OUTCOME_FAILED);
    row.message = (*failure)->message;
    row.counts.documents = 0;
    run_put_alone(run->store, &row);
}
