#include "cli/find_mount.h"
#include "cli/options.h"

#include <sys/stat.h>

ExitStatus command_reload(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR",
        .least = 1,
        .most = 1,
        .summary = "Has the mount DIR read its job again, and returns once that is in force.\n"
                   "If it does not load, the earlier job stays, and the exit status is 2.",
        .example = "rowtree reload /mnt/acme",
    };
    g_auto(GStrv) operands = parse_words(&usage, argc, argv);
    Mounted mounted;
    g_autofree char *path = operands ? find_mount(operands[0], &mounted) : NULL;
    if (!path)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    MountAnswer answer;
    if (ask_mount(path, MOUNT_IOCTL_RELOAD, &answer, &error) < 0)
        return report_error(error);
    if (*answer.text) {
        print_error(answer.text);
        return EXIT_USAGE;
    }
    /* This waits until the earlier job's runs have ended. */
    g_autofree char *status = g_build_filename(path, "status.csv", NULL);
    stat(status, &(struct stat){0});
    return EXIT_DONE;
}
