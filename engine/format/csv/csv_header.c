#include "format/csv/csv_header.h"

#include "base/error.h"

enum {
    MOST_ROWS = 100,
    MOST_NAMES_SHOWN = 30,
    /* Case and normal form cannot make a name longer than this many times. */
    MOST_GROWTH = 12,
};

typedef struct {
    char separator;
    RtCsvParser *parser;
    const RtCsvRow *row; /* the latest */
    size_t row_count;
    bool only_advises; /* another separator was asked for */
} Attempt;

struct RtHeaderSearch {
    const RtInput *input;
    GPtrArray *named;     /* the columns that are read, and have no position */
    GHashTable *needed;   /* folded names */
    GHashTable *optional; /* those of them that the header may lack */
    size_t longest_name;
    Attempt attempts[sizeof RT_LIKELY_SEPARATORS];
    size_t attempt_count;
    RtHeader header;

    /* The row that came nearest. */
    GPtrArray *nearest_names;
    uint64_t nearest_line;
    size_t nearest_score;
    uint64_t too_wide_line;
    char better_separator; /* under which the line `better_line` would be the header; or 0 */
    uint64_t better_line;
    bool starts_as_markup; /* as what old systems call .xls often does */
};

char rt_stated_separator(const RtInput *input, RtCell line)
{
    static const char start[] = "sep=";
    if (line.size == sizeof start + 2 && line.text[0] == '"' && line.text[line.size - 1] == '"')
        line = (RtCell){line.text + 1, line.size - 2};
    if (line.size != sizeof start || g_ascii_strncasecmp(line.text, start, strlen(start)) != 0)
        return 0;
    char separator = line.text[line.size - 1];
    return (char)(g_ascii_isalnum(separator) || separator == input->quote ||
                          separator == input->escape || (guchar)separator > 0x7F
                      ? 0
                      : separator);
}

char *rt_advise_separator(char separator)
{
    const char text[] = {separator, '\0'};
    return g_strdup_printf("its cells have another separator, so set <input separator=\"%s\">",
                           separator == '\t' ? "tab" : text);
}

static char *fold(RtCell name)
{
    name = rt_trim_spaces(name);
    g_autofree char *plain = g_utf8_make_valid(name.text, (gssize)name.size);
    if (g_str_is_ascii(plain))
        return g_ascii_strdown(plain, -1);
    g_autofree char *decomposed = g_utf8_normalize(plain, -1, G_NORMALIZE_NFD);
    g_autofree char *folded = g_utf8_casefold(decomposed, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

/* NULL if the job has no column of that name. */
static const char *needed_name(const RtHeaderSearch *search, RtCell name)
{
    if (rt_trim_spaces(name).size > search->longest_name * MOST_GROWTH)
        return NULL;
    g_autofree char *folded = fold(name);
    return g_hash_table_lookup(search->needed, folded);
}

static const RtColumn *read_column(const RtHeaderSearch *search, guint i)
{
    return search->named->pdata[i];
}

static void add_attempt(RtHeaderSearch *search, char separator, bool only_advises)
{
    search->attempts[search->attempt_count++] = (Attempt){
        separator, rt_csv_parser_new(search->input, separator), .only_advises = only_advises};
}

RtHeaderSearch *rt_header_search_new(const RtInput *input, char separator)
{
    RtHeaderSearch *search = g_new0(RtHeaderSearch, 1);
    search->input = input;
    search->nearest_names = g_ptr_array_new_with_free_func(g_free);
    search->named = g_ptr_array_new();
    for (guint i = 0; i < input->read->len; i++)
        if (((const RtColumn *)input->read->pdata[i])->position == 0)
            g_ptr_array_add(search->named, input->read->pdata[i]);
    search->needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < search->named->len; i++) {
        RtCell name = rt_cell_of(read_column(search, i)->name);
        g_hash_table_add(search->needed, fold(name));
        search->longest_name = MAX(search->longest_name, name.size);
    }

    search->optional = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < search->named->len; i++)
        g_hash_table_add(search->optional,
                         (char *)needed_name(search, rt_cell_of(read_column(search, i)->name)));
    for (guint i = 0; i < search->named->len; i++)
        if (!read_column(search, i)->optional)
            g_hash_table_remove(search->optional,
                                needed_name(search, rt_cell_of(read_column(search, i)->name)));

    if (separator)
        add_attempt(search, separator, false);
    for (const char *at = RT_LIKELY_SEPARATORS; *at; at++)
        if (*at != input->quote && *at != input->escape && *at != separator)
            add_attempt(search, *at, separator != 0);
    return search;
}

