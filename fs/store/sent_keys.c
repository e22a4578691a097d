#include "store/sent_keys.h"

#include "base/error.h"
#include "base/items.h"
#include "store/outgoing.h"
#include "store/runs.h"

/* A unit as it waits for the commit. Its key and then its digests follow. */
typedef struct {
    const char *file;
    uint64_t line;
    int64_t record;
} Staged;

enum { REPEATED = -1 };

/* Keys come in their order, so none of their pages is needed twice, and a small cache will do. */
enum { KEY_CACHE_KIB = 128 };

struct SentKeys {
    RtOutbox outbox;
    Store *store;
    const RtJobInfo *job;
    bool only_remembers;
    int turn;
    uint64_t first_sequence;
    GStringChunk *texts;

    RtDb *reader;
    /* Keys are sought in their order, so none lies between the last one sought and this. */
    GString *next_key;
    bool has_next_key, is_past_last_key;
    GString *digests;
    /* The record of the last one found. */
    int64_t run, position;
    RtSentUnit sent;
    const char *input;
    GString *document;

    RtItems staged;
    int64_t repeated; /* how many of them */
    const char *columns;
    const char *file, *kept_file;
    GString *item;
};

bool sent_keys_suit(RtDb *db, const char *store_path, const RtJobInfo *job, GError **error)
{
    g_autofree char *once = setting_get_text(db, "once");
    if (once ? g_strcmp0(once, job->once) == 0 : !job->once || !setting_get(db, "has_published"))
        return true;
    g_autofree char *fault =
        !once ? g_strdup("has published with no once, so it knows none of the keys that went out")
              : g_strdup_printf("knows its rows by the key \"%s\", and the job %s",
                                g_strdelimit(once, "\n", ','),
                                job->once ? "makes another" : "has no once");
    /* It is no fault of the input, so its run is tried again under the next job. */
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_PERM,
                "%s: the store %s; tell it what was sent, with rowtree outbox remember %s FILE…, "
                "or --none",
                store_path, fault, store_path);
    return false;
}

static bool begin(RtOutbox *outbox, GError **error)
{
    SentKeys *keys = (SentKeys *)outbox;
    if (keys->turn < 0 && (keys->turn = store_take_turn(keys->store, error)) < 0)
        return false;
    RtDb *db = store_borrow(keys->store);
    uint64_t next = (uint64_t)setting_get(db, "sequence");
    keys->first_sequence = outbox->sequence = MAX(next, keys->job->sequence_from);
    outbox->forgets = (uint64_t)setting_get(db, "forgets");
    return store_give_back(keys->store, db, error);
}

static void describe_record(SentKeys *keys, int64_t run, int64_t position)
{
    RtDb *db = keys->reader;
    keys->run = run;
    keys->position = position;
    keys->sent = (RtSentUnit){.unit.columns = ""};
    keys->input = "";
    g_autoptr(RtDbRows) rows = rt_db_query(
        db, "SELECT input, coalesce(columns, ''), finished FROM run WHERE id = ?", "i", run);
    if (rt_db_next(db, rows)) {
        keys->input = g_string_chunk_insert_const(keys->texts, rt_db_text(rows, 0));
        keys->sent.unit.columns = g_string_chunk_insert_const(keys->texts, rt_db_text(rows, 1));
        keys->sent.time = rt_db_int(rows, 2);
    }
    g_autoptr(RtDbRows) documents = rt_db_query(
        db, "SELECT path, " IS_HELD " FROM outgoing WHERE run = ? AND position = ? ORDER BY 2 DESC",
        "ii", run, position);
    if (rt_db_next(db, documents)) {
        keys->sent.document = g_string_assign(keys->document, rt_db_text(documents, 0))->str;
        keys->sent.is_held = rt_db_int(documents, 1);
    }
}

static void describe_unit(SentKeys *keys, RtDbRows *rows, RtSentUnit *sent)
{
    if (rt_db_int(rows, 1) != keys->run || rt_db_int(rows, 2) != keys->position)
        describe_record(keys, rt_db_int(rows, 1), rt_db_int(rows, 2));
    const char *file = rt_db_text(rows, 3), *digests = sqlite3_column_blob(rows, 5);
    g_string_append_len(g_string_truncate(keys->digests, 0), digests ? digests : "",
                        sqlite3_column_bytes(rows, 5));
    *sent = keys->sent;
    sent->unit.key = keys->next_key->str;
    sent->unit.file = file ? g_string_chunk_insert_const(keys->texts, file) : keys->input;
    sent->unit.line = (uint64_t)rt_db_int(rows, 4);
    sent->unit.digests = (RtCell){keys->digests->str, keys->digests->len};
    /* With no column to compare, a known key is a repeat whatever its values. */
    if (keys->only_remembers) {
        sent->is_held = false;
        sent->unit.columns = "";
        sent->unit.digests.size = sizeof(uint64_t);
    }
}

static bool find(RtOutbox *outbox, const char *key, RtSentUnit *sent, GError **error)
{
    SentKeys *keys = (SentKeys *)outbox;
    sent->unit.key = NULL;
    if (keys->is_past_last_key || (keys->has_next_key && strcmp(key, keys->next_key->str) < 0))
        return true;
    if (!keys->reader) {
        rt_db_run(keys->reader = store_borrow(keys->store), "BEGIN", "");
        rt_db_set_cache(keys->reader, KEY_CACHE_KIB);
    }
    RtDbRows *rows =
        rt_db_query(keys->reader, "SELECT * FROM unit WHERE key >= ? ORDER BY key", "t", key);
    keys->has_next_key = rt_db_next(keys->reader, rows) && rt_db_text(rows, 0);
    keys->is_past_last_key = !keys->has_next_key;
    if (keys->has_next_key &&
        g_str_equal(g_string_assign(keys->next_key, rt_db_text(rows, 0))->str, key))
        describe_unit(keys, rows, sent);
    sqlite3_reset(rows);
    return rt_db_check(keys->reader, error);
}

