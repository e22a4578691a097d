#include "cli/monitoring.h"

#include "store/reports.h"

#include <inttypes.h>

#define FOR_SUMMARY(row, status)                                                                   \
    for (char **(row) = (char **)(status)->summary->pdata;                                         \
         (row) &&                                                                                  \
         (row) + SUMMARY_COLUMNS <= (char **)(status)->summary->pdata + (status)->summary->len;    \
         (row) += SUMMARY_COLUMNS)

gboolean is_held_row(char *const *row)
{
    return !g_str_equal(row[SUMMARY_KIND], "runs") && !g_str_equal(row[SUMMARY_KIND], "gauge");
}

/* Prometheus knows only the first three of JSON's escapes. */
static void print_string(const char *text, bool is_json)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    putchar('"');
    for (const char *at = valid; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            printf("\\%c", *at == '\n' ? 'n' : *at);
        else if (g_ascii_iscntrl(*at) && is_json)
            printf("\\u%04x", *at);
        else
            putchar(*at);
    }
    putchar('"');
}

static void print_json_input(char *const *header, char *const *row)
{
    for (int i = 0; i < COLUMN_COUNT; i++) {
        printf("%s\"%s\": ", i == 0 ? "{" : ", ", header[i]);
        if (!*row[i] || (i >= ROWS && i <= DOCUMENTS))
            fputs(*row[i] ? row[i] : "null", stdout);
        else
            print_string(row[i], true);
    }
    putchar('}');
}

void print_json(const Status *status)
{
    const char *comma = "";
    fputs("{\n  \"inputs\": [", stdout);
    for (guint i = 1; i < status->rows->len; i++) {
        printf("%s\n    ", i > 1 ? "," : "");
        print_json_input(status->rows->pdata[0], status->rows->pdata[i]);
    }
    fputs("\n  ],\n  \"held\": [", stdout);
    FOR_SUMMARY (row, status) {
        if (!is_held_row(row))
            continue;
        printf("%s\n    {\"document\": ", comma);
        print_string(row[SUMMARY_NAME], true);
        printf(", \"state\": \"%s\", \"seconds\": %s, \"message\": ", row[SUMMARY_KIND],
               row[SUMMARY_NUMBER]);
        print_string(row[SUMMARY_WORDS], true);
        putchar('}');
        comma = ",";
    }
    fputs("\n  ],\n  \"runs\": {", stdout);
    comma = "";
    FOR_SUMMARY (row, status) {
        if (g_str_equal(row[SUMMARY_KIND], "runs")) {
            printf("%s\"%s\": %s", comma, row[SUMMARY_NAME], row[SUMMARY_NUMBER]);
            comma = ", ";
        }
    }
    fputs("},\n", stdout);
    FOR_SUMMARY (row, status)
        if (g_str_equal(row[SUMMARY_KIND], "gauge"))
            printf("  \"%s\": %s,\n", row[SUMMARY_NAME], row[SUMMARY_NUMBER]);
    printf("  \"free_bytes\": %" PRIu64 "\n}\n", status->free_bytes);
}

/* Up to the value. `state` may be NULL. */
static void print_metric(const Status *status, const char *name, const char *state)
{
    printf("rowtree_%s{mount=", name);
    print_string(status->mount_point, false);
    if (state)
        printf(",state=\"%s\"", state);
    fputs("} ", stdout);
}

void print_prometheus(const Status *status)
{
    static const char *const states[] = {"writing", "waiting",     "done",      "failed",
                                         "empty",   "interrupted", "duplicate", "ignored"};
    puts("# TYPE rowtree_inputs gauge");
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        unsigned count = 0;
        for (guint j = 1; j < status->rows->len; j++)
            count += g_str_equal(((char **)status->rows->pdata[j])[STATE], states[i]);
        print_metric(status, "inputs", states[i]);
        printf("%u\n", count);
    }
    puts("# TYPE rowtree_runs_total counter");
    FOR_SUMMARY (row, status) {
        bool is_run = g_str_equal(row[SUMMARY_KIND], "runs");
        if (is_held_row(row))
            continue;
        if (!is_run)
            printf("# TYPE rowtree_%s gauge\n", row[SUMMARY_NAME]);
        print_metric(status, is_run ? "runs_total" : row[SUMMARY_NAME],
                     is_run ? row[SUMMARY_NAME] : NULL);
        puts(row[SUMMARY_NUMBER]);
    }
    puts("# TYPE rowtree_free_bytes gauge");
    print_metric(status, "free_bytes", NULL);
    printf("%" PRIu64 "\n", status->free_bytes);
}
