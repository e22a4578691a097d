/* A Java value, as the SQL that computes it. */
#pragma once

#include "job/pool.h"

#include <stdbool.h>

/* What Java's trim() takes away, as far as text holds it. */
#define TALEND_BLANKS "char(32, 9, 10, 13)"

/* Each is the letter that stands for it in a call's signature. */
typedef enum {
    TALEND_STRING = 's',
    TALEND_CHAR = 'c',
    TALEND_INTEGER = 'i',
    TALEND_REAL = 'r', /* float and double */
    TALEND_BIG = 'm',  /* BigDecimal */
    TALEND_DATE = 'd',
    TALEND_BOOLEAN = 'b',
    TALEND_NULL = '0',
    TALEND_ORDER = '<',   /* what compareTo() returns: only its sign is of use */
    TALEND_HALF_UP = 'h', /* the rounding mode */
    TALEND_DOCUMENT = 'x',
    TALEND_DYNAMIC = '+', /* the columns that a schema does not name */
    TALEND_OTHER = '?',
} TalendType;

/* How tightly SQL binds. */
typedef enum {
    TALEND_LOOSE,
    TALEND_OR,
    TALEND_AND,
    TALEND_COMPARISON,
    TALEND_SUM,
    TALEND_PRODUCT,
    TALEND_CONCATENATION,
    TALEND_ATOM,
} TalendRank;

/* Bytes that UTF-8 never has. Each of the first three opens a part, and the last one closes it. */
#define TALEND_COLUMN "\xFC" /* in `sql`: a column's number, until the columns have names */
#define TALEND_PARAM "\xFD"  /* in `fixed`: a context variable's name */
#define TALEND_NOW "\xFE"    /* in `fixed`: a strftime format for the clock */
#define TALEND_END "\xFF"

typedef struct TalendValue TalendValue;
struct TalendValue {
    TalendType type;
    const char *sql;
    TalendRank rank;
    bool is_nullable;
    bool is_quotient;            /* it may have no last digit */
    const char *fixed;           /* its text, if that is the same for every row; or NULL */
    struct TalendColumn *column; /* the column that it is, or NULL */
    const TalendValue *compared; /* TALEND_ORDER: two values */
    struct TalendBranch
        *tree; /* TALEND_DOCUMENT: what a step built; or NULL, and `sql` is its path */
};

/* From "id_String" and the like. */
TalendType talend_type(const char *id);
bool talend_is_number(TalendType type);
bool talend_is_text(TalendType type);
/* Whether `fixed` is there and is plain text. */
bool talend_is_literal(TalendValue value);

/* Whether it has a control character that no XML, and so no job, can hold. */
bool talend_has_control(const char *text);

TalendValue talend_atom(TalendType type, const char *sql);
TalendValue talend_string(RtPool *pool, const char *text);
TalendValue talend_truth(bool is_true);
/* `form` has $0, $1 and so on for the operands. The result is nullable if one of those is. */
TalendValue talend_formula(RtPool *pool, TalendType type, const char *form,
                           const TalendValue *operands);
#define TALEND_SQL(pool, type, form, ...)                                                          \
    talend_formula(pool, type, form, (const TalendValue[]){__VA_ARGS__})
TalendValue talend_infix(RtPool *pool, TalendType type, TalendValue left, const char *word,
                         TalendRank rank, TalendValue right);

/* These fold constants. A condition that is NULL counts as false. */
TalendValue talend_and(RtPool *pool, TalendValue left, TalendValue right);
TalendValue talend_or(RtPool *pool, TalendValue left, TalendValue right);
TalendValue talend_not(RtPool *pool, TalendValue condition);
bool talend_is_constant(TalendValue condition, bool truth);

TalendValue talend_coalesce(RtPool *pool, TalendValue value, TalendValue fallback);
/* The text that Java writes for a value; null stays null. TALEND_OTHER if SQL cannot give it. */
TalendValue talend_text(RtPool *pool, TalendValue value);
/* Java's + of strings, where null is "null". */
TalendValue talend_concatenate(RtPool *pool, TalendValue left, TalendValue right);
