/* The published documents and their folders: finding, reading and taking them.
 * Functions return 0 or an errno. Those that change something are durable when they return. */
#pragma once

#include "base/spool.h"
#include "store/documents.h"

enum { OUTPUT_TOP = 0 };

typedef struct {
    Entry entry;
    const char *name;
} Listed;

typedef struct {
    GArray *entries; /* of Listed */
    GStringChunk *names;
} Listing;

/* `path`, unless NULL, receives the entry's path below the output. */
int output_describe(Store *store, int64_t id, Entry *entry, char **path);
int output_find(Store *store, const char *path, Entry *entry);

/* A document's bytes, which stay as they are whatever becomes of it. Free `content`. */
typedef struct {
    RtSpool *content;
    int64_t body;
    bool has_hash; /* not so if it was renamed before the store kept the hashes of such */
    XXH128_hash_t hash;
} Document;

int output_open(Store *store, int64_t id, Document *document);
/* Reads all of it, and fails if it is not what was published. `path` is for the message. */
bool output_verify(Store *store, const Document *document, const char *path, GError **error);

/* Verifies a document, and writes it to a file. Damage is G_FILE_ERROR_IO, as is a faulty disk. */
bool output_export(Store *store, int64_t id, const char *path, const char *file, GError **error);

bool output_has_entries(Store *store, const char *folder);
int output_list(Store *store, const char *folder, Listing **listing);

Listing *listing_new(void);
void listing_add(Listing *listing, const Entry *entry, const char *name);
void listing_free(Listing *listing);

typedef struct {
    const char *path;
    const char *new_path; /* NULL to delete */
    bool may_replace;
    int64_t only_id; /* unless 0, any other version is refused with EBUSY */
    uid_t user;
} Take;

int output_take(Store *store, const Take *take, GError **error);
int output_make_folder(Store *store, const char *path, GError **error);
int output_remove_folder(Store *store, const char *path, GError **error);
