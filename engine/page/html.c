/* The page. Its drawing is cut into bands, each an <svg>, so that paper breaks between rows. */
#include "page.h"

#include "base/error.h"
#include "page/details.h"
#include "page/layout.h"

enum {
    ROW = 18,
    BASELINE = 13,
    LETTER = 7, /* the style makes each character this wide */
    PADDING = 8,
    LEFT = 48, /* leaves room for the wires between two columns */
    MIDDLE = 170,
    BAND_ROWS = 6,
    MOST_BANDS = 200, /* a browser goes through all the wires for each */
};

/* Where the two sides end and start. */
typedef struct {
    guint left_end, right, right_end;
} Sides;

static const char style[] =
    "body{font:15px system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:1320px;"
    "margin:20px auto;padding:0 16px}h1{font-size:20px;margin:0 0 6px}"
    "p{margin:4px 0 10px;color:#4b5563}p span{white-space:nowrap;margin-right:18px}"
    "p svg{width:30px;height:10px;margin-right:5px}"
    ".band{display:block;max-width:100%;break-inside:avoid}"
    "text{font:11.63px 'DejaVu Sans Mono',Menlo,'Liberation Mono','Courier New',monospace;"
    "white-space:pre;unicode-bidi:plaintext;fill:#1b1f24}"
    ".top .name,.repeats .name{font-weight:bold}.repeats .name,.repeats .note{fill:#1d4ed8}"
    ".source{fill:#57606a}.note{fill:#57606a;font-style:italic}.value{fill:#116329;color:#116329}"
    ".unused .name{fill:#767d86}"
    ".box{fill:#fafbfc;stroke:#c6ccd3}.heading{fill:#e4e8ed}.rule{stroke:#eceff2}"
    ".group{fill:#2563eb;fill-opacity:.05;stroke:#7ea2f0}"
    ".wire{fill:none;stroke:#475569}.total{stroke:#c2570c;stroke-opacity:.6;stroke-dasharray:5 3}"
    ".choice{stroke:#2563eb;stroke-dasharray:1.5 2.5}"
    "pre{font-size:12px;white-space:pre-wrap;overflow-wrap:anywhere;margin:16px 0}"
    "@page{size:landscape;margin:10mm}@media print{body{margin:0;padding:0}}";

static const char *const wire_classes[] = {
    [RT_WIRE_VALUE] = "wire", [RT_WIRE_TOTAL] = "wire total", [RT_WIRE_CHOICE] = "wire choice"};

static void append_text(GString *page, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(page, escaped);
}

static void append_legend(GString *page, bool has_values)
{
    static const char *const meanings[] = {[RT_WIRE_VALUE] = "gives its value",
                                           [RT_WIRE_TOTAL] = "goes into a total or a check",
                                           [RT_WIRE_CHOICE] = "groups, sorts, joins or chooses"};
    g_string_append(page, "<p>");
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        g_string_append_printf(page,
                               "<span><svg><path class=\"%s\" d=\"M0 5H30\"/></svg>%s</span> ",
                               wire_classes[i], meanings[i]);
    g_string_append(
        page, "<span><svg><rect class=\"group\" width=\"30\" height=\"10\"/></svg>repeats</span> ");
    if (has_values)
        g_string_append(page, "<span class=\"value\">“the sample’s first values”</span>");
    g_string_append(page, "</p>\n");
}

static bool repeats(const RtEntry *entry)
{
    const RtNode *node = entry->line->node;
    return node && (node->scope || node->split);
}

static guint text_start(Sides sides, const RtEntry *entry, guint place)
{
    return (entry->is_left ? LEFT : sides.right) + PADDING + place * LETTER;
}

static void append_box(GString *page, const char *class, guint left, guint right, guint row,
                       guint end)
{
    g_string_append_printf(
        page, "<rect class=\"%s\" x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" rx=\"3\"/>\n", class,
        left, row * ROW, right - left, (end - row) * ROW);
}

static void append_frames(GString *page, Sides sides, const RtEntry *entry)
{
    guint left = entry->is_left ? LEFT : sides.right;
    guint right = entry->is_left ? sides.left_end : sides.right_end;
    if (entry->depth == 0) {
        append_box(page, "box", left, right, entry->row, entry->end);
        append_box(page, "heading", left, right, entry->row, entry->row + entry->height);
        return;
    }
    g_string_append_printf(page, "<path class=\"rule\" d=\"M%u %uH%u\"/>\n", left + 1,
                           entry->row * ROW, right - 1);
    if (repeats(entry) && entry->spans->len > 0)
        append_box(page, "group",
                   text_start(sides, entry, g_array_index(entry->spans, RtSpan, 0).start) - 5,
                   right - MIN(entry->depth, PADDING), entry->row, entry->end);
}

