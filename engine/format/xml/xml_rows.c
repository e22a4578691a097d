#include "format/xml/xml_rows.h"

#include "run/row_queue.h"

#include <inttypes.h>

typedef struct {
    size_t level;
    unsigned times; /* that its node has stood in the open level: 0, 1, or 2 for more */
    bool is_null;
    size_t start; /* in the level's texts */
    size_t size;
    GString *joined; /* holds the text instead, for a column with joined-by */
} Value;

typedef struct {
    GArray *columns;     /* size_t: their indexes */
    RtRowQueue *waiting; /* NULL if the start tag has all the values */

    uint64_t line;
    uint64_t repeat_line; /* of the first node that stood twice; or 0 */
    size_t size_above;    /* of the values that the levels above had when it opened */
    GString *texts;
    size_t size; /* of those, and of the joined ones */
    bool has_rows;
} Level;

struct RtXmlRows {
    RtRows *rows;
    size_t column_count;
    Value *values; /* by column index */
    Level *levels;
    size_t level_count;
    size_t closing; /* the level whose waiting rows are leaving */
};

static void add_node(RtXmlRows *self, const RtXmlNode *node)
{
    Level *level = &self->levels[node->level];
    for (guint i = 0; i < node->columns->len; i++) {
        const RtColumn *column = node->columns->pdata[i];
        g_array_append_val(level->columns, column->index);
        self->values[column->index].level = node->level;
        self->values[column->index].joined = column->joined_by ? g_string_new(NULL) : NULL;
    }
    bool in_start_tag = !node->fixed && node->parent->begins_level;
    if (!in_start_tag && !level->waiting)
        level->waiting = rt_row_queue_new(self->rows->reporter, self->column_count);
}

RtXmlRows *rt_xml_rows_new(RtRows *rows, const GPtrArray *nodes)
{
    RtXmlRows *self = g_new0(RtXmlRows, 1);
    self->rows = rows;
    self->column_count = rows->reporter->job->columns->len;
    self->values = g_new0(Value, self->column_count);
    size_t deepest = 0;
    for (guint i = 0; i < nodes->len; i++)
        deepest = MAX(deepest, ((const RtXmlNode *)nodes->pdata[i])->level);
    self->level_count = deepest + 1;
    self->levels = g_new0(Level, self->level_count);
    for (size_t i = 0; i < self->level_count; i++) {
        self->levels[i].columns = g_array_new(FALSE, FALSE, sizeof(size_t));
        self->levels[i].texts = g_string_new(NULL);
    }
    for (guint i = 0; i < nodes->len; i++)
        if (((const RtXmlNode *)nodes->pdata[i])->columns)
            add_node(self, nodes->pdata[i]);
    return self;
}

void rt_xml_rows_free(RtXmlRows *self)
{
    for (Level *level = self->levels; level < self->levels + self->level_count; level++) {
        g_array_unref(level->columns);
        g_string_free(level->texts, TRUE);
        g_clear_pointer(&level->waiting, rt_row_queue_free);
    }
    for (size_t i = 0; i < self->column_count; i++)
        if (self->values[i].joined)
            g_string_free(self->values[i].joined, TRUE);
    g_free(self->levels);
    g_free(self->values);
    g_free(self);
}

void rt_xml_rows_open(RtXmlRows *self, size_t number, uint64_t line)
{
    Level *level = &self->levels[number];
    for (guint i = 0; i < level->columns->len; i++)
        self->values[g_array_index(level->columns, size_t, i)].times = 0;
    g_string_truncate(level->texts, 0);
    level->size = 0;
    level->line = line;
    level->repeat_line = 0;
    level->has_rows = false;
    if (number > 0) {
        level[-1].has_rows = true;
        level->size_above = level[-1].size_above + level[-1].size;
    }
}

static bool add_joined(RtXmlRows *self, const RtColumn *column, RtCell text, uint64_t line)
{
    Value *value = &self->values[column->index];
    Level *level = &self->levels[value->level];
    if (!rt_rows_value(self->rows, text).text)
        return true;
    const char *between = value->times > 0 ? column->joined_by : "";
    level->size += strlen(between) + text.size;
    if (level->size_above + level->size > self->rows->input->max_row)
        return rt_rows_stop_too_long(self->rows, line);
    if (value->times == 0)
        g_string_truncate(value->joined, 0);
    g_string_append_len(g_string_append(value->joined, between), text.text, (gssize)text.size);
    value->times = 1;
    return true;
}

