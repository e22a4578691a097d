#include "format/fixed/filler.h"

#include "format/input_text.h"

void rt_filler_init(RtFiller *filler, RtCell fill, RtLineTaker take, void *data)
{
    *filler = (RtFiller){fill, take, data, .line = g_string_new(NULL)};
}

void rt_filler_clear(RtFiller *filler)
{
    g_string_free(filler->line, TRUE);
}

static bool is_filler(RtCell line, RtCell fill)
{
    return fill.size > 0 && rt_starts_with(line, fill) &&
           memcmp(line.text, line.text + fill.size, line.size - fill.size) == 0;
}

bool rt_filler_take(RtFiller *filler, RtCell line, uint64_t number)
{
    RtCell held = {filler->line->str, filler->line->len};
    if (filler->count > 0 && rt_same_bytes(line, held)) {
        filler->count++;
        return true;
    }
    for (; filler->count > 0; filler->count--)
        if (!filler->take(filler->data, held, filler->first++))
            return false;
    if (!is_filler(line, filler->fill))
        return filler->take(filler->data, line, number);
    rt_text_append(rt_text_clear(filler->line), line.text, line.size);
    filler->first = number;
    filler->count = 1;
    return true;
}
