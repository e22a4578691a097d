/* The log holds what was seen, not the calls that led to it, so a call that fault.c does not wrap
 * cannot make anything seem synced. Each entry is a file, named "TIME KIND ID":
 *
 *   listed    has "PARENT_ID ID NAME" and a zero byte for each name below the folder ID
 *   written   has the bytes of the file ID
 *   synced    the same, or nothing for a folder
 */
#include "disk_log.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DEEPEST = 32, SMALL_FILE = 16 << 10 };

typedef struct {
    char text[64]; /* starts with d for a folder, else with f */
} Id;

static const char *watched, *log_folder;

/* The lock guards these. */
static int locked_log, entry;
static Id parents[DEEPEST];

/* A child that inherited a locked descriptor would wait for itself once its parent was killed. So
 * no thread forks while another has one. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take_turn(void)
{
    pthread_mutex_lock(&turn);
}

static void end_turn(void)
{
    pthread_mutex_unlock(&turn);
}

void disk_log_start(const char *folder)
{
    watched = folder;
    log_folder = getenv("FAULT_LOG");
    pthread_atfork(take_turn, end_turn, end_turn);
}

static int lock(void)
{
    take_turn();
    int fd = open(log_folder, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        abort();
    while (flock(fd, LOCK_EX) < 0)
        continue;
    return locked_log = fd;
}

static void unlock(int fd)
{
    flock(fd, LOCK_UN); /* a child may hold a copy */
    close(fd);
    end_turn();
}

/* A file also gets a link in the log. So it keeps its inode, by which a store knows it, if the
 * power cut undoes its removal. The system calls here pass by fault.c. */
static bool identify(const char *path, Id *id)
{
    struct statx facts;
    if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &facts) < 0)
        return false;
    snprintf(id->text, sizeof id->text, "%c%llu-%lld.%u", S_ISDIR(facts.stx_mode) ? 'd' : 'f',
             facts.stx_ino, facts.stx_btime.tv_sec, facts.stx_btime.tv_nsec);
    if (S_ISREG(facts.stx_mode))
        syscall(SYS_linkat, AT_FDCWD, path, locked_log, id->text, AT_SYMLINK_FOLLOW);
    return true;
}

static void begin_entry(void)
{
    entry = openat(locked_log, "draft", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static void end_entry(const char *kind, const Id *id)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%012ld%09ld %s %s", now.tv_sec, now.tv_nsec, kind, id->text);
    if (close(entry) < 0 || syscall(SYS_renameat2, locked_log, "draft", locked_log, name, 0) < 0)
        abort();
}

static void add_bytes(const char *kind, int fd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    Id id;
    if (!identify(path, &id))
        return;
    /* Only where it must be, since closing a file drops the locks that SQLite has on it. */
    int readable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? open(path, O_RDONLY) : fd;
    begin_entry();
    for (off_t at = 0; id.text[0] == 'f';) {
        ssize_t size = sendfile(entry, readable, &at, INT_MAX);
        if (size < 0)
            abort();
        if (size == 0)
            break;
    }
    end_entry(kind, &id);
    if (readable != fd)
        close(readable);
}

static int add_name(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type;
    Id *id = &parents[place->level];
    if (identify(path, id) && place->level > 0)
        dprintf(entry, "%s %s %s%c", id[-1].text, id->text, path + place->base, 0);
    return place->level == DEEPEST - 1;
}

static void add_listing(void)
{
    begin_entry();
    if (nftw(watched, add_name, DEEPEST, FTW_PHYS) != 0)
        abort();
    end_entry("listed", &parents[0]);
}

/* A large file is copied only when it is synced. What it holds last is in its link. */
void disk_log_write(int fd)
{
    struct stat facts;
    if (!log_folder || fstat(fd, &facts) < 0 || facts.st_size > SMALL_FILE)
        return;
    int locked = lock();
    add_bytes("written", fd);
    unlock(locked);
}

void disk_log_sync(int fd)
{
    if (!log_folder)
        return;
    int locked = lock();
    struct stat facts;
    if (fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode))
        add_listing();
    add_bytes("synced", fd);
    unlock(locked);
}

static int add_synced(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        add_bytes("synced", fd);
        close(fd);
    }
    return 0;
}

void disk_log_sync_all(void)
{
    if (!log_folder)
        return;
    int locked = lock();
    add_listing();
    nftw(watched, add_synced, DEEPEST, FTW_PHYS);
    unlock(locked);
}

int disk_log_before_naming(void)
{
    if (!log_folder)
        return -1;
    int locked = lock();
    add_listing();
    return locked;
}

void disk_log_after_naming(int locked)
{
    if (locked < 0)
        return;
    add_listing();
    unlock(locked);
}
