/* Fixed width: where its rows end, and its row for the table of formats. */
#include "format/fixed/binary_reader.h"
#include "format/fixed/fixed_lines.h"
#include "format/fixed/fixed_reader.h"
#include "format/flat/flat.h"

typedef struct {
    RtRowFinder finder;
    RtFixedLayout layout;
    RtFixedLines *lines;
} Finder;

static bool find_row_end(RtRowFinder *finder, const char *text, size_t size)
{
    RtFixedLines *lines = ((Finder *)finder)->lines;
    size_t waiting = rt_fixed_lines_waiting(lines) + size;
    rt_fixed_lines_feed(lines, text, size);
    return rt_fixed_lines_waiting(lines) < waiting;
}

static void free_finder(void *finder)
{
    Finder *self = finder;
    rt_fixed_lines_free(self->lines);
    rt_fixed_layout_clear(&self->layout);
    g_free(self);
}

static bool ignore_row(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *text,
                       G_GNUC_UNUSED size_t size)
{
    return true;
}

static RtRowFinder *finder_new(const RtInput *input, G_GNUC_UNUSED RtCell head)
{
    if (input->cuts_bytes)
        return rt_binary_finder_new(input);
    Finder *self = g_new0(Finder, 1);
    self->finder = (RtRowFinder){find_row_end, free_finder};
    rt_fixed_layout_init(&self->layout, input);
    self->lines = rt_fixed_lines_new(input, &self->layout, ignore_row, NULL);
    return &self->finder;
}

static RtReader *reader_new(const RtRows *rows)
{
    return rows->input->cuts_bytes ? rt_binary_reader_new(rows) : rt_fixed_reader_new(rows);
}

const RtFormat rt_fixed_format = {
    .name = "fixed",
    .title = "fixed width",
    .has_sizes = true,
    .match = "*.txt *.dat",
    .input_attributes = "newline width pad align copybook each block-fill " RT_LINES_ATTRIBUTES,
    .reader_new = reader_new,
    .row_finder_new = finder_new,
    .pattern = "%f.txt",
    .output_attributes = "width length block block-fill copybook " RT_FLAT_ATTRIBUTES,
    RT_FLAT_OUTPUT,
};
