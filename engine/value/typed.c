#include "value/typed.h"

#include "base/error.h"
#include "value/decimal.h"

enum { LONGEST_UNTYPED_TERM = 100 };

bool rt_fail_value(GError **error, RtCell cell, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *quoted = rt_quoted(cell.text, cell.size);
    g_autofree char *shown = rt_printable(rest, strlen(rest));
    return rt_fail(error, RT_ERROR_DATA, "%s %s", quoted, shown);
}

bool rt_has_rules(const RtRules *rules)
{
    return rules->type != RT_TYPE_TEXT || rules->required || rules->fallback ||
           rules->max_length > 0 || rules->map || rules->summed;
}

/* Replaces a cell that has an entry. */
static bool find_code(GHashTable *map, RtCell *cell, GString *buffer)
{
    g_string_truncate(buffer, 0);
    rt_cell_append_key(buffer, *cell);
    g_string_truncate(buffer, buffer->len - 1);
    const char *code =
        strlen(buffer->str) == buffer->len ? g_hash_table_lookup(map, buffer->str) : NULL;
    if (code)
        *cell = rt_cell_of(code);
    return code != NULL;
}

/* A default may be a code or a final value, and no value needs no entry. */
static bool fill_and_map(const RtRules *rules, RtCell *cell, GString *buffer, GError **error)
{
    bool absent = cell->size == 0;
    if (absent && rules->fallback)
        *cell = rt_cell_of(rules->fallback);
    if (!rules->map || !cell->text || find_code(rules->map, cell, buffer) || absent ||
        rules->keep_unmapped)
        return true;
    return rt_fail_value(error, *cell,
                         "is not in the code list; add a <map> for it, or set unmapped=\"keep\"");
}

static RtCell without_spaces(RtCell cell)
{
    while (cell.size > 0 && cell.text[0] == ' ')
        cell = (RtCell){cell.text + 1, cell.size - 1};
    while (cell.size > 0 && cell.text[cell.size - 1] == ' ')
        cell.size--;
    return cell;
}

static bool read_boolean(RtCell *cell, GError **error)
{
    static const char *const words[] = {"true", "false", "yes", "no", "y", "n", "1", "0"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (cell->size == strlen(words[i]) &&
            g_ascii_strncasecmp(cell->text, words[i], cell->size) == 0) {
            *cell = rt_cell_of(words[i % 2]);
            return true;
        }
    }
    return rt_fail_value(error, *cell,
                         "is not a boolean; write true or false, yes or no, y or n, 1 or 0");
}

static bool apply_type(const RtRules *rules, RtCell *cell, GString *buffer, GError **error)
{
    switch (rules->type) {
    case RT_TYPE_DECIMAL:
    case RT_TYPE_INTEGER:
        return rt_typed_number(rules, cell, buffer, error);
    case RT_TYPE_DATE:
    case RT_TYPE_DATETIME:
        return rt_typed_date(rules, cell, buffer, error);
    case RT_TYPE_BOOLEAN:
        return read_boolean(cell, error);
    case RT_TYPE_TEXT:
        break;
    }
    return true;
}

static bool limit_length(const RtRules *rules, RtCell *cell, GError **error)
{
    size_t length = 0;
    size_t kept = 0;
    for (size_t at = 0; at < cell->size; at++) {
        length += ((unsigned char)cell->text[at] & 0xC0) != 0x80;
        kept += length <= rules->max_length;
    }
    if (length <= rules->max_length)
        return true;
    /* The left of a number or a date is another value, or none. */
    bool can_cut = rules->type == RT_TYPE_TEXT && !rules->summed;
    if (!can_cut || rules->too_long != RT_TOO_LONG_KEEP_LEFT)
        return rt_fail_value(error, *cell,
                             "has %zu characters, and max-length is %zu; shorten it%s", length,
                             rules->max_length, can_cut ? ", or set too-long=\"keep-left\"" : "");
    cell->size = kept;
    return true;
}

bool rt_typed_value(const RtRules *rules, RtCell *cell, GString *buffer, GError **error)
{
    if (rt_cell_is_unknown(*cell))
        return true;
    if (rules->type != RT_TYPE_TEXT)
        *cell = without_spaces(*cell);
    if (!fill_and_map(rules, cell, buffer, error))
        return false;
    if (cell->size == 0)
        return !rules->required || rt_fail(error, RT_ERROR_DATA,
                                           "a value is required; fill it in, or give the column a "
                                           "default or fill=\"down\"");
    if (!apply_type(rules, cell, buffer, error))
        return false;
    if (rules->summed && !rt_type_is_number(rules->type) &&
        (cell->size > LONGEST_UNTYPED_TERM || !rt_decimal_is_plain(*cell)))
        return rt_fail_value(error, *cell,
                             "cannot be added up; write it like 1234.50, or give the column "
                             "type=\"decimal\" and its separators");
    return rules->max_length == 0 || cell->size <= rules->max_length ||
           limit_length(rules, cell, error);
}
