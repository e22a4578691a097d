#include "mount/mountinfo.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

char *resolve_path(const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return g_strdup(resolved);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    g_autofree char *parent = strcmp(folder, "/") == 0 ? g_strdup(folder) : resolve_path(folder);
    return g_build_filename(parent, name, NULL);
}

Mounted what_is_mounted(const char *path)
{
    Mounted found = NOT_MOUNTED;
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        if (strcmp(entry->mnt_dir, path) == 0)
            found = strcmp(entry->mnt_type, MOUNT_TYPE) == 0 ? MOUNTED_ALIVE : MOUNTED_OTHER;
    if (table)
        endmntent(table);
    /* The kernel never answers this from its cache. */
    struct statvfs disk;
    if (found == MOUNTED_ALIVE && statvfs(path, &disk) < 0 &&
        (errno == ENOTCONN || errno == ECONNABORTED))
        return MOUNTED_DEAD;
    return found;
}

bool check_mount_point(const char *path, bool clear_dead, GError **error)
{
    Mounted mounted = what_is_mounted(path);
    if (mounted == MOUNTED_DEAD)
        return !clear_dead ||
               (unmount_path(path, true, error) && check_mount_point(path, true, error));
    if (mounted != NOT_MOUNTED)
        return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                          "something is mounted here already; unmount it, or name another folder");
    DIR *folder = opendir(path);
    if (!folder)
        return rt_fail_errno(error, "cannot mount on %s", path);
    enum { DOTS = 2 };
    size_t entries = 0;
    while (entries <= DOTS && readdir(folder))
        entries++;
    closedir(folder);
    return entries <= DOTS ||
           rt_fail_at(
               error, RT_ERROR_DATA, path, 0,
               "the folder is not empty, and the mount would hide its files; move them away");
}

bool unmount_path(const char *path, bool even_if_busy, GError **error)
{
    if (umount2(path, UMOUNT_NOFOLLOW | (even_if_busy ? MNT_DETACH : 0)) == 0)
        return true;
    if (errno == EBUSY)
        return rt_fail_at(error, RT_ERROR_DATA, path, 0,
                          "the mount is busy; close its files and leave its folders first");
    if (errno != EPERM)
        return rt_fail_errno(error, "cannot unmount %s", path);

    const char *words[] = {"fusermount3", even_if_busy ? "-uz" : "-u", "--", path, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint,
                      &status, error))
        return false;
    return status == 0 || rt_fail(error, RT_ERROR_DATA, "%s", g_strchomp(complaint));
}

bool lies_in(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || path[size] == '\0');
}
