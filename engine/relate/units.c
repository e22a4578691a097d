/* Rows wait in a queue, and a short note of each is sorted by its key. That brings each unit's
 * notes together, and lets the store be asked in the order of its own index. A row that may not go
 * out gets a verdict. The verdicts are sorted back into the rows' order, and the queue is read
 * beside them.
 *
 * A new unit is only a candidate, since a total or the schema may yet reject its document. The
 * store hears of it once that record has gone to the sink. */
#include "relate/units.h"

#include "base/error.h"
#include "base/items.h"
#include "base/key_map.h"
#include "relate/column_eval.h"
#include "relate/external_sort.h"
#include "relate/unit_digests.h"
#include "run/row_queue.h"
#include "value/keys.h"

#include <inttypes.h>

enum { LONGEST_KEY = 1000 };

/* Digests follow it. */
typedef struct {
    uint64_t row; /* its place in the queue */
    const char *file;
    uint64_t line : 62;
    uint64_t is_old : 1; /* an earlier run has had it, and this one is for an append */
    uint64_t is_bad : 1;
} Note;

/* The first byte of a verdict. The reason follows. */
enum { REPEATED = 'r', OLD = 'o', BAD = 'b', FATAL = 'f' };

struct RtUnits {
    RtStage stage;
    RtReporter *reporter;
    RtStage *next;
    RtUnitDigests *digests;
    GString *key, *note;

    RtRowQueue *rows;
    uint64_t row_count;
    bool is_append;
    RtExternalSort *notes, *verdicts;

    /* The unit in hand. */
    GString *unit_key, *sum;
    GArray *unit_rows; /* uint64_t */
    Note first, first_bad;
    bool has_new_rows;

    RtCell verdict_row, verdict; /* the next */
    RtItems candidates;          /* each a note with the sum, and the key */
    RtKeyMap *placed;            /* by key: the number of its record, from 1 */
    GArray *positions;           /* int64_t by that number: its place in the sink, or -1 */
    int64_t records_sent;
};

static bool is_space(const char *character)
{
    return character &&
           (!g_ascii_isgraph(*character) && g_unichar_isspace(g_utf8_get_char(character)));
}

/* As 1.23457E+17, which is what a spreadsheet saves of a long number. */
static bool is_rounded_number(RtCell cell)
{
    return cell.size >= 5 && memcmp(cell.text + cell.size - 4, "E+", 2) == 0 &&
           g_ascii_isdigit(*cell.text) && strchr(".,E", cell.text[1]) &&
           g_ascii_isdigit(cell.text[cell.size - 1]);
}

/* Why the cell cannot be part of a key; or NULL. */
static const char *find_flaw(RtCell cell)
{
    if (cell.size == 0)
        return "it is empty, and without it the row could go out twice; fill it";
    if (cell.size > LONGEST_KEY || memchr(cell.text, '\0', cell.size))
        return "a key has at most 1000 bytes, and no NUL; correct it";
    if (is_space(cell.text) || is_space(g_utf8_find_prev_char(cell.text, cell.text + cell.size)))
        return "a space at its start or end would make it another key, so the row could go out "
               "twice; remove that";
    if (is_rounded_number(cell))
        return "a spreadsheet has rounded this key, so the row could go out twice; export the "
               "file again, and open this column as text";
    return NULL;
}

/* Returns a column that has no value which could serve, or NULL. */
static const RtColumn *find_keyless(const RtUnits *units, const RtRow *row)
{
    const RtSql *key = units->reporter->job->once;
    for (guint i = 0; i < key->operands->len; i++)
        if (find_flaw(row->cells[rt_operand(key, i)->index]))
            return rt_operand(key, i);
    return NULL;
}

static void make_key(RtUnits *units, const RtRow *row)
{
    const RtSql *key = units->reporter->job->once;
    rt_text_clear(units->key);
    for (guint i = 0; i < key->operands->len; i++) {
        const RtColumn *column = rt_operand(key, i);
        rt_append_key_part(units->key, row->cells[column->index], column->rules.type,
                           key->operands->len > 1);
    }
}

static bool refuse_keyless(RtUnits *units, RtRow *row, const RtColumn *column)
{
    RtReporter *reporter = units->reporter;
    bool goes_on =
        rt_reject(reporter, row, column->name, "%s", find_flaw(row->cells[column->index]));
    return goes_on && (!reporter->job->info.has_long_units || !reporter->job->rejects_rows ||
                       rt_stop_at(reporter, &row->origins[row->input], NULL,
                                  "this bad row does not show its key, so the rows that share it "
                                  "could go out without it; correct the row"));
}

