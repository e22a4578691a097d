#include "sink/append_check.h"

#include "base/charset.h"
#include "base/file.h"
#include "filter/encode.h"
#include "format/flat/lines.h"

struct RtAppendCheck {
    const RtJob *job;
    GString *row_end; /* encoded; empty if its bytes depend on what stands before it */
    /* A file's name to the digest of its other columns. With no header, nothing else tells them. */
    GHashTable *published;
    GHashTable *staged;
};

typedef struct {
    RtFilter filter;
    GString *bytes;
} Collector;

static bool collect(RtFilter *filter, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Collector *)filter)->bytes, bytes, (gssize)size);
    return true;
}

/* The text's bytes, up to any character that the encoding lacks. */
static GString *encode(const RtOutput *output, RtCell text, bool continues)
{
    Collector collector = {{collect, rt_filter_finish_nothing, NULL}, g_string_new(NULL)};
    RtFilter *encoder = rt_encoder_new(output, continues, &collector.filter);
    encoder->write(encoder, text.text, text.size, NULL);
    encoder->free(encoder);
    return collector.bytes;
}

RtAppendCheck *rt_append_check_new(const RtJob *job)
{
    const RtOutput *output = &job->output;
    bool is_line_end = output->newline[strspn(output->newline, "\r\n")] == '\0';
    bool is_constant = is_line_end || rt_charset_is_stateless(output->encoding);
    RtAppendCheck *append_check = g_new(RtAppendCheck, 1);
    *append_check = (RtAppendCheck){
        .job = job,
        .row_end = encode(output, rt_cell_of(is_constant ? output->newline : ""), true),
        .published = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .staged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return append_check;
}

void rt_append_check_free(RtAppendCheck *append_check)
{
    g_string_free(append_check->row_end, TRUE);
    g_hash_table_unref(append_check->published);
    g_hash_table_unref(append_check->staged);
    g_free(append_check);
}

static bool holds_at(int fd, off_t offset, const GString *bytes)
{
    g_autoptr(GString) found = g_string_set_size(g_string_new(NULL), bytes->len);
    return offset >= 0 && rt_pread_all(fd, found->str, found->len, offset) &&
           g_string_equal(found, bytes);
}

static bool starts_with_header(const RtJob *job, int fd, const RtOthers *others)
{
    RtFlat flat;
    rt_flat_init(&flat, job);
    RtOutputBuffer buffer;
    rt_buffer_init(&buffer, NULL);
    size_t mark = job->output.adds_mark ? strlen(RT_BYTE_ORDER_MARK) : 0;
    rt_buffer_append(&buffer, RT_BYTE_ORDER_MARK, mark);
    rt_flat_append_header(&flat, others, &buffer);
    rt_flat_clear(&flat);

    size_t size = rt_buffer_position(&buffer);
    g_autoptr(GString) marked = encode(&job->output, (RtCell){buffer.start, size}, false);
    g_autoptr(GString) header =
        encode(&job->output, (RtCell){buffer.start + mark, size - mark}, false);
    rt_buffer_clear(&buffer);
    return holds_at(fd, 0, marked) || holds_at(fd, 0, header) ||
           holds_at(fd, 0, g_string_prepend(header, RT_BYTE_ORDER_MARK));
}

/* Notes the columns too. */
static bool matches_earlier_runs(RtAppendCheck *append_check, const char *name,
                                 const RtOthers *others)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < others->count; i++)
        rt_cell_append_key(names, others->names[i]);
    char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)names->str, names->len);
    g_hash_table_insert(append_check->staged, g_strdup(name), digest);
    const char *earlier = g_hash_table_lookup(append_check->published, name);
    return !earlier || g_str_equal(earlier, digest);
}

/* Records with no line ends show by their lengths whether the last is whole. */
static bool ends_with_record(const RtOutput *output, int fd, off_t size)
{
    const RtFlatLines *lines = output->lines;
    if (!lines || *output->newline || !output->width_in_bytes)
        return true;
    if (!lines->has_length_words) {
        size_t length = lines->length;
        if (length == 0 && lines->lines->len == 1)
            length = ((const RtFlatLine *)lines->lines->pdata[0])->width;
        return length == 0 || (size_t)size % length == 0;
    }
    off_t at = 0;
    for (guchar word[4]; at < size; at += word[0] << 8 | word[1])
        if (!rt_pread_all(fd, word, sizeof word, at) || (word[0] == 0 && word[1] <= sizeof word))
            return false;
    return at == size;
}

const char *rt_append_check_obstacle(RtAppendCheck *append_check, const char *name, int fd,
                                     off_t size, const RtOthers *others)
{
    const RtJob *job = append_check->job;
    if (size > 0 && !holds_at(fd, size - (off_t)append_check->row_end->len, append_check->row_end))
        return "its last row does not end in the job's newline and encoding, so a new row would "
               "run into it; end that row, or move the file away";
    if (!ends_with_record(&job->output, fd, size))
        return "its last record is not whole, so a new one would run into it; move the file away";

    if (!others || !rt_job_takes_columns_from_header(job))
        return NULL;
    bool agrees = job->output.header ? size == 0 || starts_with_header(job, fd, others)
                                     : matches_earlier_runs(append_check, name, others);
    return agrees ? NULL
                  : "the columns that the job does not name are not this file's, in its order; "
                    "name them in the job, or write to another file";
}

void rt_append_check_end_run(RtAppendCheck *append_check, bool was_published)
{
    GHashTableIter staged;
    g_hash_table_iter_init(&staged, append_check->staged);
    for (void *name, *digest; was_published && g_hash_table_iter_next(&staged, &name, &digest);) {
        g_hash_table_iter_steal(&staged);
        g_hash_table_insert(append_check->published, name, digest);
    }
    g_hash_table_remove_all(append_check->staged);
}
