#include "run/row_queue.h"

#include "base/items.h"
#include "base/row_codec.h"

struct RtRowQueue {
    RtReporter *reporter;
    RtRowCodec *codec;
    RtItems rows;
    RtUnpacked unpacked;
};

RtRowQueue *rt_row_queue_new(RtReporter *reporter, size_t column_count)
{
    size_t input_count = reporter->job->inputs->len;
    RtRowQueue *queue = g_new(RtRowQueue, 1);
    queue->reporter = reporter;
    queue->codec =
        rt_row_codec_new((RtRowShape){.column_count = column_count, .input_count = input_count});
    rt_items_init(&queue->rows, reporter->scratch_folder, RT_FOR_NOTHING);
    rt_unpacked_init(&queue->unpacked, reporter->job->columns->len, input_count);
    return queue;
}

void rt_row_queue_free(RtRowQueue *queue)
{
    rt_row_codec_free(queue->codec);
    rt_items_clear(&queue->rows);
    rt_unpacked_clear(&queue->unpacked);
    g_free(queue);
}

bool rt_row_queue_add(RtRowQueue *queue, const RtRow *row)
{
    GError *error = NULL;
    return rt_items_add(&queue->rows, rt_row_pack(queue->codec, row), RT_NULL, &error) ||
           rt_stop(queue->reporter, error);
}

bool rt_row_queue_visit(RtRowQueue *queue, bool (*visit)(void *data, RtRow *row), void *data)
{
    RtItemCursor cursor = {&queue->rows, .end = rt_items_end(&queue->rows)};
    GError *error = NULL;
    bool goes_on = true;
    for (RtCell packed; goes_on && rt_item_cursor_next(&cursor, &packed, &error) && packed.text;)
        goes_on = visit(data, rt_row_unpack(queue->codec, packed.text, &queue->unpacked));
    rt_item_cursor_clear(&cursor);
    return error ? rt_stop(queue->reporter, error) : goes_on;
}

void rt_row_queue_reset(RtRowQueue *queue)
{
    rt_items_reset(&queue->rows);
}
