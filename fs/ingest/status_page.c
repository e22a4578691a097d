#include "ingest/status_page.h"

#include "base/csv_text.h"
#include "base/error.h"
#include "store/outgoing.h"
#include "store/reports.h"
#include "store/runs.h"

#define MOST_ROW_COUNT 200
#define MOST_ROWS G_STRINGIFY(MOST_ROW_COUNT)
enum { SHOWN_AROUND_CELL = 300 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Status</title>\n<style>\n"
    "body { font: 15px/1.4 system-ui, sans-serif; margin: min(2em, 4vw); color: #222 }\n"
    "h2 { font-size: 1.15em; margin: 1.6em 0 .4em }\n"
    "table { border-collapse: collapse }\n"
    "th, td { padding: .3em 1.2em .3em 0; border-bottom: 1px solid #ddd; text-align: left; "
    "vertical-align: top }\n"
    "code { white-space: pre-wrap; overflow-wrap: anywhere }\n"
    "mark { background: #fcc; outline: 1px solid #b00 }\n"
    ".bad { color: #b00 }\n"
    "@media (max-width: 45em) {\n"
    "  table, tbody, tr, td { display: block; overflow-wrap: anywhere }\n"
    "  tr { padding: .4em 0; border-top: 1px solid #ddd }\n"
    "  tr:first-child, td:empty { display: none }\n"
    "  td { padding: 0; border: 0 }\n"
    "  td::before { content: attr(title) ': '; font-weight: bold }\n"
    "}\n"
    "</style>\n<h1>Status</h1>\n<p>Times are in UTC. Load the page again to see what is new.</p>\n";

typedef struct {
    GString *out;
    const char *title, *class;
    const char *headings;     /* parted by commas */
    const char *next_heading; /* NULL until there is a row */
} Table;

static void put_text(GString *out, const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(size ? text : "", (gssize)size);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

/* A narrow screen shows the heading before each cell. */
static GString *begin_cell(Table *table)
{
    const char *heading = table->next_heading, *end = strchrnul(heading, ',');
    table->next_heading = end + (*end == ',');
    g_string_append_printf(table->out, "<td title=\"%.*s\">", (int)(end - heading), heading);
    return table->out;
}

static void put_cell(Table *table, const char *text)
{
    put_text(begin_cell(table), text, text ? strlen(text) : 0);
    g_string_append(table->out, "</td>");
}

/* A table with no rows is left out. */
static void begin_row(Table *table)
{
    if (!table->next_heading) {
        g_autoptr(GString) headings = g_string_new(table->headings);
        g_string_replace(headings, ",", "<th>", 0);
        g_string_append_printf(table->out, "<h2 class=\"%s\">%s</h2>\n<table>\n<tr><th>%s",
                               table->class, table->title, headings->str);
    }
    table->next_heading = table->headings;
    g_string_append(table->out, "\n<tr>");
}

static void end_table(Table *table)
{
    if (table->next_heading)
        g_string_append(table->out, "\n</table>\n");
}

/* It does not say how many, since to count rejects would slow every listing of the mount. */
static void put_rest(GString *out, const char *file, int64_t count)
{
    if (count > MOST_ROW_COUNT)
        g_string_append_printf(out, "<p>%s has more.</p>\n", file);
}

static void put_files(Table table, const GPtrArray *status, const char *const *states)
{
    enum { INPUT, STATE, FINISHED = 5, MESSAGE, COLUMN_COUNT };
    int64_t count = 0;
    for (guint i = COLUMN_COUNT; i + COLUMN_COUNT <= status->len; i += COLUMN_COUNT) {
        char **row = (char **)&status->pdata[i];
        if (!g_strv_contains(states, row[STATE]) || ++count > MOST_ROW_COUNT)
            continue;
        begin_row(&table);
        put_cell(&table, row[INPUT]);
        put_cell(&table, row[STATE]);
        put_cell(&table, row[MESSAGE]);
    }
    end_table(&table);
    put_rest(table.out, "status.csv", count);
}

static void put_rows(Table table, RtDb *db, const char *sql)
{
    g_autoptr(RtDbRows) rows = rt_db_query(db, sql, "");
    while (rt_db_next(db, rows)) {
        begin_row(&table);
        for (int i = 0; i < sqlite3_column_count(rows); i++)
            put_cell(&table, rt_db_text(rows, i));
    }
    end_table(&table);
}

static void put_marked_row(GString *out, const char *row, size_t start, size_t size)
{
    size_t length = strlen(row);
    if (start > length || size > length - start)
        start = size = 0;
    size_t before = MIN(start, SHOWN_AROUND_CELL),
           after = MIN(length - start - size, SHOWN_AROUND_CELL);
    g_string_append(out, before < start ? "<code>…" : "<code>");
    put_text(out, row + start - before, before);
    if (size > 0) {
        put_text(g_string_append(out, "<mark>"), row + start, MIN(size, SHOWN_AROUND_CELL));
        g_string_append(out, size > SHOWN_AROUND_CELL ? "…</mark>" : "</mark>");
    }
    put_text(out, row + start + size, after);
    g_string_append(out, start + size + after < length ? "…</code>" : "</code>");
}

static void put_rejects(Table table, RtDb *db)
{
    enum { LINE = 1, COLUMN, REASON, ROW, COLUMN_COUNT };
    g_autoptr(RtDbRows) rows =
        rt_db_query(db,
                    "SELECT * FROM (SELECT coalesce(file, input), cells, cell_start, cell_size, "
                    "rowid " SHOWN_REJECTS " ORDER BY rowid DESC LIMIT " MOST_ROWS ") ORDER BY 5",
                    "");
    while (rt_db_next(db, rows)) {
        const char *text = sqlite3_column_blob(rows, 1);
        g_autoptr(GPtrArray) cells = rt_csv_split(text, (size_t)sqlite3_column_bytes(rows, 1));
        if (cells->len < COLUMN_COUNT)
            continue;
        begin_row(&table);
        put_cell(&table, rt_db_text(rows, 0));
        for (int i = LINE; i < ROW; i++)
            put_cell(&table, cells->pdata[i]);
        put_marked_row(begin_cell(&table), cells->pdata[ROW], (size_t)rt_db_int(rows, 2),
                       (size_t)rt_db_int(rows, 3));
    }
    end_table(&table);
    const char *sql = "SELECT count(*) FROM (SELECT 1 " SHOWN_REJECTS " LIMIT " MOST_ROWS " + 1)";
    put_rest(table.out, "rejects.csv", rt_db_number(db, sql, ""));
}

#define TIME(seconds) "datetime(" seconds ", 'unixepoch')"
#define DOCUMENTS " FROM outgoing AS o LEFT JOIN run ON run.id = run WHERE "

RtSpool *status_page(Store *store, const GString *status, GError **error)
{
    RtSpool *page = rt_spool_of(-1, 0, HEAD, strlen(HEAD));
    GString *out = page->tail;
    g_autoptr(GPtrArray) files = rt_csv_split(status->str, status->len);
    RtDb *db = store_borrow(store);
    rt_db_run(db, "BEGIN", "");
    put_files((Table){out, "Files that did not go out", "bad", "File,State,Why", NULL}, files,
              (const char *const[]){"failed", "interrupted", "duplicate", NULL});
    put_rejects((Table){out, "Bad rows", "bad", "File,Line,Column,Why,Row", NULL}, db);
    put_rows((Table){out, "Held until the operator decides", "bad", "Document,From,Why", NULL}, db,
             "SELECT path, input, iif(o.state = 'refused', 'It was refused.',"
             " 'It is not known whether it has arrived.')" DOCUMENTS "document > 0 AND o." IS_HELD
             " ORDER BY document LIMIT " MOST_ROWS);
    put_files((Table){out, "Files that have not run", "", "File,State,Why", NULL}, files,
              (const char *const[]){"writing", "waiting", "ignored", NULL});
    put_rows((Table){out, "Waiting to be sent", "", "Document,From,Since", NULL}, db,
             "SELECT path, input, " TIME("finished") DOCUMENTS
             "document > 0 AND NOT o." IS_HELD " ORDER BY document LIMIT " MOST_ROWS);
    put_rows(
        (Table){out, "The latest that went out", "", "Document,From,How,When", NULL}, db,
        "SELECT path, input, o.state,"
        " (SELECT " TIME(
            "max(time)") " FROM event WHERE subject = path)" DOCUMENTS
                         "o.state IN ('taken', 'delivered') ORDER BY o.id DESC LIMIT " MOST_ROWS);
    put_rows(
        (Table){out, "The latest runs", "", "When,File,State,Rows,Bad,Sent before,Documents", NULL},
        db,
        "SELECT " TIME("finished") ", input, state, rows, rejected, repeated, documents"
                                   " FROM run ORDER BY id DESC LIMIT " MOST_ROWS);
    g_string_append(out, "</html>\n");
    if (!store_give_back(store, db, error))
        g_clear_pointer(&page, rt_spool_free);
    return page;
}
