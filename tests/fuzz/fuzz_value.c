#include "job/job.h"
/* The input is a date format, a line feed, and a cell. Each type either refuses the cell, or gives
 * a value that it reads back unchanged. */
#include "fuzz.h"
#include "value/decimal.h"
#include "value/typed.h"

static const char *const symbols[] = {"€", "E", "EUR", "Fr.", NULL};
static const char *const months[] = {"J", "Ja", "Mär", "4月", "İ", "ς", "g",
                                     "h", "i",  "k",   "l",   "m", NULL};

static void try_rules(RtRules rules, RtCell cell)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GString) other_buffer = g_string_new(NULL);
    if (!rt_typed_value(&rules, &cell, buffer, NULL) || cell.size == 0)
        return;
    RtCell again = cell;
    RtColumn plain = {.rules = {.type = rules.type, .decimal = ".", .scale = -1}};
    if (!rt_typed_value(&plain.rules, &again, other_buffer, NULL) || !rt_cell_equal(cell, again) ||
        rt_type_is_number(rules.type) != rt_decimal_is_plain(cell))
        g_abort();
    if (rules.date_format)
        rt_format_date(rules.date_format, &cell, other_buffer, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *line_end = memchr(text, '\n', size);
    if (!line_end || !g_utf8_validate_len(text, size, NULL))
        return 0;
    g_autofree char *format = g_strndup(text, (size_t)(line_end - text));
    RtCell cell = {line_end + 1, (size_t)(text + size - line_end - 1)};
    try_rules((RtRules){RT_TYPE_DATE, .date_format = format}, cell);
    try_rules((RtRules){RT_TYPE_DATETIME, .date_format = format}, cell);
    if (rt_find_date_code(format, "bBh") && rt_find_date_code(format, "y"))
        try_rules((RtRules){RT_TYPE_DATETIME, .date_format = format, .months = months,
                            .years_from = 1950},
                  cell);
    try_rules((RtRules){RT_TYPE_DECIMAL, .decimal = ".", .thousands = " ", .scale = -1,
                        .symbols = symbols},
              cell);
    try_rules((RtRules){RT_TYPE_BOOLEAN, .required = true}, cell);
    try_rules((RtRules){RT_TYPE_INTEGER, .decimal = ".", .thousands = " "}, cell);
    try_rules((RtRules){RT_TYPE_DECIMAL, .decimal = ".", .scale = -1}, cell);
    try_rules(
        (RtRules){RT_TYPE_DECIMAL, .decimal = ",", .thousands = ".", .round = RT_ROUND_HALF_EVEN},
        cell);
    try_rules((RtRules){RT_TYPE_DECIMAL, .decimal = ".", .scale = 2, .implied_scale = 3,
                        .overpunch = true},
              cell);
    return 0;
}
