#include "store/schema.h"

#include "base/error.h"
#include "store/damage.h"

#include <inttypes.h>

static const char FORMAT_1[] =
    "BEGIN;"
    "CREATE TABLE counter(last_id INTEGER NOT NULL);"
    "INSERT INTO counter VALUES(0);"
    "CREATE TABLE history(file INTEGER PRIMARY KEY, name TEXT NOT NULL, holds_name, change,"
    "  marked, state TEXT, message TEXT, finished, edition, length, digest BLOB, head BLOB,"
    "  frozen, seams BLOB, job TEXT, batch, tallies BLOB);"
    "CREATE INDEX history_by_batch ON history(batch);"
    "CREATE TABLE batch(id INTEGER PRIMARY KEY, input TEXT NOT NULL, columns BLOB NOT NULL);"
    "CREATE INDEX batch_by_input ON batch(input);"
    "CREATE TABLE record(batch, position, documents, present, cells BLOB,"
    "  PRIMARY KEY(batch, position)) WITHOUT ROWID;"
    "CREATE TABLE document(id INTEGER PRIMARY KEY, folder TEXT NOT NULL, name TEXT NOT NULL,"
    "  is_folder, made, size, batch, position, body, tail BLOB);"
    "CREATE UNIQUE INDEX document_by_name ON document(folder, name);"
    "CREATE INDEX document_by_body ON document(body) WHERE body > 0;"
    "CREATE TABLE taken(path TEXT, input TEXT, PRIMARY KEY(path, input)) WITHOUT ROWID;"
    "CREATE INDEX taken_by_input ON taken(input);"
    "CREATE TABLE sent(input TEXT, digests BLOB, PRIMARY KEY(input, digests)) WITHOUT ROWID;"
    "CREATE TABLE reject(input TEXT NOT NULL, batch, file TEXT, cells BLOB);"
    "CREATE INDEX reject_by_input ON reject(input, batch);"
    "CREATE TABLE notice(id INTEGER PRIMARY KEY, input TEXT, state TEXT, batch);"
    "PRAGMA user_version = 1; COMMIT";

static const char FORMAT_2[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS renamed(id INTEGER PRIMARY KEY, hash_low, hash_high);"
    "ALTER TABLE document ADD COLUMN mode;"
    "ALTER TABLE reject ADD COLUMN cell_start;"
    "ALTER TABLE reject ADD COLUMN cell_size;"
    "CREATE TABLE setting(name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE run(id INTEGER PRIMARY KEY, input TEXT, state TEXT, rows, rejected, repeated,"
    "  documents, finished, user TEXT, message TEXT, edition, columns TEXT);"
    "CREATE INDEX run_by_input ON run(input);"
    "CREATE TABLE outgoing(id INTEGER PRIMARY KEY, document INTEGER, run INTEGER, position INTEGER,"
    "  path TEXT, sequence, state TEXT, attempts, words TEXT, is_forgotten);"
    "CREATE INDEX outgoing_by_record ON outgoing(run, position);"
    "CREATE INDEX outgoing_by_path ON outgoing(path);"
    "CREATE INDEX outgoing_by_document ON outgoing(document) WHERE document > 0;"
    "CREATE TABLE unit(key TEXT PRIMARY KEY, run INTEGER, position INTEGER, file TEXT, line,"
    "  digests BLOB) WITHOUT ROWID;"
    "CREATE TABLE repeat(key TEXT, run INTEGER, file TEXT, line, PRIMARY KEY(key, run))"
    "  WITHOUT ROWID;"
    "CREATE TABLE event(time, user TEXT, kind TEXT, subject TEXT, words TEXT);"
    "CREATE INDEX event_by_subject ON event(subject);"
    "INSERT INTO document(id, folder, name, is_folder) SELECT last_id + 1, '..', 'held', true"
    "  FROM counter;"
    "INSERT INTO document(id, folder, name, is_folder, mode) SELECT last_id + 2, '..', 'archive',"
    "  true, 493 FROM counter;" /* 0755 */
    /* Each commit has used up an id, also of runs whose every trace is gone. */
    "INSERT INTO setting SELECT 'has_published', 1 FROM counter WHERE last_id > 0;"
    "UPDATE counter SET last_id = last_id + 2;"
    "PRAGMA user_version = 2; COMMIT";

bool schema_prepare(RtDb *db, const char *store_path, bool is_old, GError **error)
{
    int64_t version = rt_db_number(db, "PRAGMA user_version", "");
    if (version > FORMAT_VERSION)
        return rt_fail_at(error, RT_ERROR_DATA, store_path, 0,
                          "the store has format version %" PRId64 ", which is newer than this "
                          "rowtree's (%d); install a newer rowtree",
                          version, FORMAT_VERSION);
    if (version == 0 && is_old)
        return rt_db_check(db, error) &&
               damage_report(error, store_path, CATALOGUE_NAME, "has lost its tables", NULL);
    if (version == 0) {
        rt_db_script(db, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL");
        rt_db_script(db, FORMAT_1);
    }
    return rt_db_check(db, error);
}

bool schema_is_current(RtDb *db)
{
    return rt_db_number(db, "PRAGMA user_version", "") == FORMAT_VERSION;
}

bool schema_migrate(RtDb *db, GError **error)
{
    if (!schema_is_current(db))
        rt_db_script(db, FORMAT_2);
    return rt_db_check(db, error);
}
