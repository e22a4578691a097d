#include "mount/open_documents.h"

#include "store/process.h"

#include <xxhash.h>

enum {
    MOST_PINS = 128,
    PIN_US = 2 * G_USEC_PER_SEC,
    READS_PER_TABLE = 100000,
    IDENTITY_US = G_USEC_PER_SEC / 10,
};

struct OpenDocuments {
    GHashTable *by_id;
    GQueue pins; /* the oldest first */
    /* Ids by a hash of process and path. When the first table is full, the second is forgotten. */
    GHashTable *reads[2];
    /* The last caller, who is likely to be the next. */
    pid_t thread;
    uint64_t identity;
    int64_t identified;
};

static void open_document_free(void *data)
{
    OpenDocument *document = data;
    rt_spool_free(document->opened.content);
    g_free(document->path);
    g_free(document);
}

OpenDocuments *open_documents_new(void)
{
    OpenDocuments *documents = g_new0(OpenDocuments, 1);
    documents->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, open_document_free);
    documents->reads[0] = g_hash_table_new(NULL, NULL);
    documents->reads[1] = g_hash_table_new(NULL, NULL);
    return documents;
}

void open_documents_free(OpenDocuments *documents)
{
    g_hash_table_unref(documents->reads[0]);
    g_hash_table_unref(documents->reads[1]);
    g_hash_table_unref(documents->by_id);
    g_free(documents);
}

OpenDocument *open_documents_find(OpenDocuments *documents, int64_t id)
{
    return g_hash_table_lookup(documents->by_id, &id);
}

static void drop_if_unused(OpenDocuments *documents, OpenDocument *document)
{
    if (!document->readers && !document->pinned_until)
        g_hash_table_remove(documents->by_id, &document->entry.id);
}

static void unpin(OpenDocuments *documents, OpenDocument *document)
{
    g_queue_unlink(&documents->pins, &document->pin);
    document->pinned_until = 0;
    drop_if_unused(documents, document);
}

int open_documents_pin(Daemon *daemon, const Entry *entry, const char *path)
{
    OpenDocuments *documents = daemon->documents;
    OpenDocument *document = open_documents_find(documents, entry->id);
    if (!document) {
        Document opened;
        int failure = output_open(daemon->ingest->store, entry->id, &opened);
        if (failure)
            return failure;
        document = g_new(OpenDocument, 1);
        *document = (OpenDocument){.entry = *entry, .opened = opened, .pin.data = document};
        g_hash_table_insert(documents->by_id, &document->entry.id, document);
    }
    g_free(document->path);
    document->path = g_strdup(path);
    if (document->pinned_until)
        g_queue_unlink(&documents->pins, &document->pin);
    document->pinned_until = g_get_monotonic_time() + PIN_US;
    g_queue_push_tail_link(&documents->pins, &document->pin);
    if (documents->pins.length > MOST_PINS)
        unpin(documents, g_queue_peek_head(&documents->pins));
    return 0;
}

void open_documents_unpin(OpenDocuments *documents, const char *path)
{
    for (GList *pin = documents->pins.head; pin;) {
        OpenDocument *document = pin->data;
        pin = pin->next;
        if (strcmp(document->path, path) == 0)
            unpin(documents, document);
    }
}

bool open_documents_expire(OpenDocuments *documents)
{
    int64_t now = g_get_monotonic_time();
    for (OpenDocument *document;
         (document = g_queue_peek_head(&documents->pins)) && document->pinned_until < now;)
        unpin(documents, document);
    return documents->pins.length;
}

static void *read_key(OpenDocuments *documents, const char *path, pid_t thread)
{
    int64_t now = g_get_monotonic_time();
    if (thread != documents->thread || now - documents->identified > IDENTITY_US) {
        documents->thread = thread;
        documents->identity = process_identity(thread);
        documents->identified = now;
    }
    return GSIZE_TO_POINTER(XXH3_64bits_withSeed(path, strlen(path), documents->identity));
}

void open_documents_open(OpenDocuments *documents, OpenDocument *document, pid_t thread)
{
    document->readers++;
    if (g_hash_table_size(documents->reads[0]) == READS_PER_TABLE) {
        g_hash_table_unref(documents->reads[1]);
        documents->reads[1] = documents->reads[0];
        documents->reads[0] = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_insert(documents->reads[0], read_key(documents, document->path, thread),
                        GSIZE_TO_POINTER(document->entry.id));
}

void open_documents_close(OpenDocuments *documents, OpenDocument *document)
{
    document->readers--;
    drop_if_unused(documents, document);
}

int64_t open_documents_version_read(OpenDocuments *documents, const char *path, pid_t thread)
{
    void *key = read_key(documents, path, thread);
    void *id = g_hash_table_lookup(documents->reads[0], key);
    return (int64_t)GPOINTER_TO_SIZE(id ? id : g_hash_table_lookup(documents->reads[1], key));
}

void open_documents_forget_read(OpenDocuments *documents, const char *path, pid_t thread)
{
    void *key = read_key(documents, path, thread);
    g_hash_table_remove(documents->reads[0], key);
    g_hash_table_remove(documents->reads[1], key);
}
