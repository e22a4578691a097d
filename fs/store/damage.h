/* Checks that a store's files hold what was written to them, and the words for one that does not.
 * Damage is only ever reported: nothing here repairs or deletes. */
#pragma once

#include "base/db.h"
#include "base/spool.h"
#include "store/digest.h"

#define DAMAGE_WORDS "the store is damaged"

/* Sets an error that names a file of the store, what is wrong with it and what to do. Returns
 * false. With no `advice`, the advice is to restore the store. */
bool damage_report(GError **error, const char *store_path, const char *file, const char *fault,
                   const char *advice);

/* Call it before SQLite opens the database, which would take an empty file for a new one. */
bool damage_check_present(const char *store_path, const char *database, GError **error);
/* Checks a database's structure, but for the tables of keys, which may be vast. */
bool damage_check_tables(RtDb *db, const char *store_path, const char *database, GError **error);
/* Checks that its count of commits has reached its watermark. */
bool damage_check_commits(RtDb *db, const char *store_path, const char *database, uint64_t commits,
                          uint64_t watermark, GError **error);

/* Reads all of the content to find whether it has this hash; one that ends too soon has not.
 * Returns false, with errno set, if it cannot be read. */
bool damage_compare(RtSpool *content, XXH128_hash_t hash, bool *is_same);
