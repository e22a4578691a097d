#include "store/outbox.h"

#include "base/error.h"
#include "store/archive.h"
#include "store/outgoing.h"
#include "store/process.h"
#include "store/record.h"
#include "store/runs.h"
#include "store/sent_keys.h"
#include "store/watermark.h"

#include <errno.h>
#include <unistd.h>

/* Opening */

typedef struct {
    const RtJobInfo *job;
    const char *offer; /* NULL to leave it */
} Opening;

static bool has_news(RtDb *db, const Opening *opening)
{
    g_autofree char *offer = setting_get_text(db, "job");
    bool is_outbox = opening->job->keeps_previous;
    return setting_get(db, "is_outbox") != is_outbox || (is_outbox && outgoing_has_strangers(db)) ||
           (opening->offer && (g_strcmp0(offer, opening->offer) != 0 ||
                               rt_db_number(db,
                                            "SELECT 1 FROM outgoing WHERE document > 0"
                                            " AND state IN ('sending', 'moving')",
                                            "")));
}

static int note_opening(Store *store, RtDb *db, void *data)
{
    const Opening *opening = data;
    if (opening->offer) {
        setting_put_text(db, "job", opening->offer);
        outgoing_hold_all(store, db, "sending", "unknown", DIED_WHILE_SENDING);
        outgoing_hold_all(store, db, "moving", "unknown", DIED_WHILE_SENDING);
    }
    if (!sent_keys_suit(db, store_path(store), opening->job, NULL))
        return 0;
    setting_put(db, "is_outbox", opening->job->keeps_previous);
    if (opening->job->keeps_previous)
        outgoing_adopt(db);
    return 0;
}

static bool note_if_new(Store *store, Opening *opening, GError **error)
{
    RtDb *db = store_borrow(store);
    bool must_write = has_news(db, opening);
    return store_give_back(store, db, error) &&
           (!must_write || store_change(store, note_opening, opening, error) == 0);
}

bool outbox_check_job(Store *store, const RtJobInfo *job, GError **error)
{
    RtDb *db = store_borrow(store);
    bool suits = sent_keys_suit(db, store_path(store), job, error);
    return store_give_back(store, db, suits ? error : NULL) && suits;
}

bool outbox_change_job(Store *store, const RtJobInfo *job, GError **error)
{
    return note_if_new(store, &(Opening){job, NULL}, error);
}

bool outbox_open(Store *store, const RtJobInfo *job, const char *job_path,
                 const char *const *params, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(job_path, NULL);
    g_autoptr(GString) offer = g_string_new(NULL);
    for (const char *word = absolute; word; word = params ? *params++ : NULL) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append_printf(offer, "%s%s", offer->len > 0 ? " " : "", quoted);
    }
    return note_if_new(store, &(Opening){job, offer->str}, error) &&
           outbox_check_job(store, job, error);
}

GStrv outbox_offered_job(Store *store)
{
    RtDb *db = store_borrow(store);
    g_autofree char *offer = setting_get_text(db, "job");
    store_give_back(store, db, NULL);
    GStrv words = NULL;
    return offer && g_shell_parse_argv(offer, NULL, &words, NULL) ? words : NULL;
}

bool outbox_is_paused(Store *store)
{
    RtDb *db = store_borrow(store);
    bool is_paused = setting_get(db, "paused") != NOT_PAUSED;
    return !store_give_back(store, db, NULL) || is_paused;
}

/* Changing */

typedef struct Change Change;
struct Change {
    bool (*make)(Change *change, RtDb *db);
    const void *subject;
    Store *store;
    char *refusal;
};

static bool refuse(Change *change, const char *subject, const char *reason)
{
    g_autofree char *quoted = subject ? rt_quoted(subject, strlen(subject)) : NULL;
    change->refusal = g_strconcat(quoted ? quoted : "", quoted ? " " : "", reason, NULL);
    return false;
}

static int try_change(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    Change *change = data;
    g_clear_pointer(&change->refusal, g_free);
    return change->make(change, db) ? 0 : EPERM;
}