static bool stage(SentKeys *keys, const RtUnit *unit, int64_t record, GError **error)
{
    if (!keys->columns)
        keys->columns = g_string_chunk_insert_const(keys->texts, unit->columns);
    if (unit->file != keys->file)
        keys->kept_file = g_string_chunk_insert_const(keys->texts, keys->file = unit->file);
    keys->repeated += record == REPEATED;
    Staged staged = {keys->kept_file, unit->line, record};
    GString *item = rt_text_append(rt_text_clear(keys->item), &staged, sizeof staged);
    rt_text_append(item, unit->key, strlen(unit->key) + 1);
    return rt_items_add(&keys->staged, (RtCell){item->str, item->len},
                        record == REPEATED ? RT_NULL : unit->digests, error);
}

static bool repeat(RtOutbox *outbox, const RtUnit *unit, GError **error)
{
    return stage((SentKeys *)outbox, unit, REPEATED, error);
}

static bool send(RtOutbox *outbox, const RtUnit *unit, uint64_t record, GError **error)
{
    return stage((SentKeys *)outbox, unit, (int64_t)record, error);
}

/* A reader would keep the log from being emptied. */
static void stop_reading(SentKeys *keys)
{
    if (keys->reader) {
        rt_db_set_cache(keys->reader, READER_CACHE_KIB);
        store_give_back(keys->store, g_steal_pointer(&keys->reader), NULL);
    }
    keys->has_next_key = keys->is_past_last_key = false;
    keys->run = 0;
}

static bool insert_staged(SentKeys *keys, RtDb *db, int64_t run, const char *input, GError **error)
{
    RtItemCursor cursor = {&keys->staged, .end = rt_items_end(&keys->staged)};
    RtDbBatch units = rt_db_batch_begin(db, "unit", "tiitix");
    RtDbBatch repeats = rt_db_batch_begin(db, "repeat", "titi");
    bool was_read;
    for (RtCell item; (was_read = rt_item_cursor_next(&cursor, &item, error)) && item.text;) {
        Staged staged;
        memcpy(&staged, item.text, sizeof staged);
        const char *key = item.text + sizeof staged, *digests = key + strlen(key) + 1;
        const char *file = staged.file == input ? NULL : staged.file;
        if (staged.record == REPEATED)
            rt_db_batch_add(&repeats, key, run, file, staged.line);
        else
            rt_db_batch_add(&units, key, run, staged.record, file, staged.line, digests,
                            (size_t)(item.text + item.size - digests));
    }
    rt_db_batch_end(&units);
    rt_db_batch_end(&repeats);
    rt_item_cursor_clear(&cursor);
    return was_read;
}

bool sent_keys_put(SentKeys *keys, RtDb *db, int64_t run, const char *input, GError **error)
{
    stop_reading(keys);
    rt_db_run(db, "UPDATE run SET repeated = ?, columns = ? WHERE id = ?", "iti", keys->repeated,
              keys->columns, run);
    if (!keys->only_remembers)
        setting_put_text(db, "once", keys->job->once);
    if (!keys->only_remembers && keys->job->uses_sequence)
        setting_put(db, "sequence", (int64_t)keys->outbox.sequence);
    /* The keys follow the updates above, whose pages they push out of the cache. To change such a
     * page again would make SQLite rewrite the checksums of all the transaction's log. */
    rt_db_set_cache(db, KEY_CACHE_KIB);
    bool was_read =
        insert_staged(keys, db, run, g_string_chunk_insert_const(keys->texts, input), error);
    rt_db_set_cache(db, WRITER_CACHE_KIB);
    return was_read;
}

uint64_t sent_keys_first_sequence(const SentKeys *keys)
{
    return keys->job->uses_sequence ? keys->first_sequence : 0;
}

void sent_keys_end_turn(SentKeys *keys)
{
    stop_reading(keys);
    rt_items_reset(&keys->staged);
    keys->repeated = 0;
    keys->file = NULL;
    store_end_turn(keys->turn);
    keys->turn = -1;
}

SentKeys *sent_keys_new(Store *store, const RtJobInfo *job, bool only_remembers)
{
    SentKeys *keys = g_new(SentKeys, 1);
    *keys = (SentKeys){
        .outbox = {.begin = begin, .find = find, .repeat = repeat, .send = send},
        .store = store,
        .job = job,
        .only_remembers = only_remembers,
        .turn = -1,
        .texts = g_string_chunk_new(1024),
        .next_key = g_string_new(NULL),
        .digests = g_string_new(NULL),
        .document = g_string_new(NULL),
        .item = g_string_new(NULL),
    };
    rt_items_init(&keys->staged, store_path(store), RT_FOR_NOTHING);
    return keys;
}

void sent_keys_free(SentKeys *keys)
{
    sent_keys_end_turn(keys);
    rt_items_clear(&keys->staged);
    GString *texts[] = {keys->next_key, keys->digests, keys->document, keys->item};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_free(texts[i], TRUE);
    g_string_chunk_free(keys->texts);
    g_free(keys);
}

RtOutbox *sent_keys_outbox(SentKeys *keys)
{
    return &keys->outbox;
}
