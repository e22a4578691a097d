#include "store/conversion.h"

#include "base/csv_text.h"
#include "store/archive.h"
#include "store/publication.h"
#include "store/repetition.h"

#include <errno.h>
#include <stdatomic.h>

struct Conversion {
    Store *store;
    RtJob *job;
    const RtJobInfo *info;
    ConversionOptions options;
    GPtrArray *sources;
    Source *first; /* its name owns the documents */
    atomic_bool cancelled;
    GError *failure;  /* from conversion_fail() */
    bool must_freeze; /* a document that the new rows would change has been taken */

    /* The attempt in hand. */
    RtRun *run;
    Staging *staging;
    Approval *approval; /* or NULL */
    SentKeys *keys;     /* or NULL */
    Publication *publication;
    PublishMode mode;
    Counts frozen_counts;
    Counts base; /* what the run does not count */
    bool compared, paused, met_taken;
    GError *error;
};

static void abandon(Conversion *conversion)
{
    g_clear_pointer(&conversion->publication, publication_free);
    g_clear_pointer(&conversion->run, rt_run_free);
    g_clear_pointer(&conversion->keys, sent_keys_free);
    g_clear_pointer(&conversion->approval, approval_free);
    g_clear_pointer(&conversion->staging, staging_free);
    g_clear_error(&conversion->error);
    conversion->paused = conversion->met_taken = false;
}

Conversion *conversion_new(Store *store, RtJob *job, ConversionOptions options, GPtrArray *sources)
{
    Conversion *conversion = g_new0(Conversion, 1);
    conversion->store = store;
    conversion->job = rt_job_ref(job);
    conversion->info = rt_job_info(job);
    conversion->options = options;
    conversion->sources = sources;
    conversion->first = sources->pdata[0];
    return conversion;
}

void conversion_free(Conversion *conversion)
{
    abandon(conversion);
    g_ptr_array_unref(conversion->sources);
    rt_job_unref(conversion->job);
    g_free(conversion);
}

void conversion_fail(Conversion *conversion, GError *error)
{
    conversion->failure = error;
}

void conversion_cancel(Conversion *conversion)
{
    conversion->cancelled = true;
}

/* The rules */

/* May an append run the published rows again, to make new versions of their documents? */
static bool may_revise(const Conversion *conversion)
{
    const History *history = conversion->first->history;
    return !conversion->info->keeps_previous && !conversion->must_freeze && history->batch &&
           g_strcmp0(history->job, conversion->info->digest) == 0;
}

static void choose_mode(Conversion *conversion)
{
    const History *history = conversion->first->history;
    if (!find_appends(conversion->sources, conversion->info, &conversion->error)) {
        conversion->mode = conversion->info->keeps_previous ? PUBLISH_BESIDE : PUBLISH_INSTEAD;
        conversion->frozen_counts = (Counts){0};
    } else if (may_revise(conversion)) {
        conversion->mode = PUBLISH_OVER;
        conversion->frozen_counts = history->frozen_counts;
    } else {
        conversion->mode = PUBLISH_BESIDE;
        conversion->frozen_counts = history->published;
    }
    /* A long unit may have begun among the earlier rows, so those are judged and counted again. */
    if (conversion->info->has_long_units)
        conversion->frozen_counts = (Counts){0};
    conversion->base = conversion->frozen_counts;
    conversion->compared = conversion->first->length >= history->length;
}

static uint64_t frozen_length(const Conversion *conversion, const Source *source)
{
    if (!source->extends)
        return 0;
    return conversion->mode == PUBLISH_OVER ? source->history->frozen : source->history->length;
}

/* Why the run would only repeat what has gone out; or NULL. */
static const char *find_repetition(const Conversion *conversion)
{
    bool is_unsound = conversion->error && conversion->error->domain != RT_ERROR;
    return conversion->mode != PUBLISH_BESIDE || !conversion->first->extends || is_unsound
               ? NULL
               : why_repeated(conversion->sources, conversion->job);
}

/* Feeding */

