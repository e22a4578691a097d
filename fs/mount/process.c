#include "mount/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Fields of /proc/ID/stat, numbered as in proc(5). */
enum { FIELD_AFTER_NAME = 3, FIELD_FLAGS = 9, FIELD_START_TIME = 22, FIELD_EXIT_CODE = 52 };
enum { PF_SIGNALED = 0x400 };

typedef struct {
    char text[4096];
} Page;

static void read_page(Page *page, pid_t id, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, page->text, sizeof page->text - 1);
    page->text[MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

static uint64_t status_value(const Page *status, const char *label, unsigned base)
{
    const char *line = strstr(status->text, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

static uint64_t stat_field(pid_t id, int field)
{
    Page stat;
    read_page(&stat, id, "stat");
    const char *at = strrchr(stat.text, ')');
    for (int i = FIELD_AFTER_NAME; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    return at ? g_ascii_strtoull(at, NULL, 10) : 0;
}

pid_t process_of(pid_t thread)
{
    Page status;
    read_page(&status, thread, "status");
    return (pid_t)status_value(&status, "\nTgid:", 10);
}

uint64_t process_identity(pid_t thread)
{
    pid_t process = process_of(thread);
    return process ? stat_field(process, FIELD_START_TIME) << 32 | (uint64_t)process : 0;
}

/* Another user's exit code reads as 0, unless one is root. This link is guarded in the same way. */
static bool shows_exit_code(pid_t thread)
{
    char path[64], target[64];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", thread);
    return readlink(path, target, sizeof target) >= 0 || errno != EACCES;
}

bool thread_was_killed(pid_t thread)
{
    /* One that still has memory is not exiting. It may be in execve(), closing files under a lock
     * that reading its stat would wait for. */
    Page status;
    read_page(&status, thread, "status");
    if (strstr(status.text, "\nVmSize:"))
        return false;
    if (shows_exit_code(thread))
        return WIFSIGNALED(stat_field(thread, FIELD_EXIT_CODE));
    /* exit() ends the other threads by a signal, too, so the main one must have had it as well. */
    return stat_field(thread, FIELD_FLAGS) & stat_field(process_of(thread), FIELD_FLAGS) &
           PF_SIGNALED;
}

bool thread_is_told_to_end(pid_t thread)
{
    Page status;
    read_page(&status, thread, "status");
    uint64_t pending =
        status_value(&status, "\nSigPnd:", 16) | status_value(&status, "\nShdPnd:", 16);
    pending &= ~status_value(&status, "\nSigBlk:", 16);
    /* The kernel turns most other fatal signals into SIGKILL. */
    return pending &
           (1 << (SIGKILL - 1) | 1 << (SIGINT - 1) | 1 << (SIGTERM - 1) | 1 << (SIGQUIT - 1));
}
