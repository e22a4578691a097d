#include "output/size_probe.h"

#include "base/charset.h"
#include "filter/encode.h"
#include "output/file_name.h"
#include "run/writer.h"

typedef struct {
    RtFilter filter;
    uint64_t bytes;
} Counter;

struct RtSizeProbe {
    RtWriter *writer;
    Counter counter;
    RtFilter *encoder;
    uint64_t mark_size; /* of the byte-order mark, which `encoder` leaves out */
    RtFilter **filters;
    const RtOutbox *outbox; /* or NULL */
    RtTarget target;
    char id[RT_ID_SIZE + 1];
    bool is_open;
};

static bool count_bytes(RtFilter *filter, G_GNUC_UNUSED const char *bytes, size_t size,
                        G_GNUC_UNUSED GError **error)
{
    ((Counter *)filter)->bytes += size;
    return true;
}

static uint64_t size_of(const RtOutput *output, const char *text, bool continues)
{
    Counter counter = {{count_bytes, rt_filter_finish_nothing, NULL}, 0};
    RtFilter *encoder = rt_encoder_new(output, continues, &counter.filter);
    encoder->write(encoder, text, strlen(text), NULL);
    encoder->free(encoder);
    return counter.bytes;
}

RtSizeProbe *rt_size_probe_new(RtReporter *reporter)
{
    const RtOutput *output = &reporter->job->output;
    RtSizeProbe *probe = g_new(RtSizeProbe, 1);
    *probe = (RtSizeProbe){
        .writer = output->format->writer_new(reporter, true),
        .outbox = reporter->outbox,
        .counter = {{count_bytes, rt_filter_finish_nothing, NULL}, 0},
        .mark_size = size_of(output, " ", false) - size_of(output, " ", true) +
                     (output->adds_mark ? size_of(output, RT_BYTE_ORDER_MARK, true) : 0),
        .filters = g_new(RtFilter *, output->cells->len),
    };
    probe->encoder = rt_encoder_new(output, true, &probe->counter.filter);
    for (guint i = 0; i < output->cells->len; i++)
        probe->filters[i] =
            g_array_index(output->cells, RtOutputCell, i).passes ? NULL : probe->encoder;
    memset(probe->id, '0', RT_ID_SIZE);
    probe->target = (RtTarget){.filters = probe->filters, .id = probe->id};
    return probe;
}

void rt_size_probe_free(RtSizeProbe *probe)
{
    probe->writer->free(probe->writer);
    probe->encoder->free(probe->encoder);
    g_free(probe->filters);
    g_free(probe);
}

static bool probe_row(void *data, RtRow *row)
{
    RtSizeProbe *probe = data;
    if (row->bad)
        return true;
    if (!probe->is_open) {
        probe->is_open = true;
        probe->counter.bytes = probe->mark_size;
        /* The record before may not have ended yet. */
        probe->target.sequence = probe->outbox ? probe->outbox->sequence + 1 : 0;
        probe->target.input = row->origins[0].file;
        if (!probe->writer->begin(probe->writer, &probe->target, row))
            return false;
    }
    return probe->writer->row(probe->writer, row);
}

bool rt_size_probe_measure(RtSizeProbe *probe, RtRowQueue *rows, uint64_t *size)
{
    RtWriter *writer = probe->writer;
    if (!rt_row_queue_visit(rows, probe_row, probe))
        return false;
    if (!probe->is_open)
        return true;
    if (!writer->flush(writer))
        return false;
    uint64_t body = probe->counter.bytes;
    if (writer->preview && !writer->preview(writer))
        return false;
    *size = probe->counter.bytes;
    probe->counter.bytes = body;
    return true;
}

void rt_size_probe_reset(RtSizeProbe *probe)
{
    probe->is_open = false;
}
