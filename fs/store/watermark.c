#include "store/watermark.h"

#include "base/file.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>
#include <xxhash.h>

enum { CLOSED_CLEANLY = 1 };

typedef struct {
    uint64_t value, complement;
} Stored;

uint64_t watermark_get(int fd, Watermark which)
{
    Stored stored;
    bool is_whole = rt_pread_all(fd, &stored, sizeof stored, (off_t)(which * sizeof stored)) &&
                    stored.value == ~stored.complement;
    return is_whole ? GUINT64_FROM_LE(stored.value) : 0;
}

void watermark_set(int fd, Watermark which, uint64_t value)
{
    Stored stored = {GUINT64_TO_LE(value), GUINT64_TO_LE(~value)};
    rt_pwrite_all(fd, &stored, sizeof stored, (off_t)(which * sizeof stored));
}

/* 0 if it cannot be told. */
static uint64_t this_boot(void)
{
    g_autofree char *id = NULL;
    size_t size;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, &size, NULL)
               ? XXH3_64bits(id, size)
               : 0;
}

int watermarks_open(int store_folder, bool *is_exact)
{
    int fd = openat(store_folder, WATERMARKS_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || !is_exact)
        return fd;
    uint64_t boot = this_boot(), last = watermark_get(fd, WATERMARK_BOOT);
    *is_exact = last == CLOSED_CLEANLY || (boot && last == boot);
    if (!*is_exact) {
        watermark_set(fd, WATERMARK_INPUT_STATE, 0);
        watermark_set(fd, WATERMARK_COMMAND, 0);
        watermark_set(fd, WATERMARK_DELIVERY, 0);
    }
    watermark_set(fd, WATERMARK_DAEMON, 0);
    watermark_set(fd, WATERMARK_BOOT, *is_exact ? boot : 0);
    if (fdatasync(fd) == 0)
        return fd;
    close(fd);
    return -1;
}

void watermarks_mark_recovered(int fd)
{
    watermark_set(fd, WATERMARK_BOOT, this_boot());
}

void watermarks_mark_clean(int fd)
{
    watermark_set(fd, WATERMARK_BOOT, CLOSED_CLEANLY);
}
