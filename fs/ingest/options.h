/* What `rowtree mount` was told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    /* Paths are absolute. */
    const char *job_path;
    const char *const *params;
    const char *mount_point;
    const char *store_path;
    const char *on_run;        /* a shell command, or NULL */
    const char *on_run_folder; /* where it starts */
    const char *deliver;       /* a shell command that starts there too, or NULL */
    /* In microseconds; 0 is none. */
    int64_t on_run_timeout, deliver_timeout, archive;
    struct Approver *approver; /* or NULL */
    bool allow_other;
    uid_t uid;
    gid_t gid;
    mode_t umask;
    const char *const *kernel_options; /* such as noexec */
} MountOptions;
