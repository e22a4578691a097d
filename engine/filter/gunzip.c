#include "filter/gunzip.h"

#include "base/error.h"

#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, GZIP_FIRST_BYTE = 0x1F };

struct RtGunzip {
    RtSpool *bytes;
    uint64_t offset;
    z_stream stream;
    bool is_between; /* one packed file has ended, and no other has begun */
    unsigned char packed[64 * 1024];
};

RtGunzip *rt_gunzip_new(RtSpool *bytes)
{
    RtGunzip *gunzip = g_new0(RtGunzip, 1);
    gunzip->bytes = bytes;
    /* If this fails, so does the first inflate(). */
    inflateInit2(&gunzip->stream, GZIP_WINDOW);
    return gunzip;
}

void rt_gunzip_free(RtGunzip *gunzip)
{
    inflateEnd(&gunzip->stream);
    g_free(gunzip);
}

/* False at the end too. */
static bool refill(RtGunzip *gunzip, GError **error)
{
    size_t size = MIN(rt_spool_size(gunzip->bytes) - gunzip->offset, sizeof gunzip->packed);
    if (size == 0)
        return !gunzip->is_between &&
               rt_fail(error, RT_ERROR_DATA, "the file is cut short; get the whole file again");
    gunzip->stream.next_in = gunzip->packed;
    gunzip->stream.avail_in = (unsigned)size;
    gunzip->offset += size;
    return rt_spool_read(gunzip->bytes, gunzip->offset - size, gunzip->packed, size, error);
}

static bool inflate_more(RtGunzip *gunzip, GError **error)
{
    z_stream *stream = &gunzip->stream;
    /* Transfers in blocks pad a file with zeros. */
    if (gunzip->is_between && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
        return true;
    }
    if (gunzip->is_between && *stream->next_in != GZIP_FIRST_BYTE)
        return rt_fail(error, RT_ERROR_DATA,
                       "the file is damaged: other bytes follow the packed ones; pack it again, "
                       "with all its rows");
    int result = inflate(stream, Z_NO_FLUSH);
    gunzip->is_between = result == Z_STREAM_END;
    if (gunzip->is_between)
        result = inflateReset(stream);
    return result == Z_OK ||
           rt_fail(error, RT_ERROR_DATA, "the file is damaged (%s); get the whole file again",
                   stream->msg ? stream->msg : zError(result));
}

size_t rt_gunzip(RtGunzip *gunzip, char *block, size_t room, GError **error)
{
    z_stream *stream = &gunzip->stream;
    stream->next_out = (unsigned char *)block;
    stream->avail_out = (unsigned)room;
    for (bool goes_on = true; goes_on && stream->avail_out > 0;)
        goes_on = (stream->avail_in > 0 || refill(gunzip, error)) && inflate_more(gunzip, error);
    return room - stream->avail_out;
}
