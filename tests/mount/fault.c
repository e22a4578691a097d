/* Preloaded into the daemon to break its Nth write, sync or rename below $FAULT_FOLDER, or
 * to make its syncs there take as long as a test likes.
 *
 * $FAULT_PLAN names a file that holds a Plan. It is mapped, so a test can change it at any time.
 * $FAULT_BOOT may name a file that stands in for the kernel's boot id. */
#include "disk_log.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { HARMLESS, FAIL_ONCE, FAIL_FROM_THEN_ON, DIE, STALL, FAIL_ONE_SYNC };

typedef struct {
    atomic_int fault;
    atomic_int calls_left; /* counts down; the call that finds 1 here is the Nth */
} Plan;

static Plan *plan;
static const char *folder;

__attribute__((constructor)) static void map_plan(void)
{
    folder = getenv("FAULT_FOLDER");
    const char *path = getenv("FAULT_PLAN");
    int fd = folder && path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (plan == MAP_FAILED)
        abort();
    disk_log_start(folder);
}

static bool is_watched(const char *path)
{
    return plan && strncmp(path, folder, strlen(folder)) == 0;
}

static bool breaks_at(const char *path)
{
    if (!is_watched(path) || plan->fault == HARMLESS || plan->fault >= STALL)
        return false;
    int left = atomic_fetch_sub(&plan->calls_left, 1);
    if (left == 1 && plan->fault == DIE)
        raise(SIGKILL);
    return plan->fault == FAIL_FROM_THEN_ON ? left <= 1 : left == 1;
}

typedef struct {
    char text[PATH_MAX];
} Path;

static Path path_of(int fd)
{
    char link[32];
    Path path = {""};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path.text, sizeof path.text - 1) > 0 ? path : (Path){""};
}

static Path path_at(int fd, const char *name)
{
    Path path = name[0] == '/' ? (Path){""} : path_of(fd);
    size_t size = strlen(path.text);
    snprintf(path.text + size, sizeof path.text - size, "%s%s", size ? "/" : "", name);
    return path;
}

static bool sync_breaks_at(const char *path)
{
    while (is_watched(path) && plan->fault == STALL)
        usleep(1000);
    if (is_watched(path) && plan->fault == FAIL_ONE_SYNC)
        return atomic_fetch_sub(&plan->calls_left, 1) == 1;
    return breaks_at(path);
}

static bool dies_at(const char *path)
{
    return plan && plan->fault == DIE && breaks_at(path);
}

static int fail(void)
{
    errno = EIO;
    return -1;
}

/* The function of this name that the one here hides. */
#define HIDDEN(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* Each of these defines `name` to fail where the plan says, and else to make and log the call. */
#define WRITES(type, name, parameters, ...)                                                        \
    type name parameters                                                                           \
    {                                                                                              \
        Path path = path_of(fd);                                                                   \
        if (breaks_at(path.text))                                                                  \
            return fail();                                                                         \
        type result = HIDDEN(name)(__VA_ARGS__);                                                   \
        if (result >= 0 && is_watched(path.text))                                                  \
            disk_log_write(fd);                                                                    \
        return result;                                                                             \
    }

#define SYNCS(name, log)                                                                           \
    int name(int fd)                                                                               \
    {                                                                                              \
        Path path = path_of(fd);                                                                   \
        if (sync_breaks_at(path.text))                                                             \
            return fail();                                                                         \
        if (is_watched(path.text))                                                                 \
            (log);                                                                                 \
        return HIDDEN(name)(fd);                                                                   \
    }

#define NAMES(name, parameters, fd, breaks, ...)                                                   \
    int name parameters                                                                            \
    {                                                                                              \
        Path path = path_at(fd, named);                                                            \
        if (breaks(path.text))                                                                     \
            return fail();                                                                         \
        int locked = is_watched(path.text) ? disk_log_before_naming() : -1;                        \
        int result = HIDDEN(name)(__VA_ARGS__), failure = errno;                                   \
        disk_log_after_naming(locked);                                                             \
        errno = failure;                                                                           \
        return result;                                                                             \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names. */
WRITES(ssize_t, write, (int fd, const void *bytes, size_t size), fd, bytes, size)
WRITES(ssize_t, writev, (int fd, const struct iovec *parts, int n), fd, parts, n)
WRITES(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), fd, bytes, size, at)
WRITES(ssize_t, splice, (int from, off64_t *at, int fd, off64_t *to, size_t size, unsigned flags),
       from, at, fd, to, size, flags)
WRITES(ssize_t, copy_file_range,
       (int from, off64_t *at, int fd, off64_t *to, size_t size, unsigned flags), from, at, fd, to,
       size, flags)
WRITES(int, ftruncate64, (int fd, off64_t size), fd, size)

SYNCS(fsync, disk_log_sync(fd))
SYNCS(fdatasync, disk_log_sync(fd))
SYNCS(syncfs, disk_log_sync_all())

NAMES(rename, (const char *old, const char *named), AT_FDCWD, breaks_at, old, named)
NAMES(renameat, (int from, const char *old, int fd, const char *named), fd, breaks_at, from, old,
      fd, named)
NAMES(renameat2, (int from, const char *old, int fd, const char *named, unsigned flags), fd,
      breaks_at, from, old, fd, named, flags)
NAMES(linkat, (int from, const char *old, int fd, const char *named, int flags), fd, breaks_at,
      from, old, fd, named, flags)
NAMES(unlink, (const char *named), AT_FDCWD, dies_at, named)
NAMES(unlinkat, (int fd, const char *named, int flags), fd, dies_at, fd, named, flags)
NAMES(rmdir, (const char *named), AT_FDCWD, dies_at, named)
NAMES(remove, (const char *named), AT_FDCWD, dies_at, named)

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *boot =
        strcmp(path, "/proc/sys/kernel/random/boot_id") ? NULL : getenv("FAULT_BOOT");
    return HIDDEN(open64)(boot ? boot : path, flags, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