static bool change_in_turn(Store *store, bool (*make)(Change *change, RtDb *db),
                           const void *subject, GError **error)
{
    int turn = store_take_turn(store, error);
    if (turn < 0)
        return false;
    Change change = {make, subject, store, NULL};
    g_autoptr(GError) failure = NULL;
    bool is_made = store_change(store, try_change, &change, &failure) == 0;
    store_end_turn(turn);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!is_made)
        rt_fail_at(error, RT_ERROR_DATA, store_path(store), 0, "%s", change.refusal);
    g_free(change.refusal);
    return is_made;
}

static bool end_remembering(Change *change, RtDb *db)
{
    const RtJobInfo *job = change->subject;
    setting_put_text(db, "once", job->once);
    if (setting_get(db, "paused") == PAUSED_FOR_REMEMBER)
        setting_put(db, "paused", PAUSED);
    event_put(db, getuid(), "remember", NULL, job->once);
    return true;
}

bool outbox_end_remembering(Store *store, const RtJobInfo *job, GError **error)
{
    return change_in_turn(store, end_remembering, job, error);
}

char *outbox_key_from_text(RtDb *db, const char *text)
{
    g_autofree char *once = setting_get_text(db, "once");
    char *key = once ? rt_key_from_text(once, text) : NULL;
    return key ? key : g_strdup(text);
}

int64_t outbox_find_document(RtDb *db, const char *name)
{
    int64_t id = rt_db_number(db, "SELECT max(id) FROM outgoing WHERE path = ?", "t", name);
    bool has_top = g_str_has_prefix(name, "output/") || g_str_has_prefix(name, "held/");
    return id || !has_top ? id : outbox_find_document(db, strchr(name, '/') + 1);
}

static void count_forgetting(RtDb *db)
{
    setting_put(db, "forgets", setting_get(db, "forgets") + 1);
}

#define OF_KEY "(run, position) = (SELECT run, position FROM unit WHERE key = ?)"
/* A program may claim a document by renaming it, and send it later. It then keeps its id. */
#define IS_PRESENT "(document > 0 OR id IN (SELECT id FROM document))"
#define HAS_NO_KEYS "NOT EXISTS (SELECT 1 FROM run WHERE id = outgoing.run AND columns NOT NULL)"

static bool forget(Change *change, RtDb *db)
{
    for (char *const *text = change->subject; *text; text++) {
        g_autofree char *key = outbox_key_from_text(db, *text);
        if (!rt_db_number(db, "SELECT 1 FROM unit WHERE key = ?", "t", key))
            return refuse(change, *text, "is no key that has gone out; nothing was forgotten");
        if (rt_db_number(db, "SELECT 1 FROM outgoing WHERE " OF_KEY " AND " IS_PRESENT, "t", key))
            return refuse(change, *text,
                          "is in a document that is still in output/ or held/, and would go out "
                          "twice; recall that document instead");
        if (rt_db_number(db,
                         "SELECT 1 FROM unit JOIN run ON id = run WHERE key = ?"
                         " AND state = 'remembered' AND EXISTS"
                         " (SELECT 1 FROM outgoing WHERE document > 0 AND " HAS_NO_KEYS ")",
                         "t", key))
            return refuse(change, *text,
                          "may be in a document from before the job had once, which still waits "
                          "or is held; have that sent, or recall it");
        rt_db_run(db, "UPDATE outgoing SET is_forgotten = true WHERE " OF_KEY, "t", key);
        g_autoptr(RtDbRows) documents =
            rt_db_query(db, "SELECT 'it was in ' || path FROM outgoing WHERE " OF_KEY, "t", key);
        event_put(db, getuid(), "forgotten", key,
                  rt_db_next(db, documents) ? rt_db_text(documents, 0) : NULL);
        rt_db_run(db, "DELETE FROM unit WHERE key = ?", "t", key);
    }
    count_forgetting(db);
    return true;
}

bool outbox_forget(Store *store, char *const *keys, GError **error)
{
    return change_in_turn(store, forget, keys, error);
}

#define OF_RECORD "(run, position) = (SELECT run, position FROM outgoing WHERE id = ?1)"

