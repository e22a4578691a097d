#include "cli/find_mount.h"

#include "base/error.h"
#include "cli/options.h"
#include "store/process.h"
#include "store/watermark.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *find_mount(const char *folder, Mounted *mounted)
{
    g_autofree char *path = resolve_path(folder);
    *mounted = what_is_mounted(path);
    if (*mounted == MOUNTED_ALIVE || *mounted == MOUNTED_DEAD)
        return g_steal_pointer(&path);
    g_autofree char *shown = rt_printable(folder, strlen(folder));
    g_autofree char *message = g_strdup_printf(
        "%s: not a rowtree mount; name the folder that was given to rowtree mount", shown);
    print_error(message);
    return NULL;
}

int ask_mount(const char *path, unsigned long request, MountAnswer *answer, GError **error)
{
    int top = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int result = top >= 0 ? ioctl(top, request, answer) : -1;
    if (result < 0 && errno == ENOTCONN)
        rt_fail_at(error, RT_ERROR_DATA, path, 0,
                   "the mount's daemon has died; run rowtree mount again, and it will recover");
    else if (result < 0)
        rt_fail_errno(error, "cannot ask the mount %s", path);
    if (top >= 0)
        close(top);
    return result;
}

Store *find_store(const char *folder, GError **error)
{
    g_autofree char *path = resolve_path(folder);
    Mounted mounted = what_is_mounted(path);
    if (mounted != MOUNTED_ALIVE && mounted != MOUNTED_DEAD)
        return store_attach(path, error);
    MountAnswer answer;
    return ask_mount(path, MOUNT_IOCTL_STORE, &answer, error) < 0
               ? NULL
               : store_attach(answer.text, error);
}

void tell_daemon(const Store *store)
{
    uint64_t daemon = watermark_get(store_watermarks(store), WATERMARK_DAEMON);
    if (process_is_running(daemon))
        kill((pid_t)(daemon & UINT32_MAX), SIGUSR1);
}
