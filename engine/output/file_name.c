#include "output/file_name.h"

#include "job/file_kind.h"
#include "value/typed.h"

#include <limits.h>

void rt_file_name_init(RtFileName *name)
{
    *name = (RtFileName){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
}

void rt_file_name_clear(RtFileName *name)
{
    g_string_free(name->stem, TRUE);
    g_string_free(name->extension, TRUE);
    g_string_free(name->member, TRUE);
}

const char *rt_record_input(const RtReporter *reporter, const RtRow *row)
{
    return row && !reporter->is_shuffled ? row->origins[0].file : reporter->input_name;
}

/* Writes control characters, `reserved` ones and a dot at the start of a part as %XX. */
static void append_escaped(GString *out, RtCell text, const char *reserved)
{
    if (text.size == 0)
        g_string_append_c(out, '_');
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.text[i];
        unsigned char before = i > 0 ? (unsigned char)text.text[i - 1] : 0;
        unsigned char after = i + 1 < text.size ? (unsigned char)text.text[i + 1] : 0;
        bool is_c1_control = (byte == 0xC2 && after >= 0x80 && after < 0xA0) ||
                             (before == 0xC2 && byte >= 0x80 && byte < 0xA0);
        bool hides = byte == '.' && (i == 0 || out->str[out->len - 1] == '/');
        if (g_ascii_iscntrl(byte) || is_c1_control || hides || strchr(reserved, byte))
            g_string_append_printf(out, "%%%02X", byte);
        else
            g_string_append_c(out, (char)byte);
    }
}

static void append_data(GString *out, RtCell text)
{
    append_escaped(out, text, "/\\:*?\"<>|%");
}

static size_t last_part_start(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static size_t extension_start(const char *path)
{
    const char *part = path + last_part_start(path);
    const char *dot = strrchr(part, '.');
    return dot && dot != part ? (size_t)(dot - path) : strlen(path);
}

/* orders.csv.gz has the stem of orders.csv, unless the job takes it as it is. */
static RtCell input_stem(const RtJob *job, const char *name)
{
    if (((const RtInput *)job->inputs->pdata[0])->max_unpacked == 0)
        return (RtCell){name, extension_start(name)};
    g_autofree char *unpacked = g_strndup(name, rt_unpacked_name_size(name));
    return (RtCell){name, extension_start(unpacked)};
}

static void append_piece(GString *out, const RtPiece *piece, const RtReporter *reporter,
                         size_t cell, const RtRow *row, const char *id)
{
    const char *input = rt_record_input(reporter, row);
    switch (piece->kind) {
    case RT_PIECE_COLUMN:
        append_data(out, row ? row->cells[piece->column->index] : RT_NULL);
        break;
    case RT_PIECE_CELL_NUMBER:
        g_string_append_printf(out, "%zu", cell);
        break;
    case RT_PIECE_CELL_NAME:
        append_data(
            out, rt_cell_of(g_array_index(reporter->job->output.cells, RtOutputCell, cell).name));
        break;
    case RT_PIECE_INPUT_STEM:
        append_escaped(out, input_stem(reporter->job, input), "");
        break;
    case RT_PIECE_INPUT:
        append_escaped(out, rt_cell_of(input), "");
        break;
    case RT_PIECE_SEQUENCE:
        g_string_append_printf(out, "%" G_GUINT64_FORMAT, reporter->outbox->sequence);
        break;
    case RT_PIECE_NOW:
        rt_append_now(out, reporter, piece->text);
        break;
    default:
        g_string_append(out, piece->kind == RT_PIECE_ID ? id : piece->text);
    }
}

static bool parts_fit(const RtFileName *name)
{
    const char *part = name->stem->str;
    for (const char *slash = NULL; (slash = strchr(part, '/')); part = slash + 1)
        if (slash - part > NAME_MAX)
            return false;
    return strlen(part) + name->extension->len <= NAME_MAX;
}

bool rt_file_name_make(RtFileName *name, const RtReporter *reporter, size_t cell, const RtRow *row,
                       const char *id)
{
    const RtOutput *output = &reporter->job->output;
    GString *path = g_string_truncate(name->stem, 0);
    for (guint i = 0; i < output->pattern->len; i++)
        append_piece(path, &g_array_index(output->pattern, RtPiece, i), reporter, cell, row, id);

    size_t stem_size = extension_start(path->str);
    g_string_assign(name->member, path->str + last_part_start(path->str));
    g_string_assign(name->extension,
                    output->compress == RT_COMPRESS_ZIP ? ".zip" : path->str + stem_size);
    if (output->compress == RT_COMPRESS_GZIP)
        g_string_append(name->extension, ".gz");
    g_string_truncate(path, stem_size);
    return parts_fit(name);
}

typedef struct {
    RtCheck check;
    RtReporter *reporter;
    RtCheck *first;
    RtFileName name;
    char id[RT_ID_SIZE + 1]; /* a stand-in of the right size */
} NameCheck;

static const RtColumn *longest_in_pattern(const GArray *pattern, const RtRow *row)
{
    const RtColumn *longest = NULL;
    for (guint i = 0; i < pattern->len; i++) {
        const RtPiece *piece = &g_array_index(pattern, RtPiece, i);
        if (piece->kind == RT_PIECE_COLUMN &&
            (!longest ||
             (row && row->cells[piece->column->index].size > row->cells[longest->index].size)))
            longest = piece->column;
    }
    return longest;
}

static bool check_row(RtCheck *check, RtRow *row)
{
    NameCheck *self = (NameCheck *)check;
    const RtOutput *output = &self->reporter->job->output;
    if (!self->first->row(self->first, row))
        return false;
    for (guint cell = 0; cell < output->cells->len && row->input == 0; cell++) {
        if (g_array_index(output->cells, RtOutputCell, cell).passes ||
            rt_file_name_make(&self->name, self->reporter, cell, row, self->id))
            continue;
        const RtColumn *column = longest_in_pattern(output->pattern, row);
        return rt_reject(self->reporter, row, column ? column->name : NULL,
                         "the value makes a file name of over %d bytes; shorten it, or change the "
                         "pattern",
                         NAME_MAX);
    }
    return true;
}

static void free_check(RtCheck *check)
{
    NameCheck *self = (NameCheck *)check;
    self->first->free(self->first);
    rt_file_name_clear(&self->name);
    g_free(self);
}

RtCheck *rt_name_check_new(RtReporter *reporter, RtCheck *first)
{
    if (!longest_in_pattern(reporter->job->output.pattern, NULL))
        return first;
    NameCheck *self = g_new(NameCheck, 1);
    *self = (NameCheck){.check = {check_row, free_check}, .reporter = reporter, .first = first};
    rt_file_name_init(&self->name);
    memset(self->id, '0', RT_ID_SIZE);
    return &self->check;
}