static bool open_publication(Conversion *conversion, GError **error)
{
    if (!staging_sync(conversion->staging, error))
        return false;
    const History *history = conversion->first->history;
    Terms terms = {conversion->mode, conversion->info, history->name, history->batch,
                   conversion->info->has_long_units ||
                       (conversion->info->once && conversion->first->frozen == 0)};
    if (!conversion->publication)
        conversion->publication = publication_begin(conversion->store, &terms);
    g_autoptr(GError) failure = NULL;
    if (publication_add(conversion->publication, conversion->staging, &failure))
        return true;
    conversion->met_taken = !failure;
    g_propagate_error(error, failure ? g_steal_pointer(&failure)
                                     : g_error_new_literal(G_FILE_ERROR, G_FILE_ERROR_AGAIN,
                                                           "a document was taken meanwhile"));
    return false;
}

static bool list_records(void *owner, RtRecordVisitor visit, void *data, GError **error)
{
    Conversion *conversion = owner;
    return open_publication(conversion, error) &&
           publication_list(conversion->publication, visit, data);
}

static void start(Conversion *conversion)
{
    abandon(conversion);
    choose_mode(conversion);
    conversion->staging = staging_new(conversion->store, list_records, conversion);
    RtSink *sink = staging_sink(conversion->staging);
    if (conversion->options.approver)
        conversion->approval =
            approval_new(conversion->options.approver, sink, store_path(conversion->store));
    conversion->run = rt_run_new(conversion->job,
                                 conversion->approval ? approval_sink(conversion->approval) : sink,
                                 store_path(conversion->store));
    if (rt_job_needs_outbox(conversion->info)) {
        conversion->keys = sent_keys_new(conversion->store, conversion->info, false);
        rt_run_use_outbox(conversion->run, sent_keys_outbox(conversion->keys));
    }
    source_start(conversion->first, conversion->run, frozen_length(conversion, conversion->first));
}

static void resume(Conversion *conversion)
{
    Source *source = conversion->first;
    int64_t last = staging_next_position(conversion->staging) - 1;
    bool freezes = !may_revise(conversion) ||
                   record_was_taken(conversion->store, source->history->batch, last);
    conversion->mode = freezes ? PUBLISH_BESIDE : PUBLISH_ONWARD;
    if (freezes) {
        source->frozen = source->fed;
        conversion->frozen_counts = source->history->published;
        staging_restart_positions(conversion->staging);
    }
    source->extends = conversion->compared = true;
    conversion->paused = false;
    if (!(freezes || staging_can_reopen(conversion->staging)) ||
        !rt_run_resume(conversion->run, freezes))
        start(conversion);
}

static void get_ready(Conversion *conversion)
{
    Source *source = conversion->first;
    if (!conversion->run) {
        start(conversion);
    } else if (conversion->paused) {
        resume(conversion);
    } else if (!conversion->compared && source->length >= source->history->length) {
        /* An outbox's input was too short at first to tell whether it repeats the last one. */
        bool repeats = false;
        conversion->compared = true;
        if (goes_by_bytes(conversion->info) && (!source_compare(source, &repeats, NULL) || repeats))
            start(conversion);
    }
}

/* Returns false if these bytes hold a row that fails the run. */
static bool feed(Conversion *conversion, Source *source, uint64_t end)
{
    const RtReport *report = rt_run_report(conversion->run);
    bool was_sound = !report->error;
    uint64_t rejected = report->rejected;
    while (source->fed < end && !conversion->error && !conversion->cancelled)
        source_feed(source, conversion->run, end, &conversion->error);
    report = rt_run_report(conversion->run);
    return !report->error || report->error->domain != RT_ERROR ||
           (!was_sound && report->rejected == rejected);
}

void conversion_advance(Conversion *conversion, GArray *stretches)
{
    Source *source = conversion->first;
    get_ready(conversion);
    if (find_repetition(conversion))
        return;
    for (size_t i = 0; i < stretches->len; i++) {
        Stretch *stretch = &g_array_index(stretches, Stretch, i);
        if (!feed(conversion, source, MIN(stretch->end, source->length)))
            stretch->is_bad = true;
    }
    feed(conversion, source, source->length);
}

/* Finishing */

static bool can_pause(const Conversion *conversion)
{
    const RtJobInfo *info = conversion->info;
    return (info->resumable || (info->restartable && info->keeps_previous)) &&
           !conversion->options.approver && conversion->sources->len == 1 &&
           rt_job_file_grows(conversion->job, conversion->first->input,
                             conversion->first->history->name);
}

