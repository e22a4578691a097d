#include "store/source.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

enum { PIECE_SIZE = 256 << 10, WRITEBACK_STEP = 2 << 20 };

Source *source_new(Store *store, size_t input, const History *history, Tick edition)
{
    Source *source = g_new(Source, 1);
    *source = (Source){
        .store = store,
        .input = input,
        .history = history_copy(history),
        .edition = edition,
        .seams = g_array_new(false, false, sizeof(uint64_t)),
        .digest = XXH3_createState(),
        .fd = -1,
    };
    return source;
}

void source_rest(Source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}

void source_free(Source *source)
{
    source_rest(source);
    XXH3_freeState(source->digest);
    g_array_unref(source->seams);
    history_free(source->history);
    g_free(source);
}

static bool cannot(const char *verb, const Source *source, GError **error)
{
    g_autofree char *name = rt_printable(source->history->name, strlen(source->history->name));
    return rt_fail_errno(error, "cannot %s %s/input/%s", verb, store_path(source->store), name);
}

static bool wake(Source *source, GError **error)
{
    if (source->fd < 0)
        source->fd =
            openat(store_inputs(source->store), source->history->name, O_RDONLY | O_CLOEXEC);
    return source->fd >= 0 || cannot("open", source, error);
}

static bool read_at(Source *source, void *bytes, size_t size, uint64_t offset, GError **error)
{
    return wake(source, error) &&
           (rt_pread_all(source->fd, bytes, size, (off_t)offset) || cannot("read", source, error));
}

bool source_compare(Source *source, bool *extends, GError **error)
{
    const History *history = source->history;
    *extends = false;
    if (history->length == 0 || source->length < history->length)
        return true;
    char piece[PIECE_SIZE];
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    bool read = true;
    for (uint64_t offset = 0; read && offset < history->length; offset += sizeof piece) {
        size_t size = MIN(sizeof piece, history->length - offset);
        read = read_at(source, piece, size, offset, error);
        if (read)
            XXH3_128bits_update(state, piece, size);
    }
    *extends = read && XXH128_isEqual(XXH3_128bits_digest(state),
                                      XXH128_hashFromCanonical(&history->digest));
    XXH3_freeState(state);
    return read;
}

void source_start(Source *source, RtRun *run, uint64_t frozen)
{
    const char *name = source->history->name;
    g_autofree char *path = g_build_filename(store_path(source->store), "input", name, NULL);
    source->frozen = frozen;
    source->fed = 0;
    XXH3_128bits_reset(source->digest);
    rt_run_open(run, source->input, name, path);
    rt_run_skip(run, frozen > 0);
}

static uint64_t earlier_of(uint64_t found, uint64_t candidate, uint64_t after)
{
    return candidate > after && candidate < found ? candidate : found;
}

/* `seams` is sorted. */
static uint64_t first_after(const GArray *seams, uint64_t offset)
{
    size_t low = 0, high = seams->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(seams, uint64_t, middle) > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low < seams->len ? g_array_index(seams, uint64_t, low) : UINT64_MAX;
}

/* The next offset at which a row ends whatever the bytes say. */
static uint64_t next_seam(const Source *source, uint64_t after)
{
    uint64_t seam = first_after(source->seams, after);
    if (!source->extends)
        return seam;
    seam = earlier_of(seam, first_after(source->history->seams, after), after);
    seam = earlier_of(seam, source->history->length, after);
    return earlier_of(seam, source->frozen, after);
}

bool source_feed(Source *source, RtRun *run, uint64_t end, GError **error)
{
    char piece[PIECE_SIZE];
    uint64_t start = source->fed, seam = next_seam(source, start);
    size_t size = MIN(sizeof piece, MIN(end, seam) - start);
    if (!read_at(source, piece, size, start, error))
        return false;
    source->fed += size;
    /* Sets the disk to work now, so that little is left for the sync before the commit. */
    if (source->fed / WRITEBACK_STEP != start / WRITEBACK_STEP)
        sync_file_range(source->fd, 0, (off_t)(source->fed / WRITEBACK_STEP * WRITEBACK_STEP),
                        SYNC_FILE_RANGE_WRITE);
    XXH3_128bits_update(source->digest, piece, size);
    bool going = rt_run_feed(run, piece, size) && (source->fed != seam || rt_run_end_row(run));
    if (!going)
        g_propagate_error(error, g_error_copy(rt_run_report(run)->error));
    else if (source->fed == source->frozen)
        rt_run_skip(run, false);
    return going;
}

bool source_sync(Source *source, GError **error)
{
    if (!wake(source, error) || (fdatasync(source->fd) < 0 && !cannot("sync", source, error)))
        return false;
    g_autofree char *folder = path_folder(source->history->name);
    return source->edition == source->history->edition ||
           store_sync_names(source->store, folder, error);
}

static bool follows_line_feed(const Source *source, uint64_t offset)
{
    char last;
    return rt_pread_all(source->fd, &last, 1, (off_t)offset - 1) && last == '\n';
}

/* With no head, a history only errs on the side of waiting. */
static GBytes *read_head(const Source *source)
{
    char head[HISTORY_HEAD_SIZE];
    size_t size = MIN(sizeof head, source->fed);
    return g_bytes_new(head, rt_pread_all(source->fd, head, size, 0) ? size : 0);
}

void source_record(const Source *source, History *history, bool with_head)
{
    g_bytes_unref(history->head);
    history->head = with_head ? read_head(source) : g_bytes_new(NULL, 0);
    g_array_set_size(history->seams, 0);
    for (uint64_t seam = 0; (seam = next_seam(source, seam)) < source->fed;) {
        bool is_new = !source->extends || seam >= source->history->length;
        if (!is_new || !follows_line_feed(source, seam))
            g_array_append_val(history->seams, seam);
    }
    history->edition = source->edition;
    history->length = source->fed;
    history->frozen = source->frozen;
    XXH128_canonicalFromHash(&history->digest, XXH3_128bits_digest(source->digest));
}
