#include "format/line_rules.h"

#include "relate/column_eval.h"

#include <inttypes.h>

enum { READABLE_AFTER = 2 * RT_SLACK };

/* A line that may turn out to be one of the last. Its parts and texts follow it in memory. */
typedef struct {
    RtLine line;
    uint64_t count;   /* equal blank lines share one entry: spreadsheets write a million of them */
    bool was_skipped; /* it came under rt_run_skip() */
    RtCell parts[];
} HeldLine;

/* Tells whether a row is good, and does nothing else with it. */
typedef struct {
    RtStage stage;
    RtSink no_sink;
    RtReporter reporter;
    RtColumnEval *eval;
    GString **buffers; /* for the input's columns */
    bool met_good_row;
    uint64_t good_line;
} Trial;

struct RtLineRules {
    RtRows *rows;
    RtLineReader reader;
    GQueue held;        /* HeldLine; the first is not blank */
    size_t filled;      /* how many of those are not blank */
    uint64_t stop_line; /* 0 until stop-at has fitted */
    Trial *trial;       /* made for the footer's first line */
};

/* The trial */

static bool has_good_values(Trial *trial, const RtInput *input, RtRow *row)
{
    for (guint i = 0; i < input->columns->len; i++) {
        const RtColumn *column = input->columns->pdata[i];
        if (column->source == RT_SOURCE_LOOKUP || column->source == RT_SOURCE_UNIQUE)
            row->cells[column->index] = RT_UNKNOWN;
        else if (!rt_eval_cell(trial->eval, column, row, trial->buffers[i], NULL))
            return false;
    }
    bool is_kept = true;
    return !input->where || (rt_eval_where(trial->eval, row, &is_kept, NULL) && is_kept);
}

static bool try_row(RtStage *stage, RtRow *row)
{
    Trial *trial = (Trial *)stage;
    const RtInput *input = trial->reporter.job->inputs->pdata[row->input];
    if (!row->bad && has_good_values(trial, input, row)) {
        trial->met_good_row = true;
        trial->good_line = row->origins[row->input].line;
    }
    return true;
}

static Trial *trial_new(const RtRows *rows)
{
    Trial *trial = g_new0(Trial, 1);
    trial->stage.row = try_row;
    rt_reporter_init(&trial->reporter, rows->reporter->job, &trial->no_sink, NULL);
    rt_reporter_share_start(&trial->reporter, rows->reporter);
    trial->eval = rt_column_eval_new(&trial->reporter);
    trial->buffers = g_new0(GString *, rows->input->columns->len + 1);
    for (guint i = 0; i < rows->input->columns->len; i++)
        trial->buffers[i] = g_string_new(NULL);
    return trial;
}

static void trial_free(Trial *trial)
{
    for (GString **buffer = trial->buffers; *buffer; buffer++)
        g_string_free(*buffer, TRUE);
    g_free(trial->buffers);
    rt_column_eval_free(trial->eval);
    rt_reporter_clear(&trial->reporter);
    g_free(trial);
}

static bool ends_good_row(RtLineRules *rules, const RtLine *line)
{
    RtRows *rows = rules->rows;
    RtReporter *reporter = rows->reporter;
    RtStage *next = rows->next;
    Trial *trial = rules->trial = rules->trial ? rules->trial : trial_new(rows);
    trial->met_good_row = false;
    rows->is_on_trial = true;
    rows->has_label = false;
    rows->reporter = &trial->reporter;
    rows->next = &trial->stage;
    rules->reader.take(rules->reader.data, line);
    rows->is_on_trial = false;
    rows->reporter = reporter;
    rows->next = next;
    return trial->met_good_row && !reporter->skipping;
}

/* The rules */

bool rt_line_fits(const GRegex *pattern, RtCell text, GError **error)
{
    /* Joined files leave a byte-order mark at the start of a line, and printers a form feed. */
    if (rt_starts_with(text, rt_cell_of(RT_BYTE_ORDER_MARK)))
        text = (RtCell){text.text + 3, text.size - 3};
    if (!pattern || g_regex_match_full(pattern, text.text, (gssize)text.size, 0, 0, NULL, error))
        return pattern != NULL;
    return !(error && *error) && text.size > 0 && *text.text == '\f' &&
           g_regex_match_full(pattern, text.text + 1, (gssize)text.size - 1, 0, 0, NULL, error);
}

static bool leave_out(RtLineRules *rules, bool counts)
{
    RtReporter *reporter = rules->rows->reporter;
    reporter->report.skipped_lines +=
        counts && !reporter->skipping && !rules->rows->input->info.is_table;
    return true;
}

static bool take_footer(RtLineRules *rules, const RtLine *line)
{
    RtRows *rows = rules->rows;
    if (!ends_good_row(rules, line))
        return leave_out(rules, !line->is_blank);
    if (rows->has_label) {
        rt_warn(rows->reporter, rows->file, rules->trial->good_line,
                "left out this line as part of the footer; it reads as a row, but has a word where "
                "every row has digits");
        return leave_out(rules, true);
    }
    RtOrigin origin = {.file = rows->file, .line = rules->trial->good_line, .raw = line->text};
    if (!rules->stop_line)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "skip-last would leave out this line, which is a good row; the footer "
                          "may be missing, so get the whole file again, or name the footer with "
                          "skip-lines");
    return rt_stop_at(rows->reporter, &origin, NULL,
                      "stop-at fits line %" PRIu64 ", and would leave out this line, which is a "
                      "good row; make stop-at fit the footer only, or name this line with "
                      "skip-lines",
                      rules->stop_line);
}

