#include "mount/handle.h"

static void close_handle(Daemon *daemon, void *handle)
{
    Closer close = (Closer)g_hash_table_lookup(daemon->handles, handle);
    g_hash_table_remove(daemon->handles, handle);
    close(daemon, handle);
}

int answer_open(Call *call, void *handle, Closer close, const struct stat *created)
{
    g_hash_table_insert(call->daemon->handles, handle, (void *)close);
    call->file.fh = (uintptr_t)handle;
    call->file.noflush = (call->file.flags & O_ACCMODE) == O_RDONLY;
    int failure;
    if (created) {
        struct fuse_entry_param entry = {
            .ino = created->st_ino, .attr = *created, .entry_timeout = FOR_EVER};
        failure = fuse_reply_create(call->req, &entry, &call->file);
    } else {
        failure = fuse_reply_open(call->req, &call->file);
    }
    if (failure)
        close_handle(call->daemon, handle);
    return ANSWERED;
}

int handle_release(Call *call)
{
    close_handle(call->daemon, call_handle(call));
    return 0;
}

void handles_close_all(Daemon *daemon)
{
    g_autoptr(GList) handles = g_hash_table_get_keys(daemon->handles);
    for (GList *handle = handles; handle; handle = handle->next)
        close_handle(daemon, handle->data);
}
