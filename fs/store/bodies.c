#include "store/bodies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ASIDE ".old"

typedef struct {
    char text[32];
} Name;

static Name name_of(int64_t number, const char *suffix)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%" PRId64 "%s", number, suffix);
    return name;
}

int body_open(int folder, int64_t number, int flags)
{
    return openat(folder, name_of(number, "").text, flags | O_CLOEXEC, 0600);
}

bool body_exists(int folder, int64_t number)
{
    return faccessat(folder, name_of(number, "").text, F_OK, 0) == 0;
}

void body_remove(int folder, int64_t number)
{
    unlinkat(folder, name_of(number, "").text, 0);
}

void body_set_aside(int folder, int64_t number)
{
    renameat(folder, name_of(number, "").text, folder, name_of(number, ASIDE).text);
}

int body_open_even_if_aside(int folder, int64_t number)
{
    int fd = body_open(folder, number, O_RDONLY);
    return fd >= 0 || errno != ENOENT
               ? fd
               : openat(folder, name_of(number, ASIDE).text, O_RDONLY | O_CLOEXEC);
}

void bodies_remove_those_aside(int folder)
{
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (g_str_has_suffix(entry->d_name, ASIDE))
            unlinkat(folder, entry->d_name, 0);
    if (entries)
        closedir(entries);
    else if (fd >= 0)
        close(fd);
}
