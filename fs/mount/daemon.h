/* The state of a mount. One thread reads the kernel's requests in order, and only that thread
 * touches this state. */
#pragma once

#define FUSE_USE_VERSION 35

#include "ingest/context.h"

#include <fuse_lowlevel.h>

/* Documents have even inode numbers and inputs odd ones. None is used twice, so the kernel may
 * remember any of them for as long as it likes. */
enum {
    INO_JOB = FUSE_ROOT_ID + 1,
    INO_PATHS,
    INO_REJECTS,
    INO_HISTORY,
    INO_STATUS,
    /* These wait for no run. */
    INO_STATUS_PAGE,
    INO_STATUS_NOW,
    INO_SUMMARY,
    INO_OUTPUT = 16,
    INO_INPUT = 17,
};

#define FOR_EVER 86400.0

/* Programs such as cp and cat size their requests by st_blksize. */
enum { PREFERRED_IO_SIZE = 1 << 20 };

typedef struct Daemon {
    const MountOptions *options;
    Ingest *ingest;
    struct fuse_session *session;
    int signals;

    GQueue waiting; /* of Request */
    GHashTable *handles;
    struct Cache *cache;
    struct OpenDocuments *documents;
    struct KeptReport *reports;
} Daemon;

static inline fuse_ino_t ino_of_document(int64_t id)
{
    return INO_OUTPUT + 2 * id;
}

/* Whether the user is root, or the mount's owner. */
bool daemon_is_owned_by(const Daemon *daemon, uid_t user);
/* Attributes for one of the mount's own nodes. `mode` has its type, and comes before the umask. */
struct stat daemon_attributes(const Daemon *daemon, fuse_ino_t ino, mode_t mode, int64_t time);
