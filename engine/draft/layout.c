#include "draft/layout.h"

#include "base/error.h"

#include <inttypes.h>

enum { HEADER_WITHIN = 100, LONGEST_FOOTER = 10 };

/* Lines that report writers and SQL clients put among the rows. */
static const char *const ornaments[] = {
    "[-=_]{3}[-=_+|,;\\s]*$",
    "\\(\\d+ rows?( affected)?\\)\\s*$",
    "(Page|Seite) \\d+( ?(of|von|/) ?\\d+)?[|,;\\s]*$",
};

typedef struct {
    RtSampleLayout *layout;
    const RtSampleTable *table;
    RtNotes *notes;
    GRegex *value;                /* an amount, a date or an account, as no column is named */
    GRegex *nothing;              /* what stands in for one */
    GRegex *label;                /* of a line of totals */
    const GArray *ornament_lines; /* uint64_t */
    guint width;                  /* of most rows */
    guint most_filled;
    bool *holds_values; /* by cell */
} Search;

/* What a row has in the columns that hold values. */
typedef struct {
    guint values;
    guint years; /* those of the values that may name a column */
    guint words;
} Evidence;

static bool fits(const GRegex *pattern, const char *text)
{
    return g_regex_match(pattern, text, 0, NULL);
}

static guint count_filled(const RtSampleRow *row)
{
    guint filled = 0;
    for (guint i = 0; i < row->cells->len; i++)
        filled += *rt_sample_cell(row, i) != '\0';
    return filled;
}

static bool is_labelled(const Search *search, const RtSampleRow *row)
{
    guint first = 0;
    while (first < row->cells->len && !*rt_sample_cell(row, first))
        first++;
    return fits(search->label, rt_sample_cell(row, first));
}

/* Returns their lines. */
static GArray *drop_ornaments(RtSampleLayout *layout, RtSampleTable *table)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t k = 0; k < G_N_ELEMENTS(ornaments); k++) {
        g_autoptr(GRegex) pattern = g_regex_new(ornaments[k], G_REGEX_ANCHORED, 0, NULL);
        guint before = table->rows->len;
        for (guint i = before; i-- > 0 && table->rows->len > 1;) {
            const char *text = rt_sample_row(table, i)->text;
            if (!fits(pattern, text + (*text == '\f')))
                continue;
            g_array_append_val(lines, rt_sample_row(table, i)->line);
            g_ptr_array_remove_index(table->rows, i);
        }
        if (table->rows->len < before)
            g_ptr_array_add(layout->skip_lines, g_strdup(ornaments[k]));
    }
    return lines;
}

static guint count_ornaments_after(const Search *search, uint64_t line)
{
    guint count = 0;
    for (guint i = 0; i < search->ornament_lines->len; i++)
        count += g_array_index(search->ornament_lines, uint64_t, i) > line;
    return count;
}

/* The first row of the usual width may be the header, so it counts only where no other has a say.
 */
static void find_value_columns(Search *search)
{
    g_autoptr(GPtrArray) usual = g_ptr_array_new();
    for (guint i = 0; i < search->table->rows->len && usual->len < HEADER_WITHIN; i++) {
        const RtSampleRow *row = rt_sample_row(search->table, i);
        if (row->cells->len == search->width && (usual->len < 2 || !is_labelled(search, row))) {
            g_ptr_array_add(usual, (void *)row);
            search->most_filled = MAX(search->most_filled, count_filled(row));
        }
    }
    search->holds_values = g_new0(bool, search->width);
    for (guint cell = 0; cell < search->width; cell++) {
        guint values = 0, words = 0;
        for (guint i = usual->len; i-- > 0 && (i > 0 || values + words == 0);) {
            const char *text = rt_sample_cell(usual->pdata[i], cell);
            if (fits(search->value, text))
                values++;
            else
                words += !fits(search->nothing, text);
        }
        search->holds_values[cell] = values > 0 && values >= words;
    }
}

static Evidence weigh(const Search *search, const RtSampleRow *row)
{
    Evidence evidence = {0};
    for (guint i = 0; i < search->width; i++) {
        const char *text = rt_sample_cell(row, i);
        if (!search->holds_values[i] || fits(search->nothing, text))
            continue;
        if (!fits(search->value, text)) {
            evidence.words++;
            continue;
        }
        evidence.values++;
        evidence.years += strlen(text) == 4 && strspn(text, G_CSET_DIGITS) == 4 &&
                          (g_str_has_prefix(text, "19") || g_str_has_prefix(text, "20"));
    }
    return evidence;
}

/* The header has words where the rows have values, and stands above them all. Where there are no
 * values, it is the first row that is about as full as any. Returns its place, or -1. */
