#include "store/trace.h"

#include "base/error.h"
#include "store/outbox.h"
#include "store/runs.h"

typedef struct {
    RtDb *db;
    FILE *out;
    const char *title; /* printed before the next line; or NULL */
    bool has_printed;
} Trace;

/* Takes rows of one column. */
static void print_rows(Trace *trace, RtDbRows *rows)
{
    while (rt_db_next(trace->db, rows)) {
        const char *line = rt_db_text(rows, 0) ? rt_db_text(rows, 0) : "";
        g_autofree char *shown = rt_printable(line, strlen(line));
        if (trace->title) {
            g_autofree char *title = rt_printable(trace->title, strlen(trace->title));
            fprintf(trace->out, "%s\n", title);
        }
        fprintf(trace->out, "%s\n", shown);
        trace->title = NULL;
        trace->has_printed = true;
    }
    sqlite3_reset(rows);
}

#define EVENT_LINE                                                                                 \
    "printf('  %s  %s by %s%s', " SQL_TIME("time") ", " EVENT_WORDS ", user, ': ' || words)"
#define EVENT_WORDS                                                                                \
    "CASE kind WHEN 'sending' THEN 'sending begun' WHEN 'waiting' THEN 'put off'"                  \
    " WHEN 'unknown' THEN 'held as unknown'"                                                       \
    " WHEN 'refused' THEN 'held as refused' WHEN 'restored' THEN 'held in a backup' ELSE kind END"

static void print_document(Trace *trace, int64_t id)
{
    RtDb *db = trace->db;
    trace->title = NULL;
    print_rows(trace,
               rt_db_query(db,
                           "SELECT printf('document %s%s: %s', path, ', number ' || sequence,"
                           " state) FROM outgoing WHERE id = ?",
                           "i", id));
    print_rows(
        trace,
        rt_db_query(db,
                    "SELECT printf('  %s  published by run %d of %s', " SQL_TIME(
                        "finished") ", run, input)"
                                    " FROM outgoing JOIN run ON run.id = run WHERE outgoing.id = ?",
                    "i", id));
    print_rows(trace,
               rt_db_query(db,
                           "SELECT " EVENT_LINE
                           " FROM event WHERE kind NOT IN ('forgotten', 'moving') AND"
                           " subject = (SELECT path FROM outgoing WHERE id = ?) ORDER BY rowid",
                           "i", id));
}

/* Takes rows of ids. */
static void print_documents(Trace *trace, RtDbRows *rows)
{
    while (rt_db_next(trace->db, rows))
        print_document(trace, rt_db_int(rows, 0));
    sqlite3_reset(rows);
}

static void print_key(Trace *trace, const char *text)
{
    RtDb *db = trace->db;
    g_autofree char *key = outbox_key_from_text(db, text);
    g_autofree char *title = g_strconcat("key ", key, NULL);
    trace->title = title;
    print_rows(
        trace,
        rt_db_query(
            db,
            "SELECT line FROM (SELECT finished AS time, run,"
            "  printf('  %s  %s in run %d, from %s:%d by %s', " SQL_TIME(
                "finished") ","
                            "   iif(state = 'remembered', state, what), run, coalesce(file, input),"
                            "   line, user) AS line"
                            "  FROM (SELECT 'published' AS what, run, file, line FROM unit WHERE "
                            "key = ?1"
                            "   UNION ALL SELECT 'repeated', run, file, line FROM repeat WHERE key "
                            "= ?1)"
                            "  JOIN run ON run.id = run"
                            " UNION ALL SELECT time, coalesce((SELECT run - 0.5 FROM unit WHERE "
                            "key = ?1), 1e18),"
                            " " EVENT_LINE " FROM event WHERE subject = ?1 AND kind = 'forgotten')"
                            " ORDER BY time, run",
            "t", key));
    trace->title = NULL;
    print_documents(trace, rt_db_query(db,
                                       "SELECT id FROM outgoing JOIN unit USING (run, position)"
                                       " WHERE key = ? ORDER BY id",
                                       "t", key));
}

static void print_input(Trace *trace, const char *input)
{
    RtDb *db = trace->db;
    g_autofree char *title = g_strconcat("input ", input, NULL);
    trace->title = title;
    print_rows(trace,
               rt_db_query(db,
                           "SELECT printf('  %s  run %d by %s: %s: rows %d, rejected %d,"
                           " repeated %d, documents %d%s', " SQL_TIME(
                               "finished") ", id, user, state, rows, rejected,"
                                           " repeated, documents, ': ' || nullif(message, ''))"
                                           " FROM run WHERE input = ? ORDER BY id",
                           "t", input));
    trace->title = NULL;
    print_documents(trace, rt_db_query(db,
                                       "SELECT id FROM outgoing WHERE run IN"
                                       " (SELECT id FROM run WHERE input = ?) ORDER BY id",
                                       "t", input));
}

bool trace_print(Store *store, const char *text, FILE *out, GError **error)
{
    Trace trace = {.db = store_borrow(store), .out = out};
    rt_db_run(trace.db, "BEGIN", "");
    print_key(&trace, text);
    print_document(&trace, outbox_find_document(trace.db, text));
    print_input(&trace, text);
    g_autofree char *quoted = rt_quoted(text, strlen(text));
    return store_give_back(store, trace.db, error) &&
           (trace.has_printed || rt_fail_at(error, RT_ERROR_DATA, store_path(store), 0,
                                            "no key, document or input is known as %s", quoted));
}
