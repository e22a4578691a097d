#include "mount/operations.h"

#include "ingest/ingest.h"
#include "mount/folder.h"
#include "mount/handle.h"
#include "mount/input_ops.h"
#include "mount/mountinfo.h"
#include "mount/output_ops.h"
#include "mount/top_ops.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const Ops *ops_of(fuse_ino_t ino)
{
    if (ino < INO_OUTPUT)
        return &top_ops;
    return ino % 2 == INO_INPUT % 2 ? &input_ops : &output_ops;
}

static void serve(fuse_req_t req, Handler handler, Request *request, int if_abandoned)
{
    request->req = req;
    request->daemon = fuse_req_userdata(req);
    request->arrived = request->daemon->ingest->clock;
    request->handler = handler;
    request->if_abandoned = if_abandoned;
    if (!handler)
        fuse_reply_err(req, EACCES);
    else if (request->new_parent && ops_of(request->new_parent) != ops_of(request->ino))
        fuse_reply_err(req, EXDEV);
    else
        request_serve(request);
}

#define SERVE(operation, ...)                                                                      \
    serve(req, ops_of(ino)->operation, &(Request){.ino = ino, __VA_ARGS__}, EINTR)

static void on_init(G_GNUC_UNUSED void *daemon, struct fuse_conn_info *connection)
{
    /* With fewer, a RELEASE could be held back behind the requests that follow it. */
    connection->max_background = UINT16_MAX;
    connection->congestion_threshold = UINT16_MAX;
    connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
    connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_HANDLE_KILLPRIV | FUSE_CAP_ASYNC_DIO);
}

static void on_lookup(fuse_req_t req, fuse_ino_t ino, const char *name)
{
    SERVE(lookup, .name = name);
}

static void on_getattr(fuse_req_t req, fuse_ino_t ino, G_GNUC_UNUSED struct fuse_file_info *file)
{
    SERVE(getattr, .flags = 0);
}

static void on_setattr(fuse_req_t req, fuse_ino_t ino, struct stat *attributes, int to_set,
                       struct fuse_file_info *file)
{
    SERVE(setattr, .attributes = *attributes, .flags = to_set, .file.fh = file ? file->fh : 0);
}

static void on_create(fuse_req_t req, fuse_ino_t ino, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    SERVE(create, .name = name, .attributes.st_mode = mode, .file = *file);
}

static void on_mknod(fuse_req_t req, fuse_ino_t ino, const char *name, mode_t mode,
                     G_GNUC_UNUSED dev_t device)
{
    SERVE(mknod, .name = name, .attributes.st_mode = mode);
}

static void on_mkdir(fuse_req_t req, fuse_ino_t ino, const char *name, mode_t mode)
{
    SERVE(mkdir, .name = name, .attributes.st_mode = S_IFDIR | mode);
}

static void on_unlink(fuse_req_t req, fuse_ino_t ino, const char *name)
{
    SERVE(unlink, .name = name);
}

static void on_rmdir(fuse_req_t req, fuse_ino_t ino, const char *name)
{
    SERVE(rmdir, .name = name);
}

static void on_rename(fuse_req_t req, fuse_ino_t ino, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned flags)
{
    if (flags & ~RENAME_NOREPLACE)
        fuse_reply_err(req, EINVAL);
    else
        SERVE(rename, .name = name, .new_parent = new_parent, .new_name = new_name, .flags = flags);
}

static void on_link(fuse_req_t req, fuse_ino_t ino, fuse_ino_t new_parent, const char *new_name)
{
    SERVE(link, .new_parent = new_parent, .new_name = new_name);
}

static void on_symlink(fuse_req_t req, G_GNUC_UNUSED const char *target, fuse_ino_t ino,
                       const char *name)
{
    SERVE(symlink, .name = name);
}

static void on_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    SERVE(open, .file = *file);
}

static void on_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    SERVE(read, .size = size, .offset = offset, .file = *file);
}