static int find_header(const Search *search)
{
    bool has_values = memchr(search->holds_values, true, search->width) != NULL;
    int best = -1;
    guint best_rank = 0;
    for (guint i = 0; i < MIN(search->table->rows->len, HEADER_WITHIN); i++) {
        const RtSampleRow *row = rt_sample_row(search->table, i);
        Evidence evidence = weigh(search, row);
        if (evidence.values > 0 && evidence.words == 0 && row->cells->len == search->width)
            break;
        if (row->is_broken || count_filled(row) * 2 <= search->most_filled)
            continue;
        if (!has_values && row->cells->len >= search->width)
            return (int)i;
        guint rank = count_filled(row) + (row->cells->len == search->width ? row->cells->len : 0);
        if (evidence.words > 0 && evidence.values == evidence.years && rank > best_rank) {
            best = (int)i;
            best_rank = rank;
        }
    }
    return best;
}

/* With no header, only a line that fills one cell of several is surely a title. */
static guint count_titles(const Search *search)
{
    guint count = 0;
    for (; count + 1 < search->table->rows->len && search->width > 1; count++) {
        const RtSampleRow *row = rt_sample_row(search->table, count);
        if (row->is_broken || count_filled(row) > 1 ||
            (row->cells->len > 1 && weigh(search, row).values > 0))
            break;
    }
    return count;
}

/* Returns the place of the first row of data. */
static guint find_top(const Search *search)
{
    RtSampleLayout *layout = search->layout;
    int header = find_header(search);
    guint top = header < 0 ? count_titles(search) : (guint)header;
    const RtSampleRow *row = rt_sample_row(search->table, top);
    layout->header = header < 0 ? NULL : row;
    layout->width = header < 0 ? search->width : row->cells->len;
    layout->skip_first = top > 0 ? row->line - 1 : 0;
    if (header < 0)
        rt_note(
            search->notes, RT_NOTE_INPUT,
            "Line %" PRIu64
            " looks like a row, so the file is taken to have no header. Give the columns names.",
            row->line);
    else if (top > 0 || weigh(search, row).values > 0 ||
             (weigh(search, row).words == 0 && search->table->rows->len > 1))
        rt_note(search->notes, RT_NOTE_INPUT,
                "Line %" PRIu64 " is taken for the header. If it is a row, set header=\"false\" "
                "and name the columns in order.",
                row->line);
    if (top > 0)
        rt_note(search->notes, RT_NOTE_INPUT,
                "skip-first leaves out what is above line %" PRIu64 ".", row->line);
    return top + (header >= 0);
}

static bool is_same_row(const RtSampleRow *a, const RtSampleRow *b)
{
    return b && strcmp(a->text, b->text) == 0;
}

static bool is_too_wide(const RtSampleLayout *layout, const RtSampleRow *row)
{
    for (guint i = layout->width; i < row->cells->len; i++)
        if (*rt_sample_cell(row, i))
            return true;
    return false;
}

static bool has_odd_shape(const RtSampleLayout *layout, const RtSampleRow *row)
{
    return row->is_broken || row->cells->len < layout->width || is_too_wide(layout, row);
}

/* As a sheet or its export has it: words in one cell, below a gap, with empty cells beside them. */
static bool is_remark(const Search *search, const RtSampleRow *row)
{
    return row->follows_blank && search->width > 2 && count_filled(row) == 1 &&
           weigh(search, row).values == 0;
}

/* Whether the row lacks a value where the rows from `first` on, two at least, all have one. */
static bool lacks_value(const Search *search, const RtSampleRow *row, guint first)
{
    for (guint cell = 0; cell < search->width; cell++) {
        guint count = 0;
        bool is_lacking =
            search->holds_values[cell] && !fits(search->value, rt_sample_cell(row, cell));
        for (guint i = first; is_lacking && i < search->table->rows->len; i++) {
            const RtSampleRow *other = rt_sample_row(search->table, i);
            if (!has_odd_shape(search->layout, other) && !is_labelled(search, other) &&
                !is_remark(search, other)) {
                is_lacking = fits(search->value, rt_sample_cell(other, cell)) ||
                             is_same_row(other, search->layout->header);
                count++;
            }
        }
        if (is_lacking && count >= 2)
            return true;
    }
    return false;
}

/* A row that lacks a cell or a quote has an odd shape too, and a payee may be called Total. */
static bool is_footer(const Search *search, const RtSampleRow *row, guint first)
{
    if (!has_odd_shape(search->layout, row))
        return (is_labelled(search, row) || is_remark(search, row)) &&
               lacks_value(search, row, first);
    return is_labelled(search, row) || row->follows_blank ||
           (!row->is_broken && row->cells->len == 1 && weigh(search, row).values == 0 &&
            memchr(search->holds_values, true, search->width));
}

