#include "mount/output_ops.h"

#include "ingest/schedule.h"
#include "mount/cache.h"
#include "mount/folder.h"
#include "mount/handle.h"
#include "mount/open_documents.h"

#include <errno.h>
#include <limits.h>

static int64_t id_of(fuse_ino_t ino)
{
    return (int64_t)(ino - INO_OUTPUT) / 2;
}

static struct stat attributes_of(const Daemon *daemon, const Entry *entry)
{
    if (entry->is_folder)
        return daemon_attributes(daemon, ino_of_document(entry->id),
                                 S_IFDIR | (entry->mode ? entry->mode : 0777),
                                 daemon->ingest->last_change);
    struct stat attributes =
        daemon_attributes(daemon, ino_of_document(entry->id),
                          S_IFREG | (entry->mode ? entry->mode : 0666), entry->made);
    attributes.st_size = (off_t)entry->size;
    attributes.st_blocks = (blkcnt_t)(entry->size + 511) / 512;
    return attributes;
}

/* ESTALE makes the kernel look the path up afresh. */
static int describe(Request *request, fuse_ino_t ino, Entry *entry, char **path)
{
    if (schedule_holds_up(request->daemon->ingest, request->arrived))
        return WAIT;
    int failure = output_describe(request->daemon->ingest->store, id_of(ino), entry, path);
    return failure == ENOENT ? ESTALE : failure;
}

