/* The system's table of mounts, and getting a mount out of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#define MOUNT_TYPE "fuse.rowtree"
/* On the mount's top folder: returns the daemon's process id. */
#define MOUNT_IOCTL_PID _IO('r', 0x70)

/* Returns for how many seconds a delivery may hold up the daemon's end. */
#define MOUNT_IOCTL_PATIENCE _IO('r', 0x71)

typedef struct {
    char text[4096];
} MountAnswer;

/* Gives the store's path. */
#define MOUNT_IOCTL_STORE _IOR('r', 0x72, MountAnswer)
/* As SIGHUP. Gives the reason if the job does not load, and else no text. */
#define MOUNT_IOCTL_RELOAD _IOR('r', 0x73, MountAnswer)

/* Files at the top that no listing shows, for rowtree status: status.csv with no waiting, and the
 * rows of report_summary(). */
#define STATUS_NOW_NAME ".status-now"
#define SUMMARY_NAME_IN_MOUNT ".summary"

typedef enum { NOT_MOUNTED, MOUNTED_OTHER, MOUNTED_ALIVE, MOUNTED_DEAD } Mounted;

/* The absolute path with no links in it, even if it is a dead mount or does not exist. Free it. */
char *resolve_path(const char *path);
/* Of two such paths. */
bool lies_in(const char *path, const char *folder);
/* The last two answers mean a mount of rowtree's. `path` is resolved. */
Mounted what_is_mounted(const char *path);
/* Refuses a folder that is in use or not empty. A dead mount passes, unless `clear_dead` finds
 * files beneath it. */
bool check_mount_point(const char *path, bool clear_dead, GError **error);
/* `even_if_busy` detaches it, and leaves its users to find out. */
bool unmount_path(const char *path, bool even_if_busy, GError **error);
