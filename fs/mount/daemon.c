#include "mount/daemon.h"

#include <unistd.h>

bool daemon_is_owned_by(const Daemon *daemon, uid_t user)
{
    return user == 0 || user == getuid() || user == daemon->options->uid;
}

struct stat daemon_attributes(const Daemon *daemon, fuse_ino_t ino, mode_t mode, int64_t time)
{
    struct timespec when = {time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * 1000};
    return (struct stat){
        .st_ino = ino,
        .st_mode = mode & ~daemon->options->umask,
        .st_nlink = 1, /* for a folder too: that is how to say that subfolders are not counted */
        .st_uid = daemon->options->uid,
        .st_gid = daemon->options->gid,
        .st_blksize = PREFERRED_IO_SIZE,
        .st_atim = when,
        .st_mtim = when,
        .st_ctim = when,
    };
}
