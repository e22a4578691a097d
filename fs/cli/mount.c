#include "base/error.h"
#include "cli/mount_options.h"
#include "cli/options.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

static void leave_terminal(void)
{
    log_to_syslog();
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    close(nothing);
}

/* `ready`, unless it is -1, is closed after a byte once the mount is made. */
static ExitStatus serve(const MountOptions *options, RtJob *job, int ready)
{
    g_autoptr(GError) error = NULL;
    Daemon *daemon = daemon_start(options, job, &error);
    if (!daemon)
        return report_error(error);
    if (ready >= 0) {
        leave_terminal();
        if (chdir("/") < 0 || write(ready, "", 1) < 0)
            log_say(LOG_WARNING, "cannot leave the foreground: %s", g_strerror(errno));
        close(ready);
    }
    return daemon_serve(daemon) ? EXIT_DONE : EXIT_FAILED;
}

static ExitStatus serve_in_background(const MountOptions *options, RtJob *job)
{
    g_autoptr(GError) error = NULL;
    int ready[2];
    pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        rt_fail_errno(&error, "cannot start the daemon");
        return report_error(error);
    }
    if (child == 0) {
        close(ready[0]);
        setsid();
        return serve(options, job, ready[1]);
    }
    close(ready[1]);
    char byte;
    ssize_t size = read(ready[0], &byte, 1);
    close(ready[0]);
    if (size != 1) {
        waitpid(child, NULL, 0);
        return EXIT_FAILED;
    }
    struct statvfs answer;
    if (statvfs(options->mount_point, &answer) == 0)
        return EXIT_DONE;
    rt_fail_errno(&error, "%s does not answer", options->mount_point);
    return report_error(error);
}

ExitStatus command_mount(int argc, char **argv)
{
    g_auto(MountRequest) request;
    if (!mount_request_parse(&request, argc, argv))
        return EXIT_USAGE;
    const MountOptions *options = &request.options;
    if (lies_in(options->store_path, options->mount_point) ||
        lies_in(options->mount_point, options->store_path))
        return usage_error("the store and the mount point must not lie within each other");
    g_autoptr(RtJob) job = load_job(request.operands[0], (GStrv)options->params);
    if (!job)
        return EXIT_USAGE;
    return request.foreground ? serve(options, job, -1) : serve_in_background(options, job);
}