void rt_header_search_free(RtHeaderSearch *search)
{
    for (size_t i = 0; i < search->attempt_count; i++)
        rt_csv_parser_free(search->attempts[i].parser);
    g_ptr_array_unref(search->named);
    g_hash_table_unref(search->needed);
    g_hash_table_unref(search->optional);
    g_ptr_array_unref(search->nearest_names);
    g_free(search);
}

/* Whether the row names all the columns. If not, it may yet be the one to show in the message. */
static bool judge_row(RtHeaderSearch *search, const Attempt *attempt)
{
    const RtCsvRow *row = attempt->row;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        const char *name = needed_name(search, row->cells[i]);
        if (name && !g_hash_table_contains(search->optional, name))
            g_hash_table_add(named, (char *)name);
        filled += row->cells[i].size > 0;
    }
    if (g_hash_table_size(named) + g_hash_table_size(search->optional) ==
            g_hash_table_size(search->needed) &&
        row->count >= search->input->last_position)
        return true;

    /* A title fills one cell, and so does a row under the wrong separator. */
    size_t score = 2 * g_hash_table_size(named) + MIN(filled, 2);
    if (score > search->nearest_score && !attempt->only_advises) {
        search->nearest_score = score;
        search->nearest_line = row->line;
        g_ptr_array_set_size(search->nearest_names, 0);
        for (size_t i = 0; i < row->count; i++)
            g_ptr_array_add(search->nearest_names,
                            rt_printable(row->cells[i].text, row->cells[i].size));
    }
    return false;
}

static bool is_spent(const Attempt *attempt)
{
    return attempt->row_count == MOST_ROWS || (attempt->row && rt_csv_row_is_lost(attempt->row));
}

static void try_row(RtHeaderSearch *search, Attempt *attempt, const RtCsvRow *row)
{
    attempt->row = row;
    if (row->state == RT_CSV_OPEN || rt_csv_row_is_lost(row) ||
        (row->state == RT_CSV_WHOLE && rt_cells_are_empty(row->cells, row->count)))
        return;
    size_t rows_above = attempt->row_count++;
    if (attempt->only_advises) {
        if (row->state == RT_CSV_WHOLE && !search->better_separator && judge_row(search, attempt)) {
            search->better_separator = attempt->separator;
            search->better_line = row->line;
        }
        return;
    }
    if (row->state == RT_CSV_TOO_WIDE && !search->too_wide_line)
        search->too_wide_line = row->line;

    /* The first separator that fits wins. If the job names no column they all do; then it is the
     * one that finds the most. */
    const RtCsvRow *rival = search->header.row;
    if (row->state == RT_CSV_WHOLE &&
        (!rival || (search->named->len == 0 && row->count > rival->count)) &&
        judge_row(search, attempt))
        search->header = (RtHeader){attempt->separator, row, rows_above};
}

