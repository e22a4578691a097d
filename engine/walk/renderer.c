#include "walk/renderer.h"

void rt_put_backlog(RtOutputBuffer *buffer, RtBacklog *backlog)
{
    if (backlog->counted) {
        /* The elements around them are not empty, though there are no bytes to show for it. */
        buffer->nodes++;
        rt_buffer_drain_all(buffer);
        buffer->settled = ++buffer->drained;
    }
    if (rt_buffer_position(&backlog->buffer) == 0)
        return;
    buffer->nodes++;
    if (backlog->buffer.drained > 0) {
        rt_buffer_drain_all(buffer);
        GError *error = NULL;
        if (!buffer->reporter->stopped && !rt_spool_replay(backlog->spool, buffer->filter, &error))
            rt_stop(buffer->reporter, error);
        buffer->settled = buffer->drained += backlog->buffer.drained;
    }
    rt_buffer_append(buffer, backlog->buffer.start,
                     (size_t)(backlog->buffer.at - backlog->buffer.start));
}

void rt_append_record_piece(GString *out, const RtReporter *reporter, const RtTarget *target,
                            const RtPiece *piece)
{
    if (piece->kind == RT_PIECE_NOW)
        rt_append_now(out, reporter, piece->text);
    else if (piece->kind == RT_PIECE_SEQUENCE)
        rt_append_number(out, target->sequence);
    else
        g_string_append(out, piece->kind == RT_PIECE_ID ? target->id : target->input);
}
