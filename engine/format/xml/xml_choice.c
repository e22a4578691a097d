#include "format/xml/xml_choice.h"

enum { LONGEST_VALUE_KEPT = 80 };

void rt_xml_choice_open(RtXmlChoice *choice)
{
    memset(choice->passed, 0, choice->node->step->tests->len * sizeof *choice->passed);
    g_array_set_size(choice->found, 0);
    g_string_truncate(choice->texts, 0);
}

bool rt_xml_choice_set(RtXmlChoice *choice, RtXmlRows *table, RtRows *rows, const RtColumn *column,
                       RtCell text, uint64_t line)
{
    if (!choice)
        return rt_xml_rows_set(table, column, text, line);
    if (choice->texts->len + choice->found->len + text.size > rows->input->max_row)
        return rt_rows_stop_too_long(rows, line);
    RtXmlFound found = {column, line, choice->texts->len, text.size, !text.text};
    g_array_append_val(choice->found, found);
    g_string_append_len(choice->texts, text.text, (gssize)text.size);
    return true;
}

void rt_xml_choice_check(const RtXmlNode *node, RtCell text, uint64_t line)
{
    for (guint i = 0; i < node->checks->len; i++) {
        RtXmlCheck check = g_array_index(node->checks, RtXmlCheck, i);
        RtXmlChoice *choice = check.choice;
        const RtStepTest *test = &g_array_index(choice->node->step->tests, RtStepTest, check.test);
        if (rt_same_bytes(text, rt_cell_of(test->value))) {
            choice->passed[check.test] = true;
        } else if (check.test == 0 && !choice->other_value) {
            choice->other_value =
                g_utf8_make_valid(text.text, (gssize)MIN(text.size, LONGEST_VALUE_KEPT));
            choice->other_line = line;
        }
    }
}

static bool has_found(const RtXmlChoice *choice, const RtColumn *column)
{
    for (guint i = 0; i < choice->found->len; i++)
        if (g_array_index(choice->found, RtXmlFound, i).column == column)
            return true;
    return false;
}

bool rt_xml_choice_close(RtXmlChoice *choice, RtXmlRows *table, RtRows *rows, uint64_t line)
{
    if (memchr(choice->passed, false, choice->node->step->tests->len))
        return true;
    choice->has_fitted = true;
    for (guint i = 0; i < choice->found->len; i++) {
        const RtXmlFound *found = &g_array_index(choice->found, RtXmlFound, i);
        RtCell text = {found->is_null ? NULL : choice->texts->str + found->start, found->size};
        if (!rt_xml_choice_set(choice->outer, table, rows, found->column, text, found->line))
            return false;
    }
    /* An element that fits and lacks the value says NULL, so that a second one is a repeat. */
    for (guint i = 0; i < choice->columns->len; i++)
        if (!has_found(choice, choice->columns->pdata[i]) &&
            !rt_xml_choice_set(choice->outer, table, rows, choice->columns->pdata[i], RT_NULL,
                               line))
            return false;
    return true;
}
