#include "store/content.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

enum { LONG_TAIL = 1 << 20 };

Content *content_new(int fd, uint64_t file_size, const void *tail, size_t tail_size)
{
    Content *content = g_atomic_rc_box_new0(Content);
    content->fd = fd;
    content->file_size = file_size;
    content->tail = g_string_new_len(tail, (gssize)tail_size);
    return content;
}

Content *content_new_spool(const char *scratch_folder)
{
    Content *content = content_new(-1, 0, "", 0);
    content->scratch_folder = scratch_folder;
    return content;
}

Content *content_ref(Content *content)
{
    return g_atomic_rc_box_acquire(content);
}

static void clear(void *data)
{
    Content *content = data;
    if (content->fd >= 0)
        close(content->fd);
    g_string_free(content->tail, true);
}

void content_unref(Content *content)
{
    if (content)
        g_atomic_rc_box_release_full(content, clear);
}

uint64_t content_size(const Content *content)
{
    return content->file_size + content->tail->len;
}

bool content_spill(Content *content)
{
    GString *tail = content->tail;
    if (tail->len >= LONG_TAIL && !content->failure) {
        if (content->fd < 0)
            content->fd = rt_scratch_file(content->scratch_folder);
        if (content->fd < 0 ||
            !rt_pwrite_all(content->fd, tail->str, tail->len, (off_t)content->file_size))
            content->failure = errno;
        content->file_size += tail->len;
        g_string_truncate(tail, 0);
    }
    errno = content->failure;
    return !content->failure;
}

bool content_read(const Content *content, void *bytes, size_t size, uint64_t offset)
{
    size_t from_file = offset < content->file_size ? MIN(size, content->file_size - offset) : 0;
    if (from_file < size)
        memcpy((char *)bytes + from_file,
               content->tail->str + (offset + from_file - content->file_size), size - from_file);
    return rt_pread_all(content->fd, bytes, from_file, (off_t)offset);
}
