#include "base/csv_text.h"
#include "base/error.h"
#include "cli/find_mount.h"
#include "cli/monitoring.h"
#include "cli/options.h"
#include "store/reports.h"

#include <sys/statvfs.h>

/* All cells of one of the mount's tables, row after row. */
static GPtrArray *read_cells(const char *mount_point, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(mount_point, name, NULL);
    FILE *file = fopen(path, "re");
    if (!file) {
        rt_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    char bytes[BUFSIZ];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file));)
        g_string_append_len(text, bytes, (gssize)size);
    bool whole = !ferror(file) || rt_fail_errno(error, "cannot read %s", path);
    fclose(file);
    return whole ? rt_csv_split(text->str, text->len) : NULL;
}

static ExitStatus status_of(char **row)
{
    static const char *const failures[] = {"failed", "interrupted", "duplicate", NULL};
    if (g_strv_contains(failures, row[STATE]))
        return EXIT_FAILED;
    return g_ascii_strtoull(row[REJECTED], NULL, 10) ? EXIT_REJECTED : EXIT_DONE;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static void print_table(const GPtrArray *rows)
{
    size_t widths[COLUMN_COUNT] = {0};
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < rows->len * COLUMN_COUNT; i++) {
        const char *cell = ((char **)rows->pdata[i / COLUMN_COUNT])[i % COLUMN_COUNT];
        g_ptr_array_add(cells, rt_printable(cell, strlen(cell)));
        widths[i % COLUMN_COUNT] = MAX(widths[i % COLUMN_COUNT], width_of(cells->pdata[i]));
    }
    g_autoptr(GString) line = g_string_new("");
    for (size_t i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        size_t column = i % COLUMN_COUNT;
        int padding = (int)(widths[column] - width_of(cell));
        if (column == MESSAGE) {
            puts(g_strchomp(g_string_append(line, cell)->str));
            g_string_truncate(line, 0);
        } else if (column >= ROWS && column <= DOCUMENTS) {
            g_string_append_printf(line, "%*s%s  ", padding, "", cell);
        } else {
            g_string_append_printf(line, "%s%*s  ", cell, padding, "");
        }
    }
}

/* Names that are not UTF-8 may look alike in status.csv, so several rows can fit. */
static bool add_rows_named(GPtrArray *rows, const GPtrArray *cells, const char *name)
{
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    size_t before = rows->len;
    for (size_t i = COLUMN_COUNT; i + COLUMN_COUNT <= cells->len; i += COLUMN_COUNT)
        if (strcmp(cells->pdata[i + INPUT], shown) == 0)
            g_ptr_array_add(rows, &cells->pdata[i]);
    return rows->len > before;
}

/* An input may be named as status.csv names it, or by its path. */
static bool add_input(GPtrArray *rows, const GPtrArray *cells, const char *mount_point,
                      const char *word)
{
    g_autofree char *inputs = g_strconcat(mount_point, "/input/", NULL);
    g_autofree char *path = resolve_path(word);
    return add_rows_named(rows, cells, word) ||
           (g_str_has_prefix(path, inputs) && add_rows_named(rows, cells, path + strlen(inputs)));
}

/* Returns whether a person has something to decide. */
static bool list_held(const GPtrArray *summary, bool prints)
{
    bool has_any = false;
    for (guint i = 0; i + SUMMARY_COLUMNS <= summary->len; i += SUMMARY_COLUMNS) {
        char **row = (char **)&summary->pdata[i];
        bool is_paused = !is_held_row(row) && g_str_equal(row[SUMMARY_NAME], "paused") &&
                         *row[SUMMARY_NUMBER] != '0';
        if (!is_held_row(row) && !is_paused)
            continue;
        g_autofree char *line =
            is_paused
                ? g_strdup("the store is a backup, and runs nothing until rowtree store resume")
                : g_strdup_printf("held/%s: %s%s%s", row[SUMMARY_NAME], row[SUMMARY_KIND],
                                  *row[SUMMARY_WORDS] ? ": " : "", row[SUMMARY_WORDS]);
        g_autofree char *shown = rt_printable(line, strlen(line));
        if (prints)
            printf("%s%s\n", has_any ? "" : "\n", shown);
        has_any = true;
    }
    return has_any;
}

static ExitStatus show(const GPtrArray *cells, Status all, const char *format, char **wanted)
{
    const char *mount_point = all.mount_point;
    bool is_about_all = !*wanted;
    ExitStatus status = EXIT_DONE;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i + COLUMN_COUNT <= cells->len && (i == 0 || !*wanted); i += COLUMN_COUNT)
        g_ptr_array_add(rows, &cells->pdata[i]);
    for (; *wanted; wanted++) {
        if (add_input(rows, cells, mount_point, *wanted))
            continue;
        g_autofree char *name = rt_printable(*wanted, strlen(*wanted));
        g_autofree char *message = g_strconcat(name, ": the mount has no such input", NULL);
        print_error(message);
        status = EXIT_FAILED;
    }
    all.rows = rows;
    if (format)
        (g_str_equal(format, "json") ? print_json : print_prometheus)(&all);
    else
        print_table(rows);
    if (is_about_all && list_held(all.summary, !format))
        status = EXIT_FAILED;
    for (size_t i = 1; i < rows->len; i++)
        status = worse_status(status, status_of(rows->pdata[i]));
    return status;
}

ExitStatus command_status(int argc, char **argv)
{
    gboolean does_not_wait = false;
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        {"no-wait", 0, 0, G_OPTION_ARG_NONE, &does_not_wait,
         "Do not wait for the runs that are due", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "json or prometheus", "FORMAT"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .options = options,
        .operands = "DIR [INPUT...]",
        .least = 1,
        .most = ANY_NUMBER,
        .summary =
            "Waits for the runs that are due in the mount DIR, then lists its inputs.\n"
            "Exits as convert would have for the worst of them, or with 1 if a document is held.",
        .example = "rowtree status /mnt/acme customers.csv",
    };
    g_auto(GStrv) operands = parse_words(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    if (format && !g_str_equal(format, "json") && !g_str_equal(format, "prometheus"))
        return usage_error("--format takes json or prometheus");
    Mounted mounted;
    g_autofree char *path = find_mount(operands[0], &mounted);
    if (!path)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (mounted == MOUNTED_DEAD)
        rt_fail_at(&error, RT_ERROR_DATA, path, 0,
                   "the mount's daemon has died; run rowtree mount again, and it will recover");
    g_autoptr(GPtrArray) cells =
        error ? NULL : read_cells(path, does_not_wait ? STATUS_NOW_NAME : "status.csv", &error);
    if (!cells)
        return report_error(error);
    /* A daemon of an earlier release has no summary, and holds nothing. */
    g_autoptr(GPtrArray) summary = read_cells(path, SUMMARY_NAME_IN_MOUNT, &error);
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        summary = g_ptr_array_new();
    if (!summary)
        return report_error(error);
    struct statvfs disk = {0};
    statvfs(path, &disk);
    return show(cells, (Status){NULL, summary, path, (uint64_t)disk.f_bavail * disk.f_frsize},
                format, operands + 1);
}
