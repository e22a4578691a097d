#include "store/lock.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>

enum { TRIES = 100, PAUSE_US = 10000 };

static bool set_lock(int fd, int command, short type, Lock lock)
{
    struct flock range = {.l_type = type, .l_start = lock, .l_len = 1};
    return fcntl(fd, command, &range) == 0;
}

int lock_open(int store_folder)
{
    return openat(store_folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

bool lock_wait(int fd, Lock lock)
{
    while (!set_lock(fd, F_OFD_SETLKW, F_WRLCK, lock))
        if (errno != EINTR)
            return false;
    return true;
}

void lock_release(int fd, Lock lock)
{
    set_lock(fd, F_OFD_SETLK, F_UNLCK, lock);
}

bool lock_is_held_by_another(int fd, Lock lock)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = lock, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool lock_as_owner(int fd, const char *store_path, GError **error)
{
    /* A daemon that was unmounted or killed just now needs a moment to notice. */
    for (int tries = 0; !set_lock(fd, F_OFD_SETLK, F_WRLCK, LOCK_SERVING); tries++) {
        if (tries == TRIES)
            return rt_fail_at(error, RT_ERROR_DATA, store_path, 0,
                              "the store is in use by another mount; unmount that one, or name "
                              "another --store");
        g_usleep(PAUSE_US);
    }
    return lock_wait(fd, LOCK_OWNING) ||
           rt_fail_errno(error, "cannot lock the store %s", store_path);
}
