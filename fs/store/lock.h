/* The bytes of a store's file `lock`. A lock belongs to an open file, so it holds against other
 * threads that have opened the file themselves, and it ends with its process. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    LOCK_SERVING, /* a daemon's, until it is unmounted */
    LOCK_OWNING,  /* a daemon's, until it exits */
    LOCK_TURN,    /* from the first look at the sent keys to the commit; taken before the next */
    LOCK_WRITING, /* for a transaction of the catalogue */
    LOCK_COPYING, /* a backup's, while it needs the bodies; taken before the previous */
} Lock;

/* These two set errno when they fail. */
int lock_open(int store_folder);
bool lock_wait(int fd, Lock lock);
void lock_release(int fd, Lock lock);
bool lock_is_held_by_another(int fd, Lock lock);
/* Takes the first two. Fails if another daemon serves, and waits for one that is winding down. */
bool lock_as_owner(int fd, const char *store_path, GError **error);