static void append_wire(GString *page, Sides sides, const RtWire *wire)
{
    int left_end = (int)sides.left_end, right = (int)sides.right;
    int from = (int)wire->from->row * ROW + ROW / 2, to = (int)wire->to->row * ROW + ROW / 2;
    bool turns_back = wire->to->is_left;
    int bend = turns_back ? LEFT - MIN(14 + ABS(to - from) / 8, LEFT + 10) : (left_end + right) / 2;
    g_string_append_printf(page,
                           "<path class=\"%s\" d=\"M%d %dC%d %d %d %d %d %dm-5-3l5 3-5 3\"/>\n",
                           wire_classes[wire->kind], turns_back ? LEFT : left_end, from, bend, from,
                           bend, to, turns_back ? LEFT : right, to);
}

static void append_span(GString *band, Sides sides, const RtEntry *entry, const RtSpan *span)
{
    static const char *const classes[] = {[RT_SPAN_NAME] = "name",
                                          [RT_SPAN_SOURCE] = "source",
                                          [RT_SPAN_VALUE] = "value",
                                          [RT_SPAN_NOTE] = "note"};
    const RtColumn *column = entry->line->column;
    bool is_unused = entry->is_left && column && !column->is_internal && !entry->is_used &&
                     !column->is_identifier && !rt_page_control_of(column);
    const char *role = entry->depth == 0 ? "top"
                       : repeats(entry)  ? "repeats"
                       : is_unused       ? "unused"
                                         : "plain";
    g_string_append_printf(band, "<g class=\"%s\"><text class=\"%s\" x=\"%u\" y=\"%u\">", role,
                           classes[span->kind], text_start(sides, entry, span->start),
                           (entry->row + span->row) * ROW + BASELINE);
    append_text(band, span->text);
    g_string_append(band, "</text></g>\n");
}

static void append_drawing(GString *page, const RtPageLayout *layout)
{
    Sides sides = {.left_end = LEFT + layout->left_width * LETTER + 2 * PADDING};
    sides.right = sides.left_end + MIDDLE;
    sides.right_end = sides.right + layout->right_width * LETTER + 3 * PADDING;
    /* Shown a sixth larger if there is room. So that a band is whole pixels high, six divides it.
     */
    guint width = sides.right_end / 6 * 6 + 6;
    guint band_rows = MAX(BAND_ROWS, layout->height / MOST_BANDS + 1);
    guint band_count = layout->height / band_rows + 1; /* with room for the last border */
    GString **bands = g_new(GString *, band_count);
    for (guint i = 0; i < band_count; i++)
        bands[i] = g_string_new("");

    g_string_append(page, "<svg class=\"band\" height=\"0\"><defs><g id=\"lines\">\n");
    for (guint i = 0; i < layout->entries->len; i++) {
        const RtEntry *entry = layout->entries->pdata[i];
        append_frames(page, sides, entry);
        for (guint j = 0; j < entry->spans->len; j++) {
            const RtSpan *span = &g_array_index(entry->spans, RtSpan, j);
            append_span(bands[(entry->row + span->row) / band_rows], sides, entry, span);
        }
    }
    for (guint i = 0; i < layout->wires->len; i++)
        append_wire(page, sides, &g_array_index(layout->wires, RtWire, i));
    g_string_append(page, "</g></defs></svg>\n");

    for (guint i = 0; i < band_count; i++) {
        guint top = i * band_rows * ROW;
        g_autofree char *texts = g_string_free(bands[i], FALSE);
        g_string_append_printf(page,
                               "<svg class=\"band\" width=\"%u\" viewBox=\"0 %u %u %u\"><use "
                               "href=\"#lines\"/>\n%s</svg>\n",
                               width / 6 * 7, top, width,
                               MIN(band_rows * ROW, layout->height * ROW + 2 - top), texts);
    }
    g_free(bands);
}

char *rt_job_page(const RtJob *job, const RtExample *example, const char *report)
{
    g_autofree char *base_name = g_path_get_basename(job->path);
    g_autofree char *name = rt_printable(base_name, strlen(base_name));
    GString *page =
        g_string_new(RT_PAGE_START "\n<html lang=\"en\"><head><meta charset=\"utf-8\"/><title>");
    append_text(page, name);
    g_string_append_printf(page, "</title>\n<style>%s</style></head>\n<body><h1>", style);
    append_text(page, name);
    g_string_append(page, "</h1>\n");
    append_legend(page, example != NULL);

    g_autoptr(RtPool) pool = rt_pool_new();
    RtPageLayout layout = rt_page_layout(pool, job, example);
    append_drawing(page, &layout);

    g_autoptr(GString) below = g_string_new("");
    rt_job_print_outbox(below, job);
    append_text(g_string_append(page, "<pre>"), g_string_append(below, report)->str);
    return g_string_free(g_string_append(page, "</pre></body></html>\n"), FALSE);
}