static bool take_row(RtStage *stage, RtRow *row)
{
    RtUnits *units = (RtUnits *)stage;
    const RtColumn *keyless = find_keyless(units, row);
    if (keyless && row->input == 0)
        return refuse_keyless(units, row, keyless);
    if (keyless) /* it is joined below such a row */
        return rt_reject(units->reporter, row, NULL, "its parent has no key; correct that row");
    make_key(units, row);
    const RtOrigin *origin = &row->origins[row->input];
    bool is_old = rt_job_input(units->reporter->job, row->input)->is_table ||
                  origin->serial <= units->reporter->last_old_rows[row->input];
    Note note = {units->row_count++, origin->file, origin->line, is_old, row->bad};
    units->is_append |= row->input == 0 && is_old;
    memcpy(units->note->str, &note, sizeof note);
    rt_unit_digests_of_row(units->digests, row, units->note->str + sizeof note);
    GError *error = NULL;
    if (!rt_external_sort_add(units->notes, (RtCell){units->key->str, units->key->len + 1},
                              (RtCell){units->note->str, units->note->len}, &error))
        return rt_stop(units->reporter, error);
    return rt_row_queue_add(units->rows, row);
}

/* Judging */

static RtUnit unit_of(const RtUnits *units, const char *key, const Note *note, const char *digests)
{
    return (RtUnit){key,
                    note->file,
                    note->line,
                    rt_unit_digests_columns(units->digests),
                    {digests, rt_unit_digests_size(units->digests)}};
}

static bool pass_verdict(RtUnits *units, const char *verdict, GError **error)
{
    for (guint i = 0; i < units->unit_rows->len; i++) {
        char key[2 * sizeof(uint64_t)];
        char *end = rt_put_sort_number(key, g_array_index(units->unit_rows, uint64_t, i));
        if (!rt_external_sort_add(units->verdicts, (RtCell){key, (size_t)(end - key)},
                                  rt_cell_of(verdict), error))
            return false;
    }
    return true;
}

/* Frees the verdict. */
static bool pass_own_verdict(RtUnits *units, char *verdict, GError **error)
{
    bool has_passed = pass_verdict(units, verdict, error);
    g_free(verdict);
    return has_passed;
}

static char *printable(const char *text)
{
    return rt_printable(text, strlen(text));
}

static char *blame_bad_row(const RtUnits *units)
{
    g_autofree char *key = rt_quoted(units->unit_key->str, units->unit_key->len);
    g_autofree char *file = printable(units->first_bad.file);
    return g_strdup_printf("%cthe rows with the key %s go out together, and %s:%" PRIu64
                           " is bad; correct that row",
                           BAD, key, file, (uint64_t)units->first_bad.line);
}

static char *blame_earlier(const RtUnits *units, const RtSentUnit *sent, const char *column)
{
    bool may_have_grown = units->is_append && units->has_new_rows;
    g_autofree char *key = rt_quoted(units->unit_key->str, units->unit_key->len);
    g_autofree char *file = printable(sent->unit.file);
    g_autofree char *document = sent->document ? printable(sent->document) : NULL;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(sent->time);
    g_autofree char *when = time ? g_date_time_format(time, "%FT%TZ") : g_strdup("?");
    GString *verdict = g_string_new(NULL);
    g_string_printf(verdict, "%cthe key %s has gone out already, from %s:%" PRIu64 " at %s%s%s",
                    may_have_grown && !sent->is_held ? FATAL : BAD, key, file, sent->unit.line,
                    when, document ? " in " : "", document ? document : "");
    if (sent->is_held)
        g_string_append(verdict, ", and that document is held; have it resent or recalled");
    else
        g_string_append_printf(verdict,
                               ", with other values%s%s; if this is something new, give it a key "
                               "of its own",
                               column ? " in " : "", column ? column : "");
    return g_string_free(verdict, FALSE);
}

static bool add_candidate(RtUnits *units, GError **error)
{
    RtSha256 *id = units->reporter->digest;
    memcpy(units->sum->str, &units->first, sizeof units->first);
    RtCell key = {units->unit_key->str, units->unit_key->len + 1};
    if (id)
        sha256_update(id, key.size, (const uint8_t *)key.text);
    return rt_items_add(&units->candidates, (RtCell){units->sum->str, units->sum->len}, key, error);
}