static bool complete_run(Conversion *conversion)
{
    RtRun *run = conversion->run;
    for (size_t i = 1; i < conversion->sources->len && !conversion->error; i++) {
        Source *source = conversion->sources->pdata[i];
        source_start(source, run, frozen_length(conversion, source));
        feed(conversion, source, source->length);
    }
    if (conversion->error)
        return false;
    conversion->paused = can_pause(conversion);
    if (conversion->paused ? rt_run_end_row(run) && rt_run_pause(run) : rt_run_finish(run))
        return (!conversion->approval ||
                approval_ask(conversion->approval, conversion->first->history->name, NULL,
                             &conversion->error)) &&
               open_publication(conversion, &conversion->error);
    conversion->error = g_error_copy(rt_run_report(run)->error);
    return false;
}

static Counts counts(const Conversion *conversion)
{
    const RtReport *report = rt_run_report(conversion->run);
    const Counts *base = &conversion->base;
    return (Counts){base->rows + report->rows, base->rejected + report->rejected,
                    base->documents + report->documents};
}

static Verdict describe(const Conversion *conversion, Tick change, Outcome outcome,
                        const char *message, Counts shown)
{
    Verdict verdict = {.histories = g_ptr_array_new_with_free_func((GDestroyNotify)history_free)};
    for (size_t i = 0; i < conversion->sources->len; i++) {
        History *history = history_copy(((Source *)conversion->sources->pdata[i])->history);
        history->change = history->marked = change;
        history->outcome = outcome;
        g_free(history->message);
        history->message = g_strdup(message);
        history->finished = g_get_real_time() / G_USEC_PER_SEC;
        history->shown = shown;
        g_ptr_array_add(verdict.histories, history);
    }
    return verdict;
}

static Verdict describe_success(const Conversion *conversion, Tick change)
{
    g_autofree char *warnings = rt_status_message(rt_run_report(conversion->run));
    Verdict verdict = describe(conversion, change, OUTCOME_DONE, warnings, counts(conversion));
    verdict.batch = publication_batch(conversion->publication);
    verdict.can_resume = conversion->paused;
    for (size_t i = 0; i < verdict.histories->len; i++) {
        History *history = verdict.histories->pdata[i];
        const Source *source = conversion->sources->pdata[i];
        source_record(source, history, rt_job_input(conversion->job, source->input)->live_ms);
        g_free(history->job);
        history->job = g_strdup(conversion->info->digest);
        history->published = history->shown;
        history->frozen_counts = conversion->frozen_counts;
        history->batch = i > 0 || conversion->info->keeps_previous ? 0 : verdict.batch;
    }
    return verdict;
}

/* An outbox knows its input's last run by the history, and those before it by their digests. Bytes
 * that repeat one of those become the history's, so that an append to them sends only its own rows.
 * A header alone repeats nothing. */
static void hold_back_if_sent(Conversion *conversion, Verdict *verdict)
{
    if (!goes_by_bytes(conversion->info) || !counts(conversion).rows ||
        publication_note_sent(conversion->publication, verdict->histories) ||
        !any_is_rewritten(conversion->sources))
        return;
    abandon(conversion);
    *verdict = (Verdict){.histories = verdict->histories};
    for (size_t i = 0; i < verdict->histories->len; i++) {
        History *history = verdict->histories->pdata[i];
        history->outcome = OUTCOME_DUPLICATE;
        g_free(history->message);
        history->message = g_strdup(SENT_ALREADY);
        history->shown = (Counts){0};
    }
}

static Verdict describe_failure(const Conversion *conversion, Tick change)
{
    Counts shown = conversion->run ? counts(conversion) : (Counts){0};
    shown.documents = 0;
    return describe(conversion, change, OUTCOME_FAILED, conversion->error->message, shown);
}

static Verdict describe_repetition(const Conversion *conversion, Tick change, const char *message)
{
    Verdict verdict = describe(conversion, change, OUTCOME_DUPLICATE, message, (Counts){0});
    /* The published bytes are this generation's now, so an append to it is known as one. */
    for (size_t i = 0; i < verdict.histories->len && message == SENT_ALREADY; i++)
        ((History *)verdict.histories->pdata[i])->generation =
            ((Source *)conversion->sources->pdata[i])->generation;
    return verdict;
}

