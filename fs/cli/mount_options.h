/* The words of "rowtree mount", and the options that /etc/fstab passes with -o. */
#pragma once

#include "cli/options.h"
#include "mount/mount.h"

typedef struct {
    MountOptions options; /* borrows from the rest */
    bool foreground;
    GStrv operands;
    GPtrArray *params, *kernel_options;
    char *job_path, *mount_point, *store_path, *on_run, *on_run_folder, *deliver;
    char *on_run_timeout, *deliver_timeout, *archive;
    ApprovalOptions approval;
} MountRequest;

/* Returns false after a message. */
bool mount_request_parse(MountRequest *request, int argc, char **argv);
void mount_request_clear(MountRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MountRequest, mount_request_clear)