static const char UNKNOWN_DOCUMENT[] =
    "is no document of this outbox; name it as it was in output/";

static const char STILL_BEING_SENT[] =
    "may still arrive: the command that sends it has outlived rowtree; wait for that to end";

/* The store knows only its latest command, and starts none while an earlier one runs. */
static bool has_stray_command(const Change *change, RtDb *db, int64_t id)
{
    return rt_db_number(db,
                        "SELECT 1 FROM outgoing WHERE " OF_RECORD " AND words = ?2 AND NOT EXISTS"
                        " (SELECT 1 FROM outgoing WHERE document > 0 AND state = 'sending')",
                        "it", id, DIED_WHILE_SENDING) &&
           process_is_running(watermark_get(store_watermarks(change->store), WATERMARK_DELIVERY));
}

/* After a restore, such a key may have gone out in a document that the store never saw. */
#define WAS_REMEMBERED_LATER                                                                       \
    "EXISTS (SELECT 1 FROM repeat JOIN run ON id = repeat.run WHERE repeat.key = unit.key"         \
    " AND repeat.run > unit.run AND state = 'remembered')"

/* Keys belong to a record, so all of its documents are recalled. */
static bool recall(Change *change, RtDb *db)
{
    const char *name = change->subject;
    int64_t id = outbox_find_document(db, name);
    if (!id)
        return refuse(change, name, UNKNOWN_DOCUMENT);
    if (rt_db_number(db, "SELECT state = 'recalled' FROM outgoing WHERE id = ?", "i", id))
        return refuse(change, name, "has been recalled already");
    if (rt_db_number(
            db, "SELECT 1 FROM outgoing WHERE " OF_RECORD " AND state IN ('sending', 'moving')",
            "i", id))
        return refuse(change, name, "is being sent; wait for the outcome");
    if (has_stray_command(change, db, id))
        return refuse(change, name, STILL_BEING_SENT);
    for (int64_t document;
         (document = rt_db_number(db,
                                  "SELECT iif(document > 0, document, id)"
                                  " FROM outgoing WHERE " OF_RECORD " AND " IS_PRESENT,
                                  "i", id));)
        outgoing_remove(change->store, db, document, "removed", getuid(), NULL);
    rt_db_run(db, "UPDATE outgoing SET state = 'recalled', is_forgotten = true WHERE " OF_RECORD,
              "i", id);
    g_autoptr(RtDbRows) paths =
        rt_db_query(db, "SELECT path FROM outgoing WHERE " OF_RECORD, "i", id);
    while (rt_db_next(db, paths))
        event_put(db, getuid(), "recalled", rt_db_text(paths, 0), NULL);
    rt_db_run(db,
              "INSERT INTO event SELECT time, user, 'forgotten', key, subject || ' was recalled'"
              " FROM unit, (SELECT * FROM event ORDER BY rowid DESC LIMIT 1) WHERE " OF_RECORD
              " AND NOT " WAS_REMEMBERED_LATER,
              "i", id);
    rt_db_run(db, "DELETE FROM unit WHERE " OF_RECORD " AND NOT " WAS_REMEMBERED_LATER, "i", id);
    count_forgetting(db);
    return true;
}

bool outbox_recall(Store *store, const char *document, GError **error)
{
    return change_in_turn(store, recall, document, error);
}

char *outbox_recall_warning(Store *store, const char *document)
{
    RtDb *db = store_borrow(store);
    int64_t id = outbox_find_document(db, document);
    bool has_others =
        rt_db_number(db,
                     "SELECT 1 FROM outgoing WHERE id = ?1 AND EXISTS"
                     " (SELECT 1 FROM run WHERE state = 'remembered' AND id > outgoing.run)"
                     " AND (" HAS_NO_KEYS " OR EXISTS (SELECT 1 FROM unit WHERE " OF_RECORD "))",
                     "i", id);
    store_give_back(store, db, NULL);
    return has_others ? g_strdup("the keys that rowtree outbox remember was given still count as "
                                 "sent; forget those of this document that have not arrived")
                      : NULL;
}

