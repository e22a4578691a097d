/* A job's trees as text. */
#include "base/error.h"
#include "job_lines.h"

/* Notes line up after the widest label, unless that is wider than this. */
enum { WIDEST_LABEL = 56 };

static long width_of(const RtJobLine *line)
{
    return g_utf8_strlen(line->margin, -1) + g_utf8_strlen(line->label->str, -1);
}

static void draw_tree(GString *out, RtJobLine *const *lines, guint count)
{
    long width = 0;
    for (guint i = 0; i < count; i++)
        if (width_of(lines[i]) <= WIDEST_LABEL && lines[i]->note->len > 0)
            width = MAX(width, width_of(lines[i]));
    g_string_append(out, out->len > 0 ? "\n" : "");
    for (guint i = 0; i < count; i++) {
        const RtJobLine *line = lines[i];
        int gap = line->note->len > 0 ? (int)MAX(width - width_of(line), 0) + 3 : 0;
        g_autofree char *text =
            g_strdup_printf("%s%s%*s%s", line->margin, line->label->str, gap, "", line->note->str);
        g_autofree char *shown = rt_printable(text, strlen(text));
        g_string_append_printf(out, "%s\n", shown);
    }
}

char *rt_job_draw(const RtJob *job)
{
    g_autoptr(GPtrArray) lines = rt_job_lines(job, true);
    GString *out = g_string_new("");
    for (guint top = 0, end = 1; top < lines->len; top = end++) {
        while (end < lines->len && *((const RtJobLine *)lines->pdata[end])->margin)
            end++;
        draw_tree(out, (RtJobLine *const *)lines->pdata + top, end - top);
    }
    rt_job_print_outbox(out, job);
    return g_string_free(out, FALSE);
}