/* A pattern for the line's text up to its first number. Free it. */
static char *pattern_of(const RtSampleRow *row)
{
    size_t size = strcspn(row->text, G_CSET_DIGITS);
    size -= size > 0 && row->text[size] && row->text[size - 1] == '-';
    GString *pattern = g_string_new(NULL);
    for (const char *at = row->text; at < row->text + size; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_isprint(character))
            g_string_append_printf(pattern, "\\x{%X}", character);
        else
            g_string_append_unichar(
                g_string_append(pattern,
                                character < 0x80 && strchr("\\^$.|?*+()[]{}", *at) ? "\\" : ""),
                character);
    }
    return g_string_free(pattern, FALSE);
}

static void take_rows(const Search *search, guint from, guint to)
{
    RtSampleLayout *layout = search->layout;
    const RtSampleRow *misfit = NULL, *total = NULL;
    for (guint i = from; i < to; i++) {
        const RtSampleRow *row = rt_sample_row(search->table, i);
        if (row->is_broken || is_too_wide(layout, row)) {
            misfit = misfit ? misfit : row;
        } else if (!is_same_row(row, layout->header)) {
            g_ptr_array_add(layout->rows, (void *)row);
            layout->has_short_rows |= row->cells->len < layout->width;
            total = !total && is_labelled(search, row) ? row : total;
        }
    }
    if (misfit)
        rt_note(search->notes, RT_NOTE_INPUT,
                "Line %" PRIu64 " has %s. Mend it or, if it is no row, set skip-lines.",
                misfit->line, misfit->is_broken ? "a quote out of place" : "too many cells");
    if (total)
        rt_note(search->notes, RT_NOTE_INPUT,
                "Line %" PRIu64 " is read as a row. If it is a line of totals, set skip-lines.",
                total->line);
}

/* skip-last and stop-at take no line that would be a good row, so such a line gets a pattern. */
static void leave_footer_out(const Search *search, guint from)
{
    RtSampleLayout *layout = search->layout;
    guint count = search->table->rows->len;
    for (guint i = from; i < count; i++) {
        const RtSampleRow *row = rt_sample_row(search->table, i);
        g_autofree char *pattern = pattern_of(row),
                        *shown = rt_quoted(row->text, strlen(row->text));
        bool would_be_good = !row->is_broken && !is_too_wide(layout, row) &&
                             (row->cells->len >= layout->width || layout->has_short_rows);
        bool is_taken = layout->stop_at || layout->skip_last > 0;
        if (would_be_good && *pattern)
            g_ptr_array_add(layout->skip_lines, g_steal_pointer(&pattern));
        else if (!is_taken && i + 1 < count && is_labelled(search, row))
            layout->stop_at = g_steal_pointer(&pattern);
        else if (!is_taken)
            layout->skip_last = count - i + count_ornaments_after(search, row->line);
        rt_note(search->notes, RT_NOTE_INPUT, "Line %" PRIu64 ", %s, is left out as a footer.",
                row->line, shown);
    }
}

void rt_sample_layout_find(RtSampleLayout *layout, RtSampleTable *table, RtNotes *notes)
{
    *layout = (RtSampleLayout){.rows = g_ptr_array_new(),
                               .skip_lines = g_ptr_array_new_null_terminated(0, g_free, TRUE)};
    g_autoptr(GArray) ornament_lines = drop_ornaments(layout, table);
    g_autoptr(GRegex) value =
        g_regex_new("^\\PL*?\\d|\\d[-.,/:]\\d|\\d{5}|^[A-Z]{3} -?\\d+$", 0, 0, NULL);
    g_autoptr(GRegex) nothing =
        g_regex_new("^(|-+|\\?|null|\\\\N|#?n/?a|nan|none)$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) label =
        g_regex_new("^((grand |sub-? ?)?totals?|sum|(closing |ending "
                    ")?balance|(gesamt|end)?(summe|saldo)|gesamt|solde|totale?|totaal):?$",
                    G_REGEX_CASELESS, 0, NULL);
    guint count = 0;
    Search search = {layout,  table, notes,          value,
                     nothing, label, ornament_lines, .width = rt_sample_table_width(table, &count)};
    find_value_columns(&search);

    guint first = find_top(&search), end = table->rows->len;
    while (table->has_end && end > first + 1 && table->rows->len - end < LONGEST_FOOTER &&
           is_footer(&search, rt_sample_row(table, end - 1), first))
        end--;
    take_rows(&search, first, end);
    leave_footer_out(&search, end);
    g_free(search.holds_values);
}

void rt_sample_layout_clear(RtSampleLayout *layout)
{
    g_clear_pointer(&layout->rows, g_ptr_array_unref);
    g_clear_pointer(&layout->skip_lines, g_ptr_array_unref);
    g_free(layout->stop_at);
}