static bool is_markup(RtCell line)
{
    if (!rt_starts_with(line, rt_cell_of("<")))
        return false;
    g_autofree char *start = g_strndup(line.text, MIN(line.size, sizeof "<!doctype"));
    return g_regex_match_simple("^<(\\?xml|!doctype|html|table|head|meta|style)\\b", start,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

RtHeaderState rt_header_search_line(RtHeaderSearch *search, const RtLine *line)
{
    search->starts_as_markup |= !search->nearest_line && is_markup(line->text);
    bool hope = false;
    for (size_t i = 0; i < search->attempt_count; i++) {
        Attempt *attempt = &search->attempts[i];
        if (!is_spent(attempt))
            try_row(search, attempt, rt_csv_parse_line(attempt->parser, line));
        hope |= !is_spent(attempt) && !attempt->only_advises;
    }
    if (search->header.row)
        return RT_HEADER_FOUND;
    return hope && !search->too_wide_line ? RT_HEADER_NOT_YET : RT_HEADER_MISSING;
}

RtHeaderState rt_header_search_row(RtHeaderSearch *search, const RtCsvRow *row)
{
    try_row(search, search->attempts, row);
    if (search->header.row)
        return RT_HEADER_FOUND;
    return is_spent(search->attempts) ? RT_HEADER_MISSING : RT_HEADER_NOT_YET;
}

size_t rt_header_search_nearness(const RtHeaderSearch *search)
{
    return search->nearest_score;
}

bool rt_header_search_is_in_value(const RtHeaderSearch *search)
{
    for (size_t i = 0; i < search->attempt_count; i++) {
        const Attempt *attempt = &search->attempts[i];
        if (!attempt->only_advises && attempt->row && attempt->row->state == RT_CSV_OPEN)
            return true;
    }
    return false;
}

const RtHeader *rt_header_found(const RtHeaderSearch *search)
{
    return &search->header;
}

/* The first two fields that have a name, counted from 1. */
typedef struct {
    size_t first;
    size_t second;
} Fields;

/* Takes `name`. */
static void note_field(GHashTable *table, char *name, size_t field)
{
    Fields *fields = g_hash_table_lookup(table, name);
    if (!fields) {
        g_hash_table_insert(table, name, g_memdup2(&(Fields){field + 1, 0}, sizeof *fields));
        return;
    }
    if (!fields->second)
        fields->second = field + 1;
    g_free(name);
}

/* Where the job goes by positions alone, only a typed column can tell a value from a name. */
static bool reads_as_row(const RtHeaderSearch *search, const RtCsvRow *row)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool has_value = false;
    for (guint i = 0; search->named->len == 0 && i < search->input->read->len; i++) {
        const RtColumn *column = search->input->read->pdata[i];
        RtCell cell = row->cells[column->position - 1];
        has_value |= column->rules.type != RT_TYPE_TEXT && cell.size > 0 &&
                     rt_typed_value(&column->rules, &cell, buffer, NULL);
    }
    return has_value;
}

GArray *rt_header_places(RtHeaderSearch *search, RtRows *rows)
{
    const RtCsvRow *row = search->header.row;
    RtOrigin origin = {.file = rows->file, .line = row->line, .raw = row->raw};
    if (reads_as_row(search, row)) {
        rt_stop_at(rows->reporter, &origin, NULL,
                   "this line would be the header, but it holds values; set <input "
                   "header=\"false\">, with skip-first if it is no row");
        return NULL;
    }
    g_autoptr(GHashTable) exact = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < row->count; i++) {
        const char *name = needed_name(search, row->cells[i]);
        if (name) {
            note_field(exact, g_strndup(row->cells[i].text, row->cells[i].size), i);
            note_field(alike, g_strdup(name), i);
        }
    }

    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(RtPlace));
    for (guint i = 0; i < search->input->read->len; i++) {
        const RtColumn *column = search->input->read->pdata[i];
        const Fields own = {column->position, 0};
        const Fields *fields = own.first ? &own : g_hash_table_lookup(exact, column->name);
        if (!fields)
            fields = g_hash_table_lookup(alike, needed_name(search, rt_cell_of(column->name)));
        if (!fields) {
            rows->row.cells[column->index] = RT_LACKING;
            continue;
        }
        if (fields->second) {
            rt_stop_at(rows->reporter, &origin, column->name,
                       "the header has this name twice, in cells %zu and %zu; rename one of them, "
                       "or say which with <column position=\"%zu\">",
                       fields->first, fields->second, fields->first);
            return NULL;
        }
        RtPlace place = {(uint32_t)column->index, (uint32_t)fields->first - 1};
        g_array_append_val(places, place);
    }
    return g_steal_pointer(&places);
}

static void append_names(GString *out, const GPtrArray *names)
{
    for (guint i = 0; i < MIN(names->len, MOST_NAMES_SHOWN); i++) {
        g_autofree char *name = rt_quoted(names->pdata[i], strlen(names->pdata[i]));
        g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", name);
    }
    if (names->len > MOST_NAMES_SHOWN)
        g_string_append_printf(out, " and %u more", names->len - MOST_NAMES_SHOWN);
}