/* A line of totals often reads as a row, so that cannot fail the run. */
static bool take_stop_line(RtLineRules *rules, const RtLine *line)
{
    rules->stop_line = line->number;
    if (ends_good_row(rules, line) && !rules->rows->has_label)
        rt_warn(rules->rows->reporter, rules->rows->file, line->number,
                "stop-at leaves out this line, which reads as a row; check that it is the footer");
    return leave_out(rules, !line->is_blank);
}

static bool stop_in_value(RtLineRules *rules, const RtLine *line)
{
    RtOrigin origin = {.file = rules->rows->file, .line = line->number, .raw = line->text};
    return rt_stop_at(rules->rows->reporter, &origin, NULL,
                      "skip-last would leave out this line, which lies in a quoted value; the "
                      "footer may be missing, or a quote above is not closed");
}

static bool judge(RtLineRules *rules, const RtLine *line, bool is_last)
{
    const RtInput *input = rules->rows->input;
    const RtLineReader *reader = &rules->reader;
    if (!rules->trial && reader->is_in_value && reader->is_in_value(reader->data))
        return is_last ? stop_in_value(rules, line) : reader->take(reader->data, line);

    g_autoptr(GError) fault = NULL;
    if (!rules->stop_line && rt_line_fits(input->stop_at, line->text, &fault))
        return take_stop_line(rules, line);
    if (!fault && rt_line_fits(input->skip_lines, line->text, &fault))
        return leave_out(rules, true);
    if (!fault)
        return is_last || rules->stop_line ? take_footer(rules, line)
                                           : reader->take(reader->data, line);
    RtOrigin origin = {.file = rules->rows->file, .line = line->number, .raw = line->text};
    return rt_stop_at(rules->rows->reporter, &origin, NULL,
                      "the search for skip-lines or stop-at runs away on this line; write a "
                      "simpler pattern");
}

/* Holding lines back */

static RtCell copy_text(RtCell text, char **at)
{
    if (!text.text || rt_cell_is_unknown(text))
        return text;
    RtCell copy = {memcpy(*at, text.text, text.size), text.size};
    *at += text.size;
    return copy;
}

static HeldLine *copy_line(const RtLine *line, bool was_skipped)
{
    size_t size = line->text.size + 1 + READABLE_AFTER;
    for (size_t i = 0; i < line->part_count; i++)
        size += sizeof(RtCell) + line->parts[i].size;
    HeldLine *held = g_malloc0(sizeof *held + size);
    *held = (HeldLine){*line, 1, was_skipped};
    held->line.parts = held->parts;
    char *at = (char *)(held->parts + line->part_count);
    for (size_t i = 0; i < line->part_count; i++)
        held->parts[i] = copy_text(line->parts[i], &at);
    held->line.text = copy_text(line->text, &at);
    *at = '\n';
    return held;
}

static void hold(RtLineRules *rules, const RtLine *line)
{
    bool is_skipped = rules->rows->reporter->skipping;
    HeldLine *last = g_queue_peek_tail(&rules->held);
    if (line->is_blank && last->line.is_blank && last->was_skipped == is_skipped &&
        last->line.number + last->count == line->number &&
        last->line.previous_end == line->previous_end && rt_same_bytes(last->line.text, line->text))
        last->count++;
    else
        g_queue_push_tail(&rules->held, copy_line(line, is_skipped));
    rules->filled += !line->is_blank;
}

/* Passes on the oldest line, and the blank ones after it. What an earlier run has dealt with stays
 * so, even if this one has come to new bytes meanwhile. */
static bool release(RtLineRules *rules, bool is_last)
{
    RtReporter *reporter = rules->rows->reporter;
    bool is_skipping = reporter->skipping, goes_on = true;
    rules->filled--;
    do {
        g_autofree HeldLine *held = g_queue_pop_head(&rules->held);
        reporter->skipping = held->was_skipped;
        for (; goes_on && held->count > 0; held->count--, held->line.number++)
            goes_on = judge(rules, &held->line, is_last);
    } while (goes_on && rules->held.head && ((HeldLine *)rules->held.head->data)->line.is_blank);
    reporter->skipping = is_skipping;
    return goes_on;
}

bool rt_line_rules_take(RtLineRules *rules, const RtLine *line)
{
    const RtInput *input = rules->rows->input;
    if (line->number <= input->skip_first)
        return leave_out(rules, true);
    if (input->skip_last == 0 || (line->is_blank && rules->filled == 0))
        return judge(rules, line, false);
    hold(rules, line);
    return rules->filled <= input->skip_last || release(rules, false);
}

bool rt_line_rules_finish(RtLineRules *rules)
{
    while (rules->filled > 0)
        if (!release(rules, true))
            return false;
    return true;
}

RtLineRules *rt_line_rules_new(RtRows *rows, RtLineReader reader)
{
    if (!rt_input_has_line_rules(rows->input))
        return NULL;
    RtLineRules *rules = g_new0(RtLineRules, 1);
    rules->rows = rows;
    rules->reader = reader;
    return rules;
}

void rt_line_rules_free(RtLineRules *rules)
{
    g_queue_clear_full(&rules->held, g_free);
    g_clear_pointer(&rules->trial, trial_free);
    g_free(rules);
}