static bool any_is_empty(const Conversion *conversion)
{
    for (size_t i = 0; i < conversion->sources->len; i++)
        if (((Source *)conversion->sources->pdata[i])->length == 0)
            return true;
    return false;
}

/* Runs what is left to run. Only success leaves a publication open. */
static Verdict judge(Conversion *conversion, GArray *stretches, Tick change)
{
    if (any_is_empty(conversion)) {
        abandon(conversion);
        return describe(conversion, change, OUTCOME_EMPTY, NULL, (Counts){0});
    }
    conversion_advance(conversion, stretches);
    const char *repetition = find_repetition(conversion);
    if (repetition) {
        abandon(conversion);
        return describe_repetition(conversion, change, repetition);
    }
    GError *cut = NULL;
    if (!check_boundaries(conversion->sources, conversion->job, &cut)) {
        abandon(conversion);
        conversion->error = cut;
        return describe_failure(conversion, change);
    }
    if (complete_run(conversion)) {
        Verdict verdict = describe_success(conversion, change);
        hold_back_if_sent(conversion, &verdict);
        return verdict;
    }
    g_clear_pointer(&conversion->publication, publication_free);
    if ((conversion->met_taken || staging_lost_body(conversion->staging)) &&
        !conversion->must_freeze) {
        conversion->must_freeze = true;
        abandon(conversion);
        return judge(conversion, stretches, change);
    }
    return describe_failure(conversion, change);
}

/* A history counts all of its file's rows, and a run only its own. */
static Run run_of(const Conversion *conversion, const Verdict *verdict)
{
    const History *history = verdict->histories->pdata[0];
    Counts all = history->shown, earlier = conversion->frozen_counts;
    return (Run){history->name,
                 outcome_name(history->outcome),
                 history->message,
                 {all.rows - MIN(all.rows, earlier.rows),
                  all.rejected - MIN(all.rejected, earlier.rejected),
                  all.documents - MIN(all.documents, earlier.documents)},
                 conversion->first->owner,
                 conversion->first->generation};
}

static bool record(Conversion *conversion, Verdict *verdict, const GArray *archived, GError **error)
{
    Terms nothing = {PUBLISH_NOTHING, conversion->info, .input = conversion->first->history->name};
    if (!conversion->publication)
        conversion->publication = publication_begin(conversion->store, &nothing);
    verdict->run = publication_run(conversion->publication);
    Commit commit = {run_of(conversion, verdict),
                     conversion->staging,
                     conversion->keys,
                     verdict->histories,
                     archived,
                     conversion->options.announces};
    return publication_commit(conversion->publication, &commit, error);
}

Verdict conversion_finish(Conversion *conversion, GArray *stretches, Tick change)
{
    g_autoptr(GArray) archived = conversion->options.archives ? archive_inputs_new() : NULL;
    g_autoptr(GError) failure = g_steal_pointer(&conversion->failure);
    for (size_t i = 0; i < conversion->sources->len && !failure; i++)
        if (source_sync(conversion->sources->pdata[i], &failure) && archived)
            archive_stage_input(conversion->sources->pdata[i], archived, &failure);

    Verdict verdict = {0};
    if (!failure) {
        verdict = judge(conversion, stretches, change);
        if (conversion->error && conversion->error->domain != RT_ERROR)
            failure = g_steal_pointer(&conversion->error);
        else
            verdict.is_recorded = record(conversion, &verdict, archived, &failure);
    }
    g_clear_pointer(&conversion->publication, publication_free);
    if (conversion->keys)
        sent_keys_end_turn(conversion->keys);
    if (failure) {
        if (archived && (!verdict.run || error_number(failure) == ENOSPC))
            archive_discard(conversion->store, archived);
        g_clear_pointer(&verdict.histories, g_ptr_array_unref);
        verdict = describe(conversion, change, OUTCOME_FAILED, failure->message, (Counts){0});
        abandon(conversion);
        Run run = run_of(conversion, &verdict);
        verdict.run = run_put_alone(conversion->store, &run);
    }
    conversion->must_freeze = false;
    if (verdict.can_resume) {
        history_free(conversion->first->history);
        conversion->first->history = history_copy(verdict.histories->pdata[0]);
    } else {
        abandon(conversion);
    }
    source_rest(conversion->first);
    return verdict;
}