/* So that paths.csv lists it again. */
static void give_record(Store *store, RtDb *db, int64_t document, const char *path, int64_t run)
{
    XXH128_hash_t hash;
    if (!document_find_hash(db, document, &hash))
        return;
    int64_t batch = store_next_id(store);
    g_autoptr(GString) cells = g_string_new(NULL);
    pack_cell(cells, &(Cell){CELL_DOCUMENT, path, document, .hash = {hash.low64, hash.high64}},
              false);
    rt_db_run(db,
              "INSERT INTO batch VALUES(?, coalesce((SELECT input FROM run WHERE id = ?), ''), ?)",
              "iix", batch, run, "path", sizeof "path");
    rt_db_run(db, "INSERT INTO record VALUES(?, 0, 1, 1, ?)", "ix", batch, cells->str, cells->len);
    rt_db_run(db, "UPDATE document SET batch = ? WHERE id = ?", "ii", batch, document);
}

static bool resend(Change *change, RtDb *db)
{
    const char *name = change->subject;
    int64_t id = outbox_find_document(db, name);
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT path, run, document, is_forgotten, " IS_HELD " FROM outgoing WHERE id = ?", "i",
        id);
    if (!rt_db_next(db, rows))
        return refuse(change, name, UNKNOWN_DOCUMENT);
    g_autofree char *path = g_strdup(rt_db_text(rows, 0));
    int64_t run = rt_db_int(rows, 1), held = rt_db_int(rows, 4) ? rt_db_int(rows, 2) : 0;
    if (rt_db_int(rows, 3))
        return refuse(change, name, "has keys that were forgotten, which may have gone out anew");
    sqlite3_reset(rows);
    if (has_stray_command(change, db, id))
        return refuse(change, name, STILL_BEING_SENT);
    if (rt_db_number(db, "SELECT 1 FROM document WHERE id = ?", "i", id))
        return refuse(change, name, "is in output/ already, perhaps under another name");
    if (document_find(db, path, &(Entry){0}) == 0 ||
        !document_make_folders(change->store, db, path, 0))
        return refuse(change, name, "cannot have its name in output/; remove what has it");
    int64_t source = held ? held : archive_find(db, run, path);
    if (!source)
        return refuse(change, name,
                      "is neither held nor archived; recall it, and send its rows again");
    int64_t copy = document_copy(change->store, db, source, path, 0);
    give_record(change->store, db, copy, path, run);
    if (held)
        outgoing_remove(change->store, db, held, "resent", getuid(), NULL);
    else
        event_put(db, getuid(), "resent", path, "from the archive");
    rt_db_run(db,
              "UPDATE outgoing SET id = ?1, document = ?1, state = 'waiting', words = NULL"
              " WHERE id = ?2",
              "ii", copy, id);
    return true;
}

bool outbox_resend(Store *store, const char *document, GError **error)
{
    return change_in_turn(store, resend, document, error);
}

static bool resume(Change *change, RtDb *db)
{
    int64_t sequence = *(const int64_t *)change->subject, paused = setting_get(db, "paused");
    if (paused == NOT_PAUSED)
        return refuse(change, NULL, "this is no backup that waits to be resumed");
    if (paused == PAUSED_FOR_REMEMBER)
        return refuse(change, NULL,
                      "a backup cannot know what was sent after it; tell it first, with rowtree "
                      "outbox remember and those files, or --none");
    if (!sequence && setting_get(db, LACKS_SEQUENCE))
        return refuse(change, NULL,
                      "the documents that were sent after the backup have used up numbers; give "
                      "the next one with --sequence");
    setting_put(db, LACKS_SEQUENCE, false);
    if (sequence && sequence < setting_get(db, "sequence"))
        return refuse(change, NULL, "that number has been used; give a higher --sequence");
    if (sequence)
        setting_put(db, "sequence", sequence);
    setting_put(db, "paused", NOT_PAUSED);
    /* What went out after the backup may have had the ids that would come next. */
    setting_put(db, "forgets", g_get_real_time());
    event_put(db, getuid(), "resume", NULL, NULL);
    return true;
}

bool outbox_resume(Store *store, int64_t sequence, GError **error)
{
    return change_in_turn(store, resume, &sequence, error);
}
