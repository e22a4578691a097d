#include "cli/mount_options.h"

#include "cli/options.h"
#include "mount/mountinfo.h"
#include "store/command.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static const char *const KERNEL_OPTIONS[] = {"ro",   "rw",    "exec",    "noexec", "nosuid",
                                             "sync", "async", "dirsync", "nodev",  NULL};
/* mount(8) passes these on, though they are its own or mean nothing here. */
static const char *const IDLE_OPTIONS[] = {"defaults",
                                           "auto",
                                           "noauto",
                                           "nofail",
                                           "_netdev",
                                           "user",
                                           "users",
                                           "nouser",
                                           "suid",
                                           "dev",
                                           "atime",
                                           "noatime",
                                           "relatime",
                                           "lazytime",
                                           "nodiratime",
                                           "norelatime",
                                           "diratime",
                                           "nolazytime",
                                           "owner",
                                           "group",
                                           "strictatime",
                                           "nostrictatime",
                                           "default_permissions",
                                           NULL};

static bool refuse(const char *option, const char *remedy)
{
    usage_error("cannot use the mount option \"%s\": %s", option, remedy);
    return false;
}

static bool parse_number(const char *text, unsigned base, unsigned most, unsigned *number)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, base, 0, most, &value, NULL))
        return false;
    *number = (unsigned)value;
    return true;
}

static bool parse_user(const char *text, uid_t *uid)
{
    if (parse_number(text, 10, UINT32_MAX - 1, uid))
        return true;
    const struct passwd *user = getpwnam(text);
    if (user)
        *uid = user->pw_uid;
    return user;
}

static bool parse_group(const char *text, gid_t *gid)
{
    if (parse_number(text, 10, UINT32_MAX - 1, gid))
        return true;
    const struct group *group = getgrnam(text);
    if (group)
        *gid = group->gr_gid;
    return group;
}

static const char *value_of(const char *option, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(option, prefix, size) == 0 ? &option[size] : NULL;
}

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static bool apply_option(MountRequest *request, const char *option)
{
    static const char LEVELS[] = "the levels are error, warning, info and debug";
    MountOptions *options = &request->options;
    const char *value;
    if ((value = value_of(option, "uid=")))
        return parse_user(value, &options->uid) || refuse(option, "give a user's name or number");
    if ((value = value_of(option, "gid=")))
        return parse_group(value, &options->gid) || refuse(option, "give a group's name or number");
    if ((value = value_of(option, "umask=")))
        return parse_number(value, 8, 0777, &options->umask) ||
               refuse(option, "give an octal number, such as 027");
    if ((value = value_of(option, "log-level=")))
        return log_set_level(value) || refuse(option, LEVELS);

    if ((value = value_of(option, "memory=")))
        return set_memory(option, value, NULL, NULL) ||
               refuse(option, "give a size from 1M on, such as 64M or 2G");
    if ((value = value_of(option, "store=")))
        replace(&request->store_path, value);
    else if ((value = value_of(option, "on-run=")))
        replace(&request->on_run, value);
    else if ((value = value_of(option, "on-run-timeout=")))
        replace(&request->on_run_timeout, value);
    else if ((value = value_of(option, "deliver=")))
        replace(&request->deliver, value);
    else if ((value = value_of(option, "deliver-timeout=")))
        replace(&request->deliver_timeout, value);
    else if ((value = value_of(option, "archive=")))
        replace(&request->archive, value);
    else if ((value = value_of(option, "approve=")))
        replace(&request->approval.command, value);
    else if ((value = value_of(option, "approve-timeout=")))
        replace(&request->approval.timeout, value);
    else if ((value = value_of(option, "param=")))
        g_ptr_array_add(request->params, g_strdup(value));
    else if (strcmp(option, "allow_other") == 0)
        options->allow_other = true;
    else if (g_strv_contains(KERNEL_OPTIONS, option))
        g_ptr_array_add(request->kernel_options, g_strdup(option));
    else if (*option && !g_strv_contains(IDLE_OPTIONS, option) && !value_of(option, "x-") &&
             !value_of(option, "comment=") && !value_of(option, "user="))
        return refuse(option, "rowtree's are allow_other, uid=, gid=, umask=, store=, param=, "
                              "on-run=, on-run-timeout=, deliver=, deliver-timeout=, archive=, "
                              "approve=, approve-timeout=, memory= and log-level=");
    return true;
}

/* A comma within a value stands in double quotes, or after a backslash. */
static bool apply_list(MountRequest *request, const char *list)
{
    g_autoptr(GString) option = g_string_new("");
    for (bool quoted = false;; list++) {
        if (*list == '"') {
            quoted = !quoted;
        } else if (*list == '\\' && list[1]) {
            g_string_append_c(option, *++list);
        } else if (*list && (quoted || *list != ',')) {
            g_string_append_c(option, *list);
        } else {
            if (!apply_option(request, option->str))
                return false;
            if (!*list)
                return true;
            g_string_truncate(option, 0);
        }
    }
}

static char *default_store(const char *mount_point)
{
    g_autofree char *name = g_path_get_basename(mount_point);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, mount_point, -1);
    return g_strdup_printf("%s/rowtree/%.200s-%.16s", g_get_user_state_dir(), name, digest);
}

