#include "store/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Fields of /proc/ID/stat, numbered as in proc(5). */
enum { FIELD_STATE = 3, FIELD_FLAGS = 9, FIELD_START_TIME = 22, FIELD_EXIT_CODE = 52 };
enum { PF_SIGNALED = 0x400 };

/* /proc/ID/status has no bound, since it lists the user's groups. Free it. */
static char *read_status(pid_t id)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", id);
    char *status;
    return g_file_get_contents(path, &status, NULL, NULL) ? status : g_strdup("");
}

static uint64_t status_value(const char *status, const char *label, unsigned base)
{
    const char *line = strstr(status, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

/* A letter gives its code. */
static uint64_t stat_field(pid_t id, int field)
{
    char path[64], text[2048];
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    text[MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    const char *at = strrchr(text, ')');
    for (int i = FIELD_STATE; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    if (!at)
        return 0;
    return g_ascii_isalpha(at[1]) ? (uint64_t)at[1] : strtoull(at, NULL, 10);
}

pid_t process_of(pid_t thread)
{
    g_autofree char *status = read_status(thread);
    return (pid_t)status_value(status, "\nTgid:", 10);
}

static uint64_t identity_of_process(pid_t process)
{
    return process ? stat_field(process, FIELD_START_TIME) << 32 | (uint64_t)process : 0;
}

uint64_t process_identity(pid_t thread)
{
    return identity_of_process(process_of(thread));
}

uint64_t process_own_identity(void)
{
    return identity_of_process(getpid());
}

bool process_is_running(uint64_t identity)
{
    pid_t process = (pid_t)(identity & UINT32_MAX);
    return process && identity_of_process(process) == identity &&
           stat_field(process, FIELD_STATE) != 'Z';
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
    g_autofree char *status = read_status(thread);
    if (strstr(status, "\nVmSize:"))
        return false;
    if (shows_exit_code(thread))
        return WIFSIGNALED(stat_field(thread, FIELD_EXIT_CODE));
    /* exit() ends the other threads by a signal, too, so the main one must have had it as well. */
    return stat_field(thread, FIELD_FLAGS) & stat_field(process_of(thread), FIELD_FLAGS) &
           PF_SIGNALED;
}

bool thread_is_told_to_end(pid_t thread)
{
    g_autofree char *status = read_status(thread);
    uint64_t pending =
        status_value(status, "\nSigPnd:", 16) | status_value(status, "\nShdPnd:", 16);
    pending &= ~status_value(status, "\nSigBlk:", 16);
    /* The kernel turns most other fatal signals into SIGKILL. */
    return pending &
           (1 << (SIGKILL - 1) | 1 << (SIGINT - 1) | 1 << (SIGTERM - 1) | 1 << (SIGQUIT - 1));
}