/* The job's names that the nearest row lacks. `spare` receives that row's names that the job has
 * no use for. */
static GPtrArray *find_missing(const RtHeaderSearch *search, GPtrArray *spare)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < search->nearest_names->len; i++) {
        char *name = search->nearest_names->pdata[i];
        const char *needed = needed_name(search, rt_cell_of(name));
        if (needed)
            g_hash_table_add(seen, (char *)needed);
        else if (*name)
            g_ptr_array_add(spare, name);
    }
    GPtrArray *missing = g_ptr_array_new();
    for (guint i = 0; i < search->named->len; i++) {
        const char *name = read_column(search, i)->name;
        if (!read_column(search, i)->optional &&
            g_hash_table_add(seen, (char *)needed_name(search, rt_cell_of(name))))
            g_ptr_array_add(missing, (char *)name);
    }
    return missing;
}

static char *find_nearest(const char *wanted, const GPtrArray *names)
{
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (guint i = 0; i < names->len; i++) {
        size_t distance = rt_edit_distance(wanted, names->pdata[i]);
        if (distance < least) {
            least = distance;
            nearest = names->pdata[i];
        }
    }
    return rt_quoted(nearest, strlen(nearest));
}

static bool has_blank_or_twin(const GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++)
        if (*(char *)names->pdata[i] ? !g_hash_table_add(seen, names->pdata[i])
                                     : i + 1 < names->len && *(char *)names->pdata[i + 1])
            return true;
    return false;
}

static char *describe_missing(const RtHeaderSearch *search)
{
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    g_autoptr(GPtrArray) missing = find_missing(search, spare);
    if (missing->len == 0)
        return g_strdup_printf("the header has %u cell%s, and a column has position=\"%zu\"; "
                               "correct that, or set <input>'s separator",
                               search->nearest_names->len,
                               search->nearest_names->len == 1 ? "" : "s",
                               search->input->last_position);
    GString *reason = g_string_new("the header has no column ");
    append_names(reason, missing);
    g_string_append(reason, "; its names are ");
    append_names(reason, search->nearest_names);
    if (spare->len > 0 && missing->len > 0) {
        g_autofree char *nearest = find_nearest(missing->pdata[0], spare);
        g_string_append_printf(reason, ", and the nearest is %s", nearest);
    }
    g_string_append(reason, "; correct the name in the file or in the job");
    if (search->nearest_score <= 2)
        g_string_append(reason, ", or set <input>'s separator, encoding or header=\"false\"");
    else if (has_blank_or_twin(search->nearest_names))
        g_string_append(
            reason,
            ", or take a cell whose name is blank or stands twice by <column position=\"…\">");
    return g_string_free(reason, FALSE);
}

bool rt_header_stop_missing(const RtHeaderSearch *search, RtRows *rows)
{
    RtOrigin origin = {.file = rows->file, .line = search->too_wide_line};
    if (origin.line)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "the row has more than 16,384 columns, which is the limit; export fewer");

    if (search->starts_as_markup)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "this is HTML or XML, not CSV; if a spreadsheet program opens it, save "
                          "it as .xlsx or CSV, and else set <input format=\"xml\">");
    if (search->better_separator) {
        origin.line = search->better_line;
        g_autofree char *advice = rt_advise_separator(search->better_separator);
        return rt_stop_at(rows->reporter, &origin, NULL, "the header cannot be read: %s", advice);
    }

    /* A quote that swallowed the header is the cause, unless an earlier row looks like it. */
    for (size_t i = 0; i < search->attempt_count && search->nearest_score <= 2; i++) {
        const RtCsvRow *row = search->attempts[i].row;
        if (row && !search->attempts[i].only_advises &&
            (row->state == RT_CSV_OPEN || rt_csv_row_is_lost(row)))
            return rt_csv_stop_at_row(rows, row);
    }
    origin.line = MAX(search->nearest_line, 1);
    if (!search->nearest_line)
        return rt_stop_at(rows->reporter, &origin, NULL,
                          "the file has no header; start it with a row that names the columns");
    g_autofree char *reason = describe_missing(search);
    return rt_stop_at(rows->reporter, &origin, NULL, "%s", reason);
}
