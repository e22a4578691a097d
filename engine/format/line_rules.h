/* Leaves out the lines that are not rows: skip-first, skip-last, skip-lines and stop-at.
 *
 * A reader hands each line over before it looks at the cells, and gets back those that it is to
 * read, later if skip-last holds them up. It also gets back the lines of the footer, "on trial": it
 * reads them like any other, but meanwhile its RtRows lead to a reporter that no one hears, and to
 * a stage that fails the run if the row is a good one. */
#pragma once

#include "format/rows.h"

typedef struct {
    /* Reads a line, and says whether the run goes on. For a line on trial that is ignored. */
    bool (*take)(void *data, const RtLine *line);
    /* Whether the next line continues a quoted value. May be NULL. */
    bool (*is_in_value)(void *data);
    void *data;
} RtLineReader;

typedef struct RtLineRules RtLineRules;

/* NULL if the input has no such rules. */
RtLineRules *rt_line_rules_new(RtRows *rows, RtLineReader reader);
void rt_line_rules_free(RtLineRules *rules);

/* The text must be valid UTF-8. A line that is held up comes back as a copy, with an LF after its
 * text, and 64 readable bytes after that and after each of its parts. */
bool rt_line_rules_take(RtLineRules *rules, const RtLine *line);
/* At the end of the file, before the reader's own checks. */
bool rt_line_rules_finish(RtLineRules *rules);

/* Whether `pattern`, which may be NULL, fits the valid UTF-8 of `text`. */
bool rt_line_fits(const GRegex *pattern, RtCell text, GError **error);