bool rt_xml_rows_set(RtXmlRows *self, const RtColumn *column, RtCell text, uint64_t line)
{
    Value *value = &self->values[column->index];
    Level *level = &self->levels[value->level];
    if (value->joined)
        return add_joined(self, column, text, line);
    if (value->times > 0) {
        value->times = 2;
        level->repeat_line = level->repeat_line ? level->repeat_line : line;
        return true;
    }
    level->size += text.size;
    if (level->size_above + level->size > self->rows->input->max_row)
        return rt_rows_stop_too_long(self->rows, line);
    bool is_null = !rt_rows_value(self->rows, text).text;
    *value = (Value){value->level, 1, is_null, level->texts->len, text.size, NULL};
    g_string_append_len(level->texts, text.text, (gssize)text.size);
    return true;
}

/* Until a row is delivered it has no serial, and that field holds the line of its repeated node. */
static uint64_t *repeat_line_of(RtRow *row)
{
    return &row->origins[row->input].serial;
}

static void put_values(const RtXmlRows *self, const Level *level, RtRow *row)
{
    for (guint i = 0; i < level->columns->len; i++) {
        size_t index = g_array_index(level->columns, size_t, i);
        const Value *value = &self->values[index];
        if (value->times > 1)
            row->cells[index] = RT_UNKNOWN;
        else if (value->times == 1 && value->joined)
            row->cells[index] = (RtCell){value->joined->str, value->joined->len};
        else if (value->times == 1 && !value->is_null)
            row->cells[index] = (RtCell){level->texts->str + value->start, value->size};
    }
    if (!*repeat_line_of(row))
        *repeat_line_of(row) = level->repeat_line;
}

static const char *repeated_column(const RtXmlRows *self, const RtRow *row)
{
    const GPtrArray *read = self->rows->input->read;
    const RtColumn *deepest = NULL;
    for (guint i = 0; i < read->len; i++) {
        const RtColumn *column = read->pdata[i];
        if (rt_cell_is_unknown(row->cells[column->index]) &&
            (!deepest || self->values[column->index].level > self->values[deepest->index].level))
            deepest = column;
    }
    return deepest ? deepest->name : NULL;
}

static bool deliver(RtXmlRows *self, RtRow *row)
{
    RtRows *rows = self->rows;
    if (*repeat_line_of(row) &&
        !rt_reject(rows->reporter, row, repeated_column(self, row),
                   "its node stands twice, and the row has room for one (a repeat is on line "
                   "%" PRIu64 "); make it the key, set joined-by, or pick one with [1], "
                   "[@name=\"…\"] or [Child=\"…\"] in its path",
                   *repeat_line_of(row)))
        return false;
    return (!rows->fill || rt_fill_down(rows->fill, rows->reporter, row)) &&
           rows->next->row(rows->next, row);
}

/* Adds the values of the closing level and of those above it, as far as they are known. */
static bool send_up(void *data, RtRow *row)
{
    RtXmlRows *self = data;
    for (const Level *level = &self->levels[self->closing];; level--) {
        put_values(self, level, row);
        if (level == self->levels)
            return deliver(self, row);
        if (level[-1].waiting)
            return rt_row_queue_add(level[-1].waiting, row);
    }
}

static bool has_values(const RtXmlRows *self, const Level *level)
{
    for (guint i = 0; i < level->columns->len; i++)
        if (self->values[g_array_index(level->columns, size_t, i)].times > 0)
            return true;
    return false;
}

bool rt_xml_rows_close(RtXmlRows *self, size_t number)
{
    Level *level = &self->levels[number];
    self->closing = number;
    if (level->has_rows) {
        if (!level->waiting)
            return true;
        bool goes_on = rt_row_queue_visit(level->waiting, send_up, self);
        rt_row_queue_reset(level->waiting);
        return goes_on;
    }
    /* A bare root is how a document says that there are no rows. */
    if (number == 0 && !has_values(self, level))
        return true;

    RtRows *rows = self->rows;
    rt_rows_begin(rows, level->line, RT_NULL, false);
    memset(rows->row.cells, 0, self->column_count * sizeof(RtCell));
    *repeat_line_of(&rows->row) = 0;
    return send_up(self, &rows->row);
}