static void resolve_paths(MountRequest *request)
{
    request->job_path = g_canonicalize_filename(request->operands[0], NULL);
    request->mount_point = resolve_path(request->operands[1]);
    g_autofree char *store =
        request->store_path ? request->store_path : default_store(request->mount_point);
    request->store_path = resolve_path(store);
    request->on_run_folder = g_get_current_dir();
    g_ptr_array_add(request->params, NULL);
    g_ptr_array_add(request->kernel_options, NULL);

    MountOptions *options = &request->options;
    options->job_path = request->job_path;
    options->params = (const char *const *)request->params->pdata;
    options->mount_point = request->mount_point;
    options->store_path = request->store_path;
    options->on_run = request->on_run;
    options->on_run_folder = request->on_run_folder;
    options->kernel_options = (const char *const *)request->kernel_options->pdata;
}

static bool take_time(const char *option, const char *text, bool applies, int64_t *microseconds)
{
    if (text && !applies)
        usage_error("%s needs %.*s", option, (int)(strlen(option) - strlen("-timeout")), option);
    else if (text && !parse_time(text, microseconds))
        usage_error("%s takes " TIME_EXAMPLES, option);
    else
        return true;
    return false;
}

static bool settle_commands(MountRequest *request)
{
    MountOptions *options = &request->options;
    const char *deliver = options->deliver = request->deliver;
    options->deliver_timeout = deliver ? 10 * G_TIME_SPAN_MINUTE : 0;
    /* The shell would succeed, and every document count as delivered. */
    if (deliver && !deliver[strspn(deliver, " \t\n")]) {
        usage_error("--deliver needs a command");
        return false;
    }
    return take_time("--deliver-timeout", request->deliver_timeout, deliver,
                     &options->deliver_timeout) &&
           take_time("--on-run-timeout", request->on_run_timeout, request->on_run,
                     &options->on_run_timeout) &&
           take_time("--archive", request->archive, true, &options->archive) &&
           load_approver(&request->approval, &options->approver);
}

bool mount_request_parse(MountRequest *request, int argc, char **argv)
{
    *request = (MountRequest){
        .options = {.uid = getuid(), .gid = getgid(), .umask = 022},
        .params = g_ptr_array_new_with_free_func(g_free),
        .kernel_options = g_ptr_array_new_with_free_func(g_free),
    };
    gboolean foreground = false;
    g_auto(GStrv) lists = NULL;
    g_auto(GStrv) params = NULL;
    g_autofree char *level = NULL;
    const GOptionEntry entries[] = {
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &request->store_path,
         "Keep everything here (default: under $XDG_STATE_HOME/rowtree)", "DIR"},
        {"foreground", 'f', 0, G_OPTION_ARG_NONE, &foreground,
         "Stay in the foreground, and log to standard error", NULL},
        {"options", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists,
         "allow_other, uid=USER, gid=GROUP, umask=OCTAL", "OPTION,..."},
        {"on-run", 0, 0, G_OPTION_ARG_FILENAME, &request->on_run,
         "Run this shell command after each run", "COMMAND"},
        {"on-run-timeout", 0, 0, G_OPTION_ARG_FILENAME, &request->on_run_timeout,
         "End that command if it takes longer", "TIME"},
        {"deliver", 0, 0, G_OPTION_ARG_FILENAME, &request->deliver,
         "Send each document of an outbox with this shell command", "COMMAND"},
        {"deliver-timeout", 0, 0, G_OPTION_ARG_FILENAME, &request->deliver_timeout,
         "Hold the document if that takes longer (default: 10m)", "TIME"},
        {"archive", 0, 0, G_OPTION_ARG_FILENAME, &request->archive,
         "Keep each run's inputs and documents for this long, such as 90d", "TIME"},
        APPROVAL_OPTIONS(request->approval),
        MEMORY_OPTION,
        {"log-level", 0, 0, G_OPTION_ARG_FILENAME, &level,
         "error, warning, info (the default) or debug", "LEVEL"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "JOB DIR",
        .least = 2,
        .most = 2,
        .summary = "Mounts JOB on the empty folder DIR. Rows written into DIR/input come out as\n"
                   "documents in DIR/output. Returns once the mount answers.",
        .example = "rowtree mount acme.job.xml /mnt/acme",
        .options = entries,
        .params = &params,
    };
    request->operands = parse_words(&usage, argc, argv);
    if (!request->operands)
        return false;
    if (level && !log_set_level(level)) {
        usage_error("--log-level takes error, warning, info or debug, not \"%s\"", level);
        return false;
    }
    for (char **param = params; param && *param; param++)
        g_ptr_array_add(request->params, g_strdup(*param));
    for (char **list = lists; list && *list; list++)
        if (!apply_list(request, *list))
            return false;
    request->foreground = foreground;
    resolve_paths(request);
    return settle_commands(request);
}

void mount_request_clear(MountRequest *request)
{
    g_strfreev(request->operands);
    g_ptr_array_unref(request->params);
    g_ptr_array_unref(request->kernel_options);
    char *texts[] = {request->job_path,         request->mount_point,   request->store_path,
                     request->on_run,           request->on_run_folder, request->approval.command,
                     request->approval.timeout, request->deliver,       request->deliver_timeout,
                     request->on_run_timeout,   request->archive};
    g_clear_pointer(&request->options.approver, approver_free);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
