#include "format/fill_down.h"

#include <inttypes.h>

/* The latest value of one column. */
typedef struct {
    const RtColumn *column;
    GString *text; /* empty until there has been one */
    bool clean;
    uint64_t unknown_line; /* of the bad row that may have held a later one; or 0 */
} Above;

struct RtFillDown {
    size_t count;
    Above columns[];
};

RtFillDown *rt_fill_down_new(const RtInput *input)
{
    if (!input->fills_down)
        return NULL;
    RtFillDown *fill = g_malloc0(sizeof *fill + input->read->len * sizeof(Above));
    for (guint i = 0; i < input->read->len; i++) {
        const RtColumn *column = input->read->pdata[i];
        if (column->fills_down)
            fill->columns[fill->count++] = (Above){column, .text = g_string_new(NULL)};
    }
    return fill;
}

void rt_fill_down_free(RtFillDown *fill)
{
    for (size_t i = 0; i < fill->count; i++)
        g_string_free(fill->columns[i].text, TRUE);
    g_free(fill);
}

bool rt_fill_down(RtFillDown *fill, RtReporter *reporter, RtRow *row)
{
    bool clean = row->clean;
    for (Above *above = fill->columns; above < fill->columns + fill->count; above++) {
        RtCell *cell = &row->cells[above->column->index];
        if (rt_cell_is_unknown(*cell)) {
            above->unknown_line = row->origins[row->input].line;
        } else if (cell->size > 0) {
            rt_text_append(rt_text_clear(above->text), cell->text, cell->size);
            above->clean = clean;
            above->unknown_line = 0;
        } else if (above->unknown_line) {
            *cell = RT_UNKNOWN;
            if (!rt_reject(reporter, row, above->column->name,
                           "the value to fill in may stand on line %" PRIu64
                           ", which could not be read; correct that line",
                           above->unknown_line))
                return false;
        } else if (above->text->len > 0) {
            *cell = (RtCell){above->text->str, above->text->len};
            row->clean &= above->clean;
        }
    }
    return true;
}
