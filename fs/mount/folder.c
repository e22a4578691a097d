#include "mount/folder.h"

#include "mount/handle.h"
#include "mount/operations.h"

enum { DOT_COUNT = 2 };

static void close_folder(G_GNUC_UNUSED Daemon *daemon, void *handle)
{
    Folder *folder = handle;
    g_clear_pointer(&folder->listing, listing_free);
    g_free(folder);
}

int folder_open(Call *call)
{
    return answer_open(call, g_new0(Folder, 1), close_folder, NULL);
}

bool folder_needs_listing(const Call *call)
{
    const Folder *folder = call_handle(call);
    return call->offset == 0 || !folder->listing;
}

void folder_set_listing(Call *call, Listing *listing)
{
    Folder *folder = call_handle(call);
    g_clear_pointer(&folder->listing, listing_free);
    folder->listing = listing;
}

static size_t add(Call *call, char *at, size_t room, const char *name,
                  const struct fuse_entry_param *entry, size_t next)
{
    return call->flags & WITH_ATTRIBUTES
               ? fuse_add_direntry_plus(call->req, at, room, name, entry, (off_t)next)
               : fuse_add_direntry(call->req, at, room, name, &entry->attr, (off_t)next);
}

int answer_listing(Call *call, Describer describe)
{
    const GArray *entries = ((Folder *)call_handle(call))->listing->entries;
    char *reply = g_malloc(call->size);
    size_t used = 0;
    for (size_t i = call->offset; i < entries->len + DOT_COUNT; i++) {
        const Listed *listed =
            i < DOT_COUNT ? NULL : &g_array_index(entries, Listed, i - DOT_COUNT);
        const char *name = listed ? listed->name : i ? ".." : ".";
        struct fuse_entry_param entry = {
            .attr.st_ino = listed ? (ino_t)listed->entry.id : call->ino,
            .attr.st_mode = listed && !listed->entry.is_folder ? S_IFREG : S_IFDIR,
        };
        if (used + add(call, NULL, 0, name, &entry, 0) > call->size)
            break;
        if (listed && describe)
            describe(call, &listed->entry, &entry);
        used += add(call, reply + used, call->size - used, name, &entry, i + 1);
    }
    fuse_reply_buf(call->req, reply, used);
    g_free(reply);
    return ANSWERED;
}
