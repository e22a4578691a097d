/* The sink whose paths file holds the documents themselves. A record's documents are written in
 * turns, and a failed run must print nothing, so both wait in scratch files. */
#include "base/csv_text.h"
#include "base/error.h"
#include "base/file.h"
#include "job/job.h"
#include "sink/sink.h"

#include <unistd.h>

enum { PIECE_SIZE = 64 * 1024 };

/* Text of any length: its start in a scratch file, its end in memory. */
typedef struct {
    int fd; /* -1 until it is needed */
    off_t spilled;
    GString *rest;
} Text;

typedef struct {
    Text document;
    size_t holder;
    bool is_document;
    char *value;
} Cell;

typedef struct {
    RtBaseSink base;
    int fd;
    Cell *cells;
    size_t cell_count;
    char *input;
    Text records;
    bool has_header;
} InlineSink;

static bool fail_to_spill(GError **error)
{
    return rt_fail_errno(error, "cannot use a scratch file in %s", g_get_tmp_dir());
}

static bool spill_if_long(Text *text, GError **error)
{
    if (text->rest->len < PIECE_SIZE)
        return true;
    if (text->fd < 0)
        text->fd = rt_scratch_file(g_get_tmp_dir());
    if (text->fd < 0 || !rt_pwrite_all(text->fd, text->rest->str, text->rest->len, text->spilled))
        return fail_to_spill(error);
    text->spilled += (off_t)text->rest->len;
    g_string_truncate(text->rest, 0);
    return true;
}

static void empty(Text *text)
{
    text->spilled = 0;
    g_string_truncate(text->rest, 0);
}

typedef bool (*PieceVisitor)(InlineSink *self, const char *bytes, size_t size, GError **error);

static bool visit_pieces(InlineSink *self, const Text *text, PieceVisitor visit, GError **error)
{
    char piece[PIECE_SIZE];
    for (off_t at = 0; at < text->spilled; at += PIECE_SIZE) {
        size_t size = MIN(PIECE_SIZE, text->spilled - at);
        if (!rt_pread_all(text->fd, piece, size, at))
            return fail_to_spill(error);
        if (!visit(self, piece, size, error))
            return false;
    }
    return visit(self, text->rest->str, text->rest->len, error);
}

static bool begin(RtSink *sink, RtRecord *record, G_GNUC_UNUSED GError **error)
{
    InlineSink *self = (InlineSink *)sink;
    g_free(self->input);
    self->input = g_strdup(record->input);
    for (size_t i = 0; i < self->cell_count; i++) {
        Cell *cell = &self->cells[i];
        empty(&cell->document);
        cell->is_document = record->cells[i].stem != NULL;
        cell->holder = record->cells[i].holder;
        g_free(cell->value);
        cell->value = g_strdup(record->cells[i].value);
    }
    return true;
}

static bool write_bytes(RtSink *sink, size_t cell, const void *bytes, size_t size, GError **error)
{
    InlineSink *self = (InlineSink *)sink;
    Text *document = &self->cells[cell].document;
    bool is_start = document->spilled == 0 && document->rest->len == 0;
    if (is_start && self->base.job->info.escapes_formulas && rt_csv_is_formula(bytes, size))
        g_string_append_c(document->rest, '\'');
    g_string_append_len(document->rest, bytes, (gssize)size);
    return spill_if_long(document, error);
}

static bool append_quoted(InlineSink *self, const char *bytes, size_t size, GError **error)
{
    GString *out = self->records.rest;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, bytes[i]);
    }
    return spill_if_long(&self->records, error);
}

static bool end(RtSink *sink, GError **error)
{
    InlineSink *self = (InlineSink *)sink;
    GString *out = self->records.rest;
    bool escape = self->base.job->info.escapes_formulas;
    for (size_t i = 0; i < self->cell_count; i++) {
        const Cell *cell = &self->cells[i];
        if (!cell->is_document) {
            rt_csv_append(out, cell->value, escape, ',');
            continue;
        }
        g_string_append_c(out, '"');
        if (!visit_pieces(self, &self->cells[cell->holder].document, append_quoted, error))
            return false;
        g_string_append(out, "\",");
    }
    rt_csv_append(out, self->input, escape, '\n');
    return spill_if_long(&self->records, error);
}

static bool print(InlineSink *self, const char *bytes, size_t size, GError **error)
{
    return rt_write_all(self->fd, bytes, size) || rt_fail_errno(error, "cannot write the records");
}

static bool commit(RtSink *sink, GError **error)
{
    InlineSink *self = (InlineSink *)sink;
    g_autoptr(GString) header = g_string_new(NULL);
    if (!self->has_header)
        rt_paths_append_header(header, self->base.job);
    self->has_header = true;
    return print(self, header->str, header->len, error) &&
           visit_pieces(self, &self->records, print, error);
}

static void reset(RtSink *sink)
{
    empty(&((InlineSink *)sink)->records);
}

static void free_text(Text *text)
{
    if (text->fd >= 0)
        close(text->fd);
    g_string_free(text->rest, TRUE);
}

static void destroy(RtSink *sink)
{
    InlineSink *self = (InlineSink *)sink;
    for (size_t i = 0; i < self->cell_count; i++) {
        free_text(&self->cells[i].document);
        g_free(self->cells[i].value);
    }
    free_text(&self->records);
    g_free(self->cells);
    g_free(self->input);
}

static const char *obstacle(const RtJob *job)
{
    if (job->info.compresses)
        return "compresses its documents";
    if (job->index)
        return "has an <index> of files";
    const char *encoding = job->info.encoding;
    if (g_ascii_strcasecmp(encoding, "UTF-8") != 0 && g_ascii_strcasecmp(encoding, "UTF8") != 0)
        return "writes another encoding";
    return NULL;
}

RtSink *rt_inline_sink_new(RtJob *job, int fd, GError **error)
{
    static const RtBaseSink methods = {
        .sink = {.begin = begin, .write = write_bytes, .end = end},
        .commit = commit,
        .reset = reset,
        .destroy = destroy,
    };
    const char *reason = obstacle(job);
    if (reason) {
        rt_fail_at(error, RT_ERROR_JOB, job->path, 0,
                   "--inline puts UTF-8 text into cells, but this job %s; use -o DIR", reason);
        return NULL;
    }
    InlineSink *self = rt_sink_new(&methods, sizeof *self, job);
    self->fd = fd;
    self->records = (Text){.fd = -1, .rest = g_string_new(NULL)};
    self->cell_count = job->output.cells->len;
    self->cells = g_new0(Cell, self->cell_count);
    for (size_t i = 0; i < self->cell_count; i++)
        self->cells[i].document = (Text){.fd = -1, .rest = g_string_new(NULL)};
    return &self->base.sink;
}
