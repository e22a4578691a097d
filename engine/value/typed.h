/* From a cell's text to its value, by its column's rules.
 *
 * A result points into the text that came in, into the job, or to the start of `buffer`, which
 * must not hold that text. Failures are RT_ERROR_DATA, with no position. */
#pragma once

#include "base/row.h"
#include "rowtree.h"

typedef enum {
    RT_TYPE_TEXT,
    RT_TYPE_DATE,
    RT_TYPE_DATETIME,
    RT_TYPE_DECIMAL,
    RT_TYPE_INTEGER,
    RT_TYPE_BOOLEAN,
} RtType;

typedef enum { RT_ROUND_NEVER, RT_ROUND_HALF_UP, RT_ROUND_HALF_EVEN } RtRound;

typedef enum {
    RT_TOO_LONG_ERROR,
    RT_TOO_LONG_KEEP_LEFT,
    RT_TOO_LONG_KEEP_RIGHT,
    RT_TOO_LONG_KEEP_MIDDLE,
    RT_TOO_LONG_KEEP_ALL,
} RtTooLong;

/* What turns a cell's text into its value. A typed value is canonical: 1234.50, 2026-12-24. */
typedef struct {
    RtType type;
    int scale;                /* -1: as it comes */
    const char *date_format;  /* or NULL */
    const char *write_format; /* or NULL */
    const char *decimal;
    const char *thousands;      /* or NULL */
    const char *const *symbols; /* up to NULL; or NULL */
    const char *const *months;  /* twelve, in NFC; or NULL */
    unsigned years_from;        /* 0: as strptime has it */
    RtRound round;
    unsigned implied_scale;
    RtTooLong too_long;
    const char *fallback; /* `default`, or NULL */
    size_t max_length;    /* 0: none */
    GHashTable *map;      /* from → to, both in NFC; or NULL */
    bool overpunch;
    bool required;
    bool keep_unmapped;
    bool is_computed; /* by SQL, so that 1.000 is never a thousand */
    bool summed;      /* a total adds it up, so even untyped it must be a plain number */
} RtRules;

static inline bool rt_type_is_number(RtType type)
{
    return type == RT_TYPE_DECIMAL || type == RT_TYPE_INTEGER;
}

/* Whether rt_typed_value() can change or refuse a cell. */
bool rt_has_rules(const RtRules *rules);
/* Applies default, required, the code list, the type and max-length. NULL and empty have no type,
 * and RT_UNKNOWN stays as it is. */
bool rt_typed_value(const RtRules *rules, RtCell *cell, GString *buffer, GError **error);

/* Its parts, for a cell that is not empty. */
bool rt_typed_number(const RtRules *rules, RtCell *cell, GString *buffer, GError **error);
bool rt_typed_date(const RtRules *rules, RtCell *cell, GString *buffer, GError **error);

enum { RT_MONTHS = 12 };

/* The place of the first of these conversions, such as %f, in a format; or NULL. */
const char *rt_find_date_code(const char *format, const char *letters);
/* Writes a canonical date or datetime by strftime's codes, and %f. */
bool rt_format_date(const char *format, RtCell *cell, GString *buffer, GError **error);

/* Whether it is a date or datetime in ISO 8601's form, and one that exists. */
bool rt_is_moment(RtCell text);
/* Seconds since 1970, and the digits of a second's fraction. With no zone, it counts as UTC. */
int64_t rt_moment_seconds(RtCell cell, RtCell *fraction);
/* Of two such, as strcmp. */
int rt_compare_moments(RtCell a, RtCell b);

/* What to add to the message about a cell such as ="007"; or nothing. */
static inline const char *rt_advise_unwrap(RtCell cell)
{
    return cell.size > 2 && memcmp(cell.text, "=\"", 2) == 0 ? ", or set <input unwrap=\"true\">"
                                                             : "";
}

/* Fails with the cell in quotes, a space, and the rest. */
bool rt_fail_value(GError **error, RtCell cell, const char *format, ...) G_GNUC_PRINTF(3, 4);
