/* Preloaded into the daemon to break its Nth write, sync or rename below $FAULT_FOLDER, or
 * to make its syncs there take as long as a test likes.
 *
 * $FAULT_PLAN names a file that holds a Plan. It is mapped, so a test can change it at any time. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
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
}

static bool is_watched(const char *path)
{
    return strncmp(path, folder, strlen(folder)) == 0;
}

static bool breaks_at(const char *path)
{
    if (!plan || plan->fault == HARMLESS || plan->fault >= STALL || !is_watched(path))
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

static bool breaks_on(int fd)
{
    return breaks_at(path_of(fd).text);
}

static bool sync_breaks_on(int fd)
{
    while (plan && plan->fault == STALL && is_watched(path_of(fd).text))
        usleep(1000);
    if (plan && plan->fault == FAIL_ONE_SYNC && is_watched(path_of(fd).text))
        return atomic_fetch_sub(&plan->calls_left, 1) == 1;
    return breaks_on(fd);
}

/* Defines `name` to fail if `breaks`, and else to call the function that it hides. */
#define WRAP(type, name, parameters, breaks, ...)                                                  \
    type name parameters                                                                           \
    {                                                                                              \
        if (breaks) {                                                                              \
            errno = EIO;                                                                           \
            return -1;                                                                             \
        }                                                                                          \
        return ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                         \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names. */
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), breaks_on(fd), fd, bytes, size)
WRAP(ssize_t, writev, (int fd, const struct iovec *parts, int n), breaks_on(fd), fd, parts, n)
WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), breaks_on(fd), fd,
     bytes, size, at)
WRAP(ssize_t, splice, (int from, off64_t *at, int fd, off64_t *to, size_t size, unsigned flags),
     breaks_on(fd), from, at, fd, to, size, flags)
WRAP(ssize_t, copy_file_range,
     (int from, off64_t *at, int fd, off64_t *to, size_t size, unsigned flags), breaks_on(fd), from,
     at, fd, to, size, flags)
WRAP(int, ftruncate64, (int fd, off64_t size), breaks_on(fd), fd, size)
WRAP(int, fsync, (int fd), sync_breaks_on(fd), fd)
WRAP(int, fdatasync, (int fd), sync_breaks_on(fd), fd)
WRAP(int, rename, (const char *old, const char *new), breaks_at(new), old, new)
WRAP(int, renameat, (int from, const char *old, int fd, const char *new),
     breaks_at(new) || breaks_on(fd), from, old, fd, new)
WRAP(int, renameat2, (int from, const char *old, int fd, const char *new, unsigned flags),
     breaks_at(new) || breaks_on(fd), from, old, fd, new, flags)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
