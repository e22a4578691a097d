#include "format/rows.h"

void rt_rows_init(RtRows *rows, RtReporter *reporter, const RtInput *input, const char *file,
                  RtStage *next)
{
    *rows = (RtRows){
        .reporter = reporter,
        .input = input,
        .next = next,
        .file = file,
        .null_text = rt_cell_of(input->null_text),
        .fill = rt_fill_down_new(input),
        .row.cells = g_new0(RtCell, reporter->job->columns->len),
        .row.origins = g_new0(RtOrigin, reporter->job->inputs->len),
    };
    rows->origin = &rows->row.origins[input->index];
}

RtReader *rt_reader_new(RtReporter *reporter, const RtInput *input, const char *name,
                        const char *path, RtStage *next)
{
    RtRows rows;
    rt_rows_init(&rows, reporter, input, name, next);
    rows.path = path;
    return input->format->reader_new(&rows);
}

void rt_rows_clear(RtRows *rows)
{
    g_clear_pointer(&rows->fill, rt_fill_down_free);
    g_free(rows->row.cells);
    g_free(rows->row.origins);
}

GArray *rt_places_in_order(const GPtrArray *columns, size_t *field_count)
{
    GArray *places = g_array_sized_new(FALSE, FALSE, sizeof(RtPlace), columns->len);
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    size_t next = *field_count = 0;
    for (guint i = 0; i < columns->len; i++) {
        const RtColumn *column = columns->pdata[i];
        void *field = NULL;
        if (column->layout.size > 0 || column->position > 0 ||
            !g_hash_table_lookup_extended(fields, column->name, NULL, &field)) {
            next = column->position > 0 ? column->position : next + 1;
            *field_count = MAX(*field_count, next);
            field = GSIZE_TO_POINTER(next - 1);
            g_hash_table_insert(fields, (char *)column->name, field);
        }
        RtPlace place = {(uint32_t)column->index, GPOINTER_TO_UINT(field)};
        g_array_append_val(places, place);
    }
    return places;
}

void rt_rows_fill(RtRows *rows, RtCell value)
{
    const GPtrArray *read = rows->input->read;
    for (guint i = 0; i < read->len; i++)
        rows->row.cells[((const RtColumn *)read->pdata[i])->index] = value;
}

bool rt_rows_stop_too_long(RtRows *rows, uint64_t line)
{
    RtOrigin origin = {.file = rows->file, .line = line};
    return rt_stop_at(rows->reporter, &origin, NULL,
                      "the row is longer than max-row, %zu bytes; if it is meant to be, raise "
                      "<input max-row=\"…\">",
                      rows->input->max_row);
}
