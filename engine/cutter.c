/* Finds where rows end in an input's raw bytes.
 *
 * Rows end in decoded text, and a decoder does not tell which byte gave which character. So a
 * coarse finder goes through the bytes in strides and notes the last stride in which a row ends;
 * then an exact one takes that one stride byte by byte. */
#include "format/input_text.h"

enum { STRIDE = 256 };

typedef struct {
    RtDecoder *decoder; /* NULL where records are cut as bytes */
    RtRowFinder *rows;
    bool row_ended;
} Finder;

struct RtCutter {
    RtJob *job;
    Finder coarse;
    Finder exact;
};

static bool take_text(void *data, const char *text, size_t size)
{
    Finder *finder = data;
    finder->row_ended |= finder->rows && finder->rows->feed(finder->rows, text, size);
    return true;
}

/* Whether a row ends among these bytes. */
static bool find_end(Finder *finder, const char *bytes, size_t size)
{
    finder->row_ended = false;
    if (finder->decoder)
        rt_decoder_feed(finder->decoder, bytes, size);
    else
        take_text(finder, bytes, size);
    return finder->row_ended;
}

/* A mark at the head of a UTF-16 or UTF-32 file gives the byte order of all of it. */
static size_t mark_size(const RtInput *input, RtCell head)
{
    static const RtCell marks[] = {
        {"\xFF\xFE\0\0", 4}, {"\0\0\xFE\xFF", 4}, {"\xFF\xFE", 2}, {"\xFE\xFF", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(marks) && !rt_charset_is_utf8(input->encoding); i++)
        if (rt_starts_with(head, marks[i]))
            return marks[i].size;
    return 0;
}

static void start_finder(Finder *finder, const RtInput *input, RtCell head)
{
    if (!input->format->row_finder_new)
        return;
    if (!input->cuts_bytes) {
        finder->decoder = rt_decoder_new(input->encoding, take_text, finder);
        find_end(finder, head.text, mark_size(input, head));
    }
    finder->rows = input->format->row_finder_new(input, head);
}

RtCutter *rt_cutter_new(RtJob *job, size_t input, const void *head, size_t head_size)
{
    RtCell start = {head ? head : "", head_size};
    RtCutter *cutter = g_new0(RtCutter, 1);
    cutter->job = rt_job_ref(job);
    start_finder(&cutter->coarse, job->inputs->pdata[input], start);
    start_finder(&cutter->exact, job->inputs->pdata[input], start);
    return cutter;
}

size_t rt_cutter_feed(RtCutter *cutter, const void *bytes, size_t size)
{
    if (!cutter->coarse.rows)
        return 0;
    const char *start = bytes;
    size_t from = 0;
    size_t to = 0;
    for (size_t at = 0; at < size; at += STRIDE) {
        if (find_end(&cutter->coarse, start + at, MIN(size - at, STRIDE))) {
            from = at;
            to = MIN(at + STRIDE, size);
        }
    }

    size_t cut = 0;
    find_end(&cutter->exact, start, from);
    for (size_t at = from; at < to; at++)
        if (find_end(&cutter->exact, start + at, 1))
            cut = at + 1;
    find_end(&cutter->exact, start + to, size - to);
    return cut;
}

static void clear_finder(Finder *finder)
{
    g_clear_pointer(&finder->decoder, rt_decoder_free);
    if (finder->rows)
        finder->rows->free(finder->rows);
}

void rt_cutter_free(RtCutter *cutter)
{
    if (!cutter)
        return;
    clear_finder(&cutter->coarse);
    clear_finder(&cutter->exact);
    rt_job_unref(cutter->job);
    g_free(cutter);
}