static int path_in(Request *request, fuse_ino_t parent, const char *name, char **path)
{
    if (strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    Entry entry;
    g_autofree char *folder = NULL;
    int failure = describe(request, parent, &entry, &folder);
    if (!failure)
        *path = path_join(folder, name);
    return failure;
}

static int look_up(Request *request)
{
    Daemon *daemon = request->daemon;
    g_autofree char *path = NULL;
    Entry entry;
    int failure = path_in(request, request->ino, request->name, &path);
    if (failure || (failure = output_find(daemon->ingest->store, path, &entry)))
        return failure;
    struct stat attributes = attributes_of(daemon, &entry);
    if (entry.is_folder)
        return answer_entry(request, &attributes, LOAN_SECONDS,
                            cache_lend_attributes(daemon, attributes.st_ino));

    failure = open_documents_pin(daemon, &entry, path);
    if (failure == ENOENT) /* a commit has come between */
        return look_up(request);
    cache_forget_name(daemon, attributes.st_ino);
    return failure ? failure : answer_entry(request, &attributes, 0, FOR_EVER);
}

static int get_attributes(Request *request)
{
    const OpenDocument *document =
        open_documents_find(request->daemon->documents, id_of(request->ino));
    Entry entry = document ? document->entry : (Entry){0};
    int failure = document ? 0 : describe(request, request->ino, &entry, NULL);
    if (failure)
        return failure;
    struct stat attributes = attributes_of(request->daemon, &entry);
    return answer_attributes(request, &attributes,
                             cache_lend_attributes(request->daemon, request->ino));
}

/* Reading */

typedef struct {
    OpenDocument *document;
    char *path; /* while it is being verified */
} Reader;

static void close_reader(Daemon *daemon, void *handle)
{
    open_documents_close(daemon->documents, ((Reader *)handle)->document);
    g_free(handle);
}

static void verify(Request *request)
{
    const Reader *reader = request->data;
    g_autoptr(GError) error = NULL;
    if (!output_verify(request->daemon->ingest->store, &reader->document->opened, reader->path,
                       &error))
        request->result = log_error(error);
}

static int answer_reader(Request *request)
{
    Reader *reader = request->data;
    g_clear_pointer(&reader->path, g_free);
    if (request->result) {
        close_reader(request->daemon, reader);
        return request->result;
    }
    request->file.keep_cache = true;
    return answer_open(request, reader, close_reader, NULL);
}

static int open_document(Request *request)
{
    Daemon *daemon = request->daemon;
    if ((request->file.flags & O_ACCMODE) != O_RDONLY || request->file.flags & O_TRUNC)
        return EACCES;
    if (!open_documents_find(daemon->documents, id_of(request->ino))) {
        /* fstat() and stat() reach the daemon alike, and only the first may see an old version.
         * So an open document's name must not be on loan, and a fresh look-up ends the loan. */
        if (cache_forget_name(daemon, request->ino))
            return ESTALE;
        Entry entry;
        g_autofree char *path = NULL;
        int failure = describe(request, request->ino, &entry, &path);
        if (failure || (failure = open_documents_pin(daemon, &entry, path)))
            return failure == ENOENT ? ESTALE : failure;
    }
    OpenDocument *document = open_documents_find(daemon->documents, id_of(request->ino));
    open_documents_open(daemon->documents, document, request_thread(request));
    request->data = g_memdup2(&(Reader){document, g_strdup(document->path)}, sizeof(Reader));
    if (document->opened.body)
        return request_hand_over(request, daemon->ingest->helpers, verify, answer_reader);
    verify(request);
    return answer_reader(request);
}

static int read_document(Request *request)
{
    const Reader *reader = request_handle(request);
    return answer_content(request, reader->document->opened.content);
}

static void describe_listed(Request *request, const Entry *entry, struct fuse_entry_param *out)
{
    Daemon *daemon = request->daemon;
    const Folder *folder = request_handle(request);
    out->attr = attributes_of(daemon, entry);
    /* From an outdated snapshot, documents that are gone would come back. */
    if (!(request->flags & WITH_ATTRIBUTES) ||
        folder->change_count != daemon->ingest->change_count ||
        open_documents_find(daemon->documents, entry->id))
        return;
    out->entry_timeout = out->attr_timeout = cache_lend_name(daemon, out->attr.st_ino);
    if (out->entry_timeout > 0)
        out->ino = out->attr.st_ino;
}

static void list(Request *request)
{
    g_autofree char *path = request->data;
    Listing *listing;
    request->result = output_list(request->daemon->ingest->store, path, &listing);
    request->data = listing;
}

static int answer_new_listing(Request *request)
{
    folder_set_listing(request, request->data);
    return request->result ? request->result : answer_listing(request, describe_listed);
}

static int read_folder(Request *request)
{
    if (!folder_needs_listing(request))
        return answer_listing(request, describe_listed);
    Entry entry;
    char *path = NULL;
    int failure = describe(request, request->ino, &entry, &path);
    if (failure)
        return failure == ESTALE ? ENOENT : failure;
    ((Folder *)request_handle(request))->change_count = request->daemon->ingest->change_count;
    request->data = path;
    return request_hand_over(request, request->daemon->ingest->helpers, list, answer_new_listing);
}

/* Changing */

typedef struct {
    int (*apply)(Store *store, const Take *take, GError **error);
    char *path, *new_path;
    Take take;
} Change;

static void change_free(Change *change)
{
    g_free(change->path);
    g_free(change->new_path);
    g_free(change);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

static void apply_change(Request *request)
{
    Change *change = request->data;
    g_autoptr(GError) error = NULL;
    request->result = change->apply(request->daemon->ingest->store, &change->take, &error);
    if (error)
        log_error(error);
}

static int answer_change(Request *request)
{
    g_autoptr(Change) change = request->data;
    if (request->result)
        return request->result;
    ingest_note_change(request->daemon->ingest);
    open_documents_forget_read(request->daemon->documents, change->path, request_thread(request));
    if (change->new_path)
        open_documents_forget_read(request->daemon->documents, change->new_path,
                                   request_thread(request));
    return S_ISDIR(request->attributes.st_mode) ? look_up(request) : 0;
}

/* In held/ and archive/ one can only delete. With --deliver, only that takes from output/. */
static bool is_allowed(const Request *request, const Change *change, bool takes)
{
    if (is_beside_output(change->path) || (change->new_path && is_beside_output(change->new_path)))
        return !change->new_path && !S_ISDIR(request->attributes.st_mode);
    return !takes || !request->daemon->options->deliver;
}

static int hand_to_writer(Request *request, int (*apply)(Store *, const Take *, GError **))
{
    OpenDocuments *documents = request->daemon->documents;
    Change *change = g_new0(Change, 1);
    int failure = path_in(request, request->ino, request->name, &change->path);
    if (!failure && request->new_name)
        failure = path_in(request, request->new_parent, request->new_name, &change->new_path);
    if (!failure && !is_allowed(request, change, apply == output_take))
        failure = EPERM;
    if (failure) {
        change_free(change);
        return failure;
    }
    change->apply = apply;
    change->take = (Take){
        .path = change->path,
        .new_path = change->new_path,
        .user = fuse_req_ctx(request->req)->uid,
        .may_replace = !(request->flags & RENAME_NOREPLACE),
        .only_id = request->new_name ? 0
                                     : open_documents_version_read(documents, change->path,
                                                                   request_thread(request)),
    };
    open_documents_unpin(documents, change->path);
    request->data = change;
    return request_hand_over(request, request->daemon->ingest->catalogue_writer, apply_change,
                             answer_change);
}

static int take_document(Request *request)
{
    return hand_to_writer(request, output_take);
}

static int apply_mkdir(Store *store, const Take *take, GError **error)
{
    return output_make_folder(store, take->path, error);
}

static int make_folder(Request *request)
{
    return hand_to_writer(request, apply_mkdir);
}

static int apply_rmdir(Store *store, const Take *take, GError **error)
{
    return output_remove_folder(store, take->path, error);
}

static int remove_folder(Request *request)
{
    return hand_to_writer(request, apply_rmdir);
}

const Ops output_ops = {
    .lookup = look_up,
    .getattr = get_attributes,
    .mkdir = make_folder,
    .unlink = take_document,
    .rmdir = remove_folder,
    .rename = take_document,
    .open = open_document,
    .read = read_document,
    .release = handle_release,
    .readdir = read_folder,
};
