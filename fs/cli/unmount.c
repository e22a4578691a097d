#include "cli/find_mount.h"
#include "cli/options.h"
#include "mount/mount.h"

#include <poll.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* A descriptor that becomes readable when the mount's daemon has exited; or -1. */
static int watch_daemon(const char *path)
{
    int daemon = ask_mount(path, MOUNT_IOCTL_PID, NULL, NULL);
    return daemon > 0 ? pidfd_open(daemon, 0) : -1;
}

static void wait_for_runs(const char *path)
{
    g_autofree char *status = g_build_filename(path, "status.csv", NULL);
    struct stat attributes;
    stat(status, &attributes);
}

ExitStatus command_unmount(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR",
        .least = 1,
        .most = 1,
        .summary =
            "Waits for the runs that are due, then unmounts DIR. Its store keeps everything.",
        .example = "rowtree unmount /mnt/acme",
    };
    g_auto(GStrv) operands = parse_words(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    Mounted mounted;
    g_autofree char *path = find_mount(operands[0], &mounted);
    if (!path)
        return EXIT_USAGE;

    wait_for_runs(path);
    int daemon = watch_daemon(path);
    int delivery_s = ask_mount(path, MOUNT_IOCTL_PATIENCE, NULL, NULL);
    g_autoptr(GError) error = NULL;
    bool unmounted = unmount_path(path, mounted == MOUNTED_DEAD, &error);
    if (daemon >= 0) {
        /* It lives on if the mount is still in use elsewhere, say in another namespace. */
        enum { PATIENCE_MS = 10000 };
        if (unmounted)
            poll(&(struct pollfd){daemon, POLLIN, 0}, 1, PATIENCE_MS + 1000 * MAX(delivery_s, 0));
        close(daemon);
    }
    return unmounted ? EXIT_DONE : report_error(error);
}