static void on_write(fuse_req_t req, fuse_ino_t ino, const char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    SERVE(write, .bytes = bytes, .size = size, .offset = offset, .file = *file);
}

/* Only inputs have anything to flush or sync. */
static void serve_or_succeed(fuse_req_t req, Handler handler, fuse_ino_t ino,
                             const struct fuse_file_info *file)
{
    if (handler)
        serve(req, handler, &(Request){.ino = ino, .file = *file}, 0);
    else
        fuse_reply_err(req, 0);
}

static void on_flush(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    serve_or_succeed(req, ops_of(ino)->flush, ino, file);
}

static void on_fsync(fuse_req_t req, fuse_ino_t ino, G_GNUC_UNUSED int data_only,
                     struct fuse_file_info *file)
{
    serve_or_succeed(req, ops_of(ino)->fsync, ino, file);
}

static void on_fsyncdir(fuse_req_t req, fuse_ino_t ino, G_GNUC_UNUSED int data_only,
                        struct fuse_file_info *file)
{
    serve_or_succeed(req, ops_of(ino)->fsyncdir, ino, file);
}

static void on_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    SERVE(release, .file = *file);
}

static void on_opendir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    serve(req, folder_open, &(Request){.ino = ino, .file = *file}, EINTR);
}

static void on_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    SERVE(readdir, .size = size, .offset = offset, .file = *file);
}

static void on_readdirplus(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset,
                           struct fuse_file_info *file)
{
    SERVE(readdir, .size = size, .offset = offset, .file = *file, .flags = WITH_ATTRIBUTES);
}

static void on_releasedir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    serve(req, handle_release, &(Request){.ino = ino, .file = *file}, 0);
}

static void on_statfs(fuse_req_t req, G_GNUC_UNUSED fuse_ino_t ino)
{
    Daemon *daemon = fuse_req_userdata(req);
    struct statvfs disk;
    if (fstatvfs(store_inputs(daemon->ingest->store), &disk) < 0)
        fuse_reply_err(req, errno);
    else
        fuse_reply_statfs(req, &disk);
}

static void on_ioctl(fuse_req_t req, fuse_ino_t ino, unsigned command, G_GNUC_UNUSED void *argument,
                     G_GNUC_UNUSED struct fuse_file_info *file, G_GNUC_UNUSED unsigned flags,
                     G_GNUC_UNUSED const void *in, G_GNUC_UNUSED size_t in_size,
                     G_GNUC_UNUSED size_t out_size)
{
    Daemon *daemon = fuse_req_userdata(req);
    uid_t user = fuse_req_ctx(req)->uid;
    MountAnswer answer = {""};
    g_autoptr(GError) error = NULL;
    switch (ino == FUSE_ROOT_ID ? command : 0) {
    case MOUNT_IOCTL_PID:
        fuse_reply_ioctl(req, getpid(), NULL, 0);
        return;
    case MOUNT_IOCTL_PATIENCE:
        fuse_reply_ioctl(req, (int)MIN(daemon->options->deliver_timeout / G_USEC_PER_SEC, 1000000),
                         NULL, 0);
        return;
    case MOUNT_IOCTL_STORE:
        g_strlcpy(answer.text, daemon->options->store_path, sizeof answer.text);
        break;
    case MOUNT_IOCTL_RELOAD:
        if (!daemon_is_owned_by(daemon, user)) {
            fuse_reply_err(req, EPERM);
            return;
        }
        if (!ingest_reload(daemon->ingest, user, &error))
            g_strlcpy(answer.text, error->message, sizeof answer.text);
        break;
    default:
        fuse_reply_err(req, ENOTTY);
        return;
    }
    fuse_reply_ioctl(req, 0, &answer, sizeof answer);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .create = on_create,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .link = on_link,
    .symlink = on_symlink,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .fsync = on_fsync,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .fsyncdir = on_fsyncdir,
    .releasedir = on_releasedir,
    .statfs = on_statfs,
    .ioctl = on_ioctl,
};
