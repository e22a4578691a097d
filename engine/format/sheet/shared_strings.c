#include "format/sheet/shared_strings.h"

#include "format/sheet/cell_text.h"

/* Strings are numbered in the order of their first use. So most look-ups go through the files in
 * order, or come back to a few pages. */
enum { PAGE_BYTES = 2048, PAGE_COUNT = 8192 };

typedef struct {
    RtSpool *spool;
    char *pages;
    uint64_t held[PAGE_COUNT]; /* the number of the page in each place, plus 1 */
} CachedFile;

struct RtSharedStrings {
    RtRichText rich;
    CachedFile texts;
    CachedFile offsets; /* uint64_t: where each string starts, and the last one ends */
    uint64_t count;
};

bool rt_rich_text_open(RtRichText *rich, const RtTag *tag)
{
    if (rich->is_in_text)
        return rt_workbook_fail_damaged(rich->book, "a string has an element in its text");
    rich->is_in_text = rt_tag_is(tag, "t");
    rich->start = rich->text->len;
    return rich->is_in_text || rt_tag_is(tag, "r");
}

void rt_rich_text_close(RtRichText *rich)
{
    if (rich->is_in_text)
        rt_decode_escapes(rich->text, rich->start);
    rich->is_in_text = false;
}

static bool fail_with(RtWorkbook *book, GError *error)
{
    if (rt_workbook_goes_on(book))
        book->error = error;
    else
        g_error_free(error);
    book->next = RT_NEXT_NOTHING;
    return false;
}

static void store(RtSharedStrings *strings, const GString *text)
{
    GError *error = NULL;
    uint64_t end = rt_spool_size(strings->texts.spool) + text->len;
    if (!rt_spool_write(strings->texts.spool, text->str, text->len, &error) ||
        !rt_spool_write(strings->offsets.spool, &end, sizeof end, &error))
        fail_with(strings->rich.book, error);
}

static bool on_open(void *data, const RtTag *tag)
{
    RtSharedStrings *strings = data;
    return tag->depth > 1 ? rt_rich_text_open(&strings->rich, tag)
                          : tag->depth == 0 || rt_tag_is(tag, "si");
}

static void on_close(void *data, const RtTag *tag)
{
    RtSharedStrings *strings = data;
    rt_rich_text_close(&strings->rich);
    if (tag->depth == 1) {
        store(strings, strings->rich.text);
        rt_text_clear(strings->rich.text);
        strings->count++;
    }
}

static void on_text(void *data, RtCell text)
{
    rt_rich_text_add(&((RtSharedStrings *)data)->rich, text);
}

static void open_file(CachedFile *file, const char *scratch_folder)
{
    file->spool = rt_spool_new(scratch_folder);
    file->pages = g_malloc((size_t)PAGE_COUNT * PAGE_BYTES);
}

RtSharedStrings *rt_shared_strings_read(RtWorkbook *book, const char *path)
{
    RtSharedStrings *strings = g_new0(RtSharedStrings, 1);
    strings->rich = (RtRichText){book, .text = g_string_new(NULL)};
    open_file(&strings->texts, book->scratch_folder);
    open_file(&strings->offsets, book->scratch_folder);
    store(strings, strings->rich.text);
    GError *error = NULL;
    if (path &&
        rt_read_part(book, path, &(RtPartReader){on_open, on_close, .text = on_text}, strings) &&
        (!rt_spool_seal(strings->texts.spool, &error) ||
         !rt_spool_seal(strings->offsets.spool, &error)))
        fail_with(book, error);
    return strings;
}

void rt_shared_strings_free(RtSharedStrings *strings)
{
    rt_spool_free(strings->texts.spool);
    rt_spool_free(strings->offsets.spool);
    g_free(strings->texts.pages);
    g_free(strings->offsets.pages);
    g_string_free(strings->rich.text, TRUE);
    g_free(strings);
}

static bool read_cached(RtWorkbook *book, CachedFile *file, uint64_t offset, char *to, size_t size)
{
    while (size > 0) {
        uint64_t number = offset / PAGE_BYTES, start = number * PAGE_BYTES;
        char *page = file->pages + number % PAGE_COUNT * PAGE_BYTES;
        GError *error = NULL;
        if (file->held[number % PAGE_COUNT] != number + 1 &&
            !rt_spool_read(file->spool, start, page,
                           MIN(PAGE_BYTES, rt_spool_size(file->spool) - start), &error))
            return fail_with(book, error);
        file->held[number % PAGE_COUNT] = number + 1;
        size_t part = MIN(size, start + PAGE_BYTES - offset);
        to = rt_copy(to, page + (offset - start), part);
        offset += part;
        size -= part;
    }
    return true;
}

void rt_shared_strings_append(RtSharedStrings *strings, uint64_t number, GString *out)
{
    RtWorkbook *book = strings->rich.book;
    uint64_t range[2] = {0};
    if (number >= strings->count) {
        rt_workbook_fail_damaged(book, "a cell points to a string that is not there");
    } else if (read_cached(book, &strings->offsets, number * sizeof *range, (char *)range,
                           sizeof range)) {
        size_t size = range[1] - range[0];
        char *to = rt_text_reserve(out, size);
        rt_text_end_at(out,
                       read_cached(book, &strings->texts, range[0], to, size) ? to + size : to);
    }
}