/* Its key was forgotten, or it was rejected. Either way, an append is no wish to send it. */
static bool leave_out_old_unit(RtUnits *units, GError **error)
{
    g_autofree char *verdict =
        units->reporter->job->rejects_rows
            ? g_strdup_printf(
                  "%cthis row has run before, and an append does not send it; write the file anew",
                  BAD)
            : g_strdup_printf("%c", OLD);
    return pass_verdict(units, verdict, error);
}

static bool judge_unit(RtUnits *units, GError **error)
{
    RtOutbox *outbox = units->reporter->outbox;
    const char *digests = units->sum->str + sizeof(Note), *column = NULL;
    RtSentUnit sent;
    if (units->first_bad.is_bad)
        return pass_own_verdict(units, blame_bad_row(units), error);
    if (!outbox->find(outbox, units->unit_key->str, &sent, error))
        return false;
    if (!sent.unit.key)
        return units->has_new_rows ? add_candidate(units, error) : leave_out_old_unit(units, error);
    if ((sent.is_held && units->has_new_rows) ||
        !rt_unit_digests_match(units->digests, digests, &sent.unit, &column))
        return pass_own_verdict(units, blame_earlier(units, &sent, column), error);
    if (!units->has_new_rows)
        return pass_verdict(units, (const char[]){OLD, '\0'}, error);
    RtUnit unit = unit_of(units, units->unit_key->str, &units->first, digests);
    return outbox->repeat(outbox, &unit, error) &&
           pass_verdict(units, (const char[]){REPEATED, '\0'}, error);
}

static void add_to_unit(RtUnits *units, RtCell key, RtCell bytes)
{
    Note note;
    memcpy(&note, bytes.text, sizeof note);
    if (units->unit_rows->len == 0) {
        rt_text_append(rt_text_clear(units->unit_key), key.text, key.size - 1);
        rt_text_append(rt_text_clear(units->sum), bytes.text, bytes.size);
        units->first = units->first_bad = note;
        units->has_new_rows = false;
    } else {
        rt_unit_digests_add(units->digests, units->sum->str + sizeof note,
                            bytes.text + sizeof note);
    }
    units->has_new_rows |= !note.is_old;
    if (!units->first_bad.is_bad)
        units->first_bad = note;
    g_array_append_val(units->unit_rows, note.row);
}

static bool judge_units(RtUnits *units, GError **error)
{
    RtCell key, bytes;
    if (!rt_external_sort_rewind(units->notes, true, error))
        return false;
    do {
        if (!rt_external_sort_next(units->notes, &key, &bytes, error))
            return false;
        if (units->unit_rows->len > 0 &&
            (!key.text || !g_str_equal(key.text, units->unit_key->str))) {
            if (!judge_unit(units, error))
                return false;
            g_array_set_size(units->unit_rows, 0);
        }
        if (key.text)
            add_to_unit(units, key, bytes);
    } while (key.text);
    g_clear_pointer(&units->notes, rt_external_sort_free);
    return true;
}

/* Releasing */

static bool next_verdict(RtUnits *units, GError **error)
{
    return rt_external_sort_next(units->verdicts, &units->verdict_row, &units->verdict, error);
}

static bool apply_verdict(RtUnits *units, RtRow *row)
{
    RtReporter *reporter = units->reporter;
    const char *reason = units->verdict.text + 1;
    int size = (int)units->verdict.size - 1;
    if (rt_job_input(reporter->job, row->input)->is_table)
        return true;
    if (*units->verdict.text == FATAL)
        return rt_stop_at(reporter, &row->origins[row->input], NULL, "%.*s", size, reason);
    if (*units->verdict.text == BAD)
        return rt_reject(reporter, row, NULL, "%.*s", size, reason);
    reporter->report.repeated += *units->verdict.text == REPEATED;
    return true;
}

static bool release_row(void *data, RtRow *row)
{
    RtUnits *units = data;
    uint64_t number = units->row_count++;
    if (!units->verdict.text || rt_sort_number(units->verdict_row) != number)
        return units->next->row(units->next, row);
    GError *error = NULL;
    return apply_verdict(units, row) &&
           (next_verdict(units, &error) || rt_stop(units->reporter, error));
}

