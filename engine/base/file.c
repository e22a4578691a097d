#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* Counts one call's result towards `done`. Returns false if there is no point in another. */
static bool advance(ssize_t result, size_t *done)
{
    if (result > 0)
        *done += (size_t)result;
    if (result == 0)
        errno = EIO;
    return result > 0 || errno == EINTR;
}

bool rt_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;)
        if (!advance(write(fd, (const char *)bytes + done, size - done), &done))
            return false;
    return true;
}

bool rt_pwrite_all(int fd, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;)
        if (!advance(pwrite(fd, (const char *)bytes + done, size - done, offset + (off_t)done),
                     &done))
            return false;
    return true;
}

bool rt_pread_all(int fd, void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;)
        if (!advance(pread(fd, (char *)bytes + done, size - done, offset + (off_t)done), &done))
            return false;
    return true;
}

int rt_scratch_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".rowtree-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}
