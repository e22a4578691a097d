#include "base/csv_text.h"

#include <csv.h>
#include <inttypes.h>

static bool is_one_of(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte);
}

bool rt_csv_is_formula(const char *text, size_t size)
{
    if (size == 0 || !is_one_of(text[0], "=+-@\t\r"))
        return false;
    for (size_t i = 0; i < size; i++)
        if (!is_one_of(text[i], "0123456789 +-.,()/"))
            return true;
    return false;
}

static void append_cell(GString *out, const char *text, size_t size, bool escape_formulas, char end)
{
    bool quoted = false;
    for (size_t i = 0; i < size && !quoted; i++)
        quoted = is_one_of(text[i], ",\"\r\n");

    if (quoted)
        g_string_append_c(out, '"');
    if (escape_formulas && rt_csv_is_formula(text, size))
        g_string_append_c(out, '\'');
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, text[i]);
    }
    if (quoted)
        g_string_append_c(out, '"');
    g_string_append_c(out, end);
}

void rt_csv_append(GString *out, const char *text, bool escape_formulas, char end)
{
    append_cell(out, text, text ? strlen(text) : 0, escape_formulas, end);
}

static void add_cell(void *text, size_t size, void *cells)
{
    const char *start = text ? text : "";
    bool was_escaped = size && *start == '\'' && rt_csv_is_formula(start + 1, size - 1);
    g_ptr_array_add(cells, g_strndup(start + was_escaped, size - was_escaped));
}

static int is_never_space(G_GNUC_UNUSED unsigned char byte)
{
    return false;
}

GPtrArray *rt_csv_split(const char *text, size_t size)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_space_func(&parser, is_never_space);
    csv_parse(&parser, text, size, add_cell, NULL, cells);
    csv_fini(&parser, add_cell, NULL, cells);
    csv_free(&parser);
    return cells;
}

void rt_csv_append_reject(GString *out, const RtReject *reject)
{
    rt_csv_append(out, reject->input, true, ',');
    g_string_append_printf(out, "%" PRIu64 ",", reject->line);
    rt_csv_append(out, reject->column, true, ',');
    rt_csv_append(out, reject->reason, true, ',');
    append_cell(out, reject->row, reject->row_size, true, '\n');
}

char *rt_status_message(const RtReport *report)
{
    GString *text = g_string_new("");
    for (const char *const *warning = report->warnings; warning && *warning; warning++)
        g_string_append_printf(text, "%s%s", text->len > 0 ? " | " : "", *warning);
    if (report->filtered > 0)
        g_string_append_printf(text, "%swhere left out %" PRIu64 " %s", text->len > 0 ? " | " : "",
                               report->filtered, report->filtered == 1 ? "row" : "rows");
    if (report->repeated > 0)
        g_string_append_printf(text, "%s%" PRIu64 " repeated %s out before",
                               text->len > 0 ? " | " : "", report->repeated,
                               report->repeated == 1 ? "row has gone" : "rows have gone");
    if (report->skipped_lines > 0)
        g_string_append_printf(text, "%sskipped %" PRIu64 " %s", text->len > 0 ? " | " : "",
                               report->skipped_lines,
                               report->skipped_lines == 1 ? "line" : "lines");
    return g_string_free(text, FALSE);
}