bool rt_units_place(RtUnits *units, const RtRow *row)
{
    uint64_t record = units->positions->len, first = record;
    GError *error = NULL;
    make_key(units, row);
    if (!rt_key_map_add(units->placed, units->key->str, units->key->len, &first, &error))
        return rt_stop(units->reporter, error);
    if (first == record)
        return true;
    g_autofree char *key = rt_quoted(units->key->str, units->key->len);
    return rt_stop_at(units->reporter, &row->origins[row->input], NULL,
                      "the rows with the key %s would go into two documents; put them next to each "
                      "other, and make them agree in what starts a document",
                      key);
}

void rt_units_end_record(RtUnits *units, bool went_out)
{
    int64_t position = went_out ? units->records_sent++ : -1;
    g_array_append_val(units->positions, position);
}

static bool send_candidate(RtUnits *units, RtCell item, GError **error)
{
    RtOutbox *outbox = units->reporter->outbox;
    const char *key = item.text + units->note->len;
    uint64_t record;
    if (!rt_key_map_find(units->placed, key, item.size - units->note->len - 1, &record, error))
        return false;
    int64_t position = g_array_index(units->positions, int64_t, record);
    Note note;
    memcpy(&note, item.text, sizeof note);
    RtUnit unit = unit_of(units, key, &note, item.text + sizeof note);
    return position < 0 || outbox->send(outbox, &unit, (uint64_t)position, error);
}

static bool send_candidates(RtUnits *units)
{
    RtItemCursor cursor = {&units->candidates, .end = rt_items_end(&units->candidates)};
    GError *error = NULL;
    for (RtCell item; rt_item_cursor_next(&cursor, &item, &error) && item.text &&
                      send_candidate(units, item, &error);)
        continue;
    rt_item_cursor_clear(&cursor);
    return !error || rt_stop(units->reporter, error);
}

static bool finish(RtStage *stage)
{
    RtUnits *units = (RtUnits *)stage;
    RtReporter *reporter = units->reporter;
    GError *error = NULL;
    if (rt_documents_are_short(reporter))
        return false;
    /* A run with nothing new makes no document, not even an empty one. */
    reporter->skipped_rows = true;
    if (reporter->digest) {
        uint64_t forgets = GUINT64_TO_LE(reporter->outbox->forgets);
        sha256_update(reporter->digest, sizeof forgets, (const uint8_t *)&forgets);
    }
    if (!judge_units(units, &error) || !rt_external_sort_rewind(units->verdicts, true, &error) ||
        !next_verdict(units, &error))
        return rt_stop(reporter, error);
    units->row_count = 0;
    if (!rt_row_queue_visit(units->rows, release_row, units) || rt_documents_are_short(reporter))
        return false;
    rt_row_queue_reset(units->rows);
    return units->next->finish(units->next) && (reporter->report.error || send_candidates(units));
}

static void free_units(RtStage *stage)
{
    RtUnits *units = (RtUnits *)stage;
    GString *texts[] = {units->key, units->note, units->unit_key, units->sum};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_free(texts[i], TRUE);
    rt_unit_digests_free(units->digests);
    rt_row_queue_free(units->rows);
    g_clear_pointer(&units->notes, rt_external_sort_free);
    rt_external_sort_free(units->verdicts);
    g_array_unref(units->unit_rows);
    rt_items_clear(&units->candidates);
    rt_key_map_free(units->placed);
    g_array_unref(units->positions);
    g_free(units);
}

RtUnits *rt_units_new(RtReporter *reporter, RtStage *next)
{
    RtUnits *units = g_new(RtUnits, 1);
    *units = (RtUnits){
        .stage = {take_row, finish, free_units},
        .reporter = reporter,
        .next = next,
        .digests = rt_unit_digests_new(reporter->job),
        .key = g_string_new(NULL),
        .note = g_string_new(NULL),
        .rows = rt_row_queue_new(reporter, reporter->job->columns->len),
        .notes = rt_external_sort_new(reporter->scratch_folder),
        .verdicts = rt_external_sort_new(reporter->scratch_folder),
        .unit_key = g_string_new(NULL),
        .sum = g_string_new(NULL),
        .unit_rows = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .placed = rt_key_map_new(reporter->scratch_folder),
        .positions = g_array_new(FALSE, FALSE, sizeof(int64_t)),
    };
    g_string_set_size(units->note, sizeof(Note) + rt_unit_digests_size(units->digests));
    rt_items_init(&units->candidates, reporter->scratch_folder, RT_FOR_NOTHING);
    /* Number 0 is that of a unit which reached no record. */
    rt_units_end_record(units, false);
    return units;
}

RtStage *rt_units_stage(RtUnits *units)
{
    return &units->stage;
}
