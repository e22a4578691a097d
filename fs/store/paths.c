#include "store/paths.h"

#include <glib.h>

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    return g_strndup(path, MAX(path_name(path) - path - 1, 0));
}

char *path_join(const char *folder, const char *name)
{
    return g_strconcat(folder, *folder ? "/" : "", name, NULL);
}
