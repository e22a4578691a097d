/* Rows of the catalogue's table `document`, within a transaction. Paths are as seen from output/,
 * so those of held and archived documents start with "..". */
#pragma once

#include "store/digest.h"
#include "store/store.h"

#include <sys/types.h>

#define BESIDE_OUTPUT ".."
#define HELD_FOLDER BESIDE_OUTPUT "/held"
#define ARCHIVE_FOLDER BESIDE_OUTPUT "/archive"

typedef struct {
    int64_t id; /* never reused, and a new version has a new one */
    bool is_folder;
    int64_t made; /* microseconds since 1970 */
    uint64_t size;
    mode_t mode; /* 0: the usual */
} Entry;

#define ENTRY_COLUMNS "id, is_folder, made, size, mode"
enum { AFTER_ENTRY = 5 };

static inline bool is_beside_output(const char *path)
{
    return g_str_has_prefix(path, BESIDE_OUTPUT "/");
}

/* From a row that starts with ENTRY_COLUMNS. */
Entry document_entry(RtDbRows *rows);
/* Returns 0 or ENOENT. */
int document_find(RtDb *db, const char *path, Entry *entry);
bool document_find_hash(RtDb *db, int64_t id, XXH128_hash_t *hash);
/* For a document that has no record. */
void document_keep_hash(RtDb *db, int64_t id, XXH128_hash_t hash);

void document_detach(RtDb *db, int64_t id, const char *path);
void document_delete(Store *store, RtDb *db, int64_t id, const char *path);
/* Returns the id of the copy, which shares the body and has no record. Its folder exists. */
int64_t document_copy(Store *store, RtDb *db, int64_t id, const char *path, mode_t mode);

/* Makes those above `path`. Returns false if a document is in the way. */
bool document_make_folders(Store *store, RtDb *db, const char *path, mode_t mode);
/* Removes the folder if it is empty, and so on upwards. */
void document_prune_folders(RtDb *db, const char *folder);
