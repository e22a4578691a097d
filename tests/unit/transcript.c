#include "transcript.h"

#include "packed_reader.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

RtJob *load_input(const char *attributes, const char *children)
{
    g_autofree char *text =
        g_strdup_printf("<job version='1'><input on-error='reject' %s>%s</input>"
                        "<output format='csv'/></job>",
                        attributes, children);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("rowtree-job-XXXXXX", &path, &error);
    g_assert_no_error(error);
    g_assert_cmpint(write(file, text, strlen(text)), ==, (ssize_t)strlen(text));
    close(file);
    RtJob *job = rt_job_load(path, NULL, &error);
    g_unlink(path);
    g_assert_no_error(error);
    return job;
}

void append_escaped(GString *out, RtCell text)
{
    g_string_append(out, " <");
    for (size_t i = 0; i < text.size; i++) {
        guchar byte = (guchar)text.text[i];
        if (byte < ' ' || byte == '\\' || byte == '>')
            g_string_append(g_string_append_c(out, '\\'),
                            (char[]){(char)('0' + byte / 16), "0123456789ABCDEF"[byte % 16], 0});
        else
            g_string_append_c(out, (char)byte);
    }
    g_string_append_c(out, '>');
}

typedef struct {
    RtStage stage;
    RtSink sink;
    const RtInput *input;
    bool terse;
    GString *out;
} Scribe;

static void note_cell(Scribe *scribe, const RtRow *row, RtCell cell)
{
    if (!cell.text || rt_cell_is_unknown(cell)) {
        g_string_append(scribe->out, cell.text ? " ?" : " NULL");
        return;
    }
    g_assert_cmpint(rt_text_grade(cell), >=, row->clean ? RT_TEXT_CLEAN : RT_TEXT_VALID);
    if (row->clean) /* for a sanitizer to see */
        (void)((const volatile char *)cell.text)[cell.size + RT_SLACK - 1];
    append_escaped(scribe->out, cell);
}

static bool note_row(RtStage *stage, RtRow *row)
{
    Scribe *scribe = (Scribe *)stage;
    g_string_append_printf(scribe->out, "row %" PRIu64, row->origins[0].line);
    append_escaped(scribe->out, row->origins[0].raw);
    for (guint i = 0; i < scribe->input->read->len; i++) {
        RtCell *cell = &row->cells[((const RtColumn *)scribe->input->read->pdata[i])->index];
        note_cell(scribe, row, *cell);
        *cell = rt_cell_of("left by a later stage");
    }
    g_string_append_c(scribe->out, '\n');
    return true;
}

static bool note_fault(RtSink *sink, const RtReject *reject, G_GNUC_UNUSED GError **error)
{
    Scribe *scribe = (Scribe *)(void *)((char *)sink - offsetof(Scribe, sink));
    g_assert_true(g_utf8_validate(reject->message, -1, NULL));
    g_assert_cmpint(rt_text_grade((RtCell){reject->row, reject->row_size}), >, RT_TEXT_BROKEN);
    g_string_append_printf(scribe->out, "fault %" PRIu64 "%s%s\n", reject->line,
                           scribe->terse ? "" : " ", scribe->terse ? "" : reject->reason);
    return true;
}

static bool feed_in_pieces(RtReader *reader, RtCell bytes, Reading reading)
{
    for (size_t at = 0; at < bytes.size;) {
        reading.seed = reading.seed * 1664525 + 1013904223;
        size_t size = reading.longest ? 1 + (reading.seed >> 8) % reading.longest : bytes.size;
        size = MIN(size, bytes.size - at);
        /* A copy of its own, so that a sanitizer sees reads past it, and later ones. */
        g_autofree char *piece = g_memdup2(bytes.text + at, size);
        if (!reader->feed(reader, piece, size))
            return false;
        at += size;
    }
    return reader->finish(reader);
}

GString *transcribe(const RtJob *job, RtCell bytes, Reading reading)
{
    const RtInput *input = job->inputs->pdata[0];
    Scribe scribe = {.stage.row = note_row,
                     .sink.reject = note_fault,
                     .input = input,
                     .terse = reading.terse,
                     .out = g_string_new(NULL)};
    RtReporter reporter;
    rt_reporter_init(&reporter, job, &scribe.sink, NULL);

    RtReader *reader = NULL;
    if (reading.name) {
        reader = rt_file_reader_new(&reporter, input, reading.name, reading.name, &scribe.stage);
    } else if (input->format->has_names) {
        RtRows rows;
        rt_rows_init(&rows, &reporter, input, "in", &scribe.stage);
        reader = rt_csv_reader_new(&rows, reading.scan);
    } else {
        reader = rt_reader_new(&reporter, input, "in", "in", &scribe.stage);
    }
    bool succeeded = feed_in_pieces(reader, bytes, reading);
    g_assert_true(succeeded == !reporter.report.error);
    if (!succeeded)
        g_string_append(scribe.out, "failed\n");
    reader->free(reader);
    rt_reporter_clear(&reporter);
    return scribe.out;
}

void assert_readings_agree(const RtJob *job, RtCell bytes, guint32 seed)
{
    const Reading readings[] = {
        {.scan = rt_fastest_scan()},
        {.scan = rt_fastest_scan(), .longest = 1 + seed % 7, .seed = seed},
        {.scan = rt_scan_portably, .longest = 300, .seed = seed},
    };
    g_autoptr(GString) expected = transcribe(job, bytes, (Reading){0});
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
        g_autoptr(GString) found = transcribe(job, bytes, readings[i]);
        g_assert_cmpstr(found->str, ==, expected->str);
    }
}

void fuzz_reader(const char *const inputs[][2], RtJob **jobs, size_t count, RtCell data)
{
    if (data.size == 0)
        return;
    size_t picked = (guchar)data.text[0] % count;
    if (!jobs[picked])
        jobs[picked] = load_input(inputs[picked][0], inputs[picked][1]);
    assert_readings_agree(jobs[picked], (RtCell){data.text + 1, data.size - 1}, (guint32)data.size);
}
