/* A job as loaded: checked, with defaults filled in and parameters replaced. Immutable. */
#pragma once

#include "copybook/copybook.h"
#include "expr/expression.h"
#include "job/format.h"
#include "value/typed.h"

#include <libxml/xmlschemas.h>

typedef struct RtColumn RtColumn;
typedef struct RtInput RtInput;
typedef struct RtPlan RtPlan;

enum { RT_MOST_COLUMNS = 16384 };

/* Paths */

typedef struct {
    const char *name; /* with its prefix, as written */
    const char *uri;  /* NULL: no namespace */
    const char *local;
} RtName;

typedef struct {
    RtName name;
    const char *value;
} RtFixedAttribute;

/* [Tp/Cd="OPBD"] */
typedef struct {
    const struct RtPath *path; /* from the step that it tests */
    const char *value;
} RtStepTest;

typedef struct {
    RtName name;
    GArray *fixed; /* RtFixedAttribute */
    /* Only a path that is read can have these. */
    GArray *tests; /* RtStepTest; or NULL */
    size_t place;  /* [2]; or 0 */
} RtStep;

typedef struct RtPath {
    GArray *steps;    /* RtStep, from the root */
    RtName attribute; /* its name is NULL if the path ends at an element */
} RtPath;

/* Columns */

typedef enum {
    RT_SOURCE_READ,      /* the reader fills it */
    RT_SOURCE_CONSTANT,  /* `constant` */
    RT_SOURCE_FILE_NAME, /* _input */
    RT_SOURCE_SQL,       /* `sql` */
    RT_SOURCE_LOOKUP,    /* the one value of `original`, in another input, among the joined rows */
    RT_SOURCE_FORMATTED, /* `original`, a date of this input, in its write-format */
    RT_SOURCE_CHECK,     /* no value: it fails if `sql` is false */
    RT_SOURCE_UNIQUE,    /* no value: it fails if an earlier row had the same operands of `sql` */
    RT_SOURCE_AGGREGATE, /* a count, sum, minimum or the like */
} RtSource;

typedef enum { RT_ALIGN_LEFT, RT_ALIGN_RIGHT, RT_ALIGN_CENTER } RtAlign;

/* A place in a fixed-width row. */
typedef struct {
    size_t size;
    const char *pad; /* one character */
    RtAlign align;
    RtTooLong too_long;
} RtLayout;

typedef struct {
    const RtColumn *column; /* of the expression's own input; a look-up if need be */
    RtType type;
} RtOperand;

typedef struct {
    const RtExpression *expression;
    GArray *operands; /* RtOperand: the expression's, and then those of `message` */
    GArray *message;  /* RtPiece: what a check says when it is false */
    bool divides_exactly;
} RtSql;

typedef enum { RT_AS_TEXT, RT_AS_XML, RT_AS_CDATA } RtAs;
typedef enum { RT_BLANK_OMIT, RT_BLANK_KEEP, RT_BLANK_NIL } RtBlank;

struct RtColumn {
    size_t index; /* of its cell in a row */
    const char *name;
    const RtInput *input;
    unsigned line; /* in the job */

    RtSource source;
    const char *constant;
    RtSql *sql;
    const RtColumn *original;
    /* Only the headers can tell which input an undeclared name belongs to. So a look-up may have a
     * `nearer` column, of its own input, which it takes instead if the file has that one. */
    const RtColumn *nearer;
    bool is_declared; /* else the job only uses its name */
    bool optional;    /* the files may lack it, and then its cell is RT_LACKING */
    bool is_plain;    /* it is read, and no rule can change or refuse it */
    bool is_total;    /* its value belongs to a group of rows, and no row has it */
    bool is_internal; /* the job cannot name it: a check, or the argument of an aggregate */
    bool is_packed;   /* its cells are as rt_value_pack() makes them */
    RtRules rules;
    const RtColumn *shown; /* what output takes for it: itself, or its formatted twin */

    size_t position;       /* of its cell in a CSV row, from 1; 0: its name or its turn tells */
    bool fills_down;       /* so its value may come from an earlier row */
    RtLayout layout;       /* fixed-width input */
    RtPath *path;          /* where it is read (XML input), else where it is written; or NULL */
    const char *joined_by; /* XML input; or NULL */
    bool key;
    bool trigger;

    const RtDataField *field; /* of the input's copybook, or NULL */
    RtStorage storage;        /* where records are cut as bytes */

    RtAs as;
    RtBlank empty;
    RtBlank null;
    bool in_content;    /* the plan writes it inside an element */
    bool in_attribute;  /* the plan writes it inside an attribute */
    bool is_read_late;  /* the stages after the values and joins read its cell */
    bool is_identifier; /* a key of `once` is made from it */
    bool is_output;     /* it, or a value made from it, shapes a document or names a file */
};

/* No value can be this, which is not UTF-8. Only look-ups ever read an optional column. */
#define RT_LACKING ((RtCell){"\xFF", 1})

static inline bool rt_cell_is_lacking(RtCell cell)
{
    return cell.size == 1 && *cell.text == *RT_LACKING.text;
}

/* Inputs */

/* `column`, of a header or trailer, must equal a total of the rows that it stands for. */
typedef struct {
    const RtColumn *column;
    const char *text; /* equals="…" */
    const RtColumn *total;
} RtControlTotal;

/* <record>: one kind of line in a file that mixes several. */
typedef struct {
    const char *tag;        /* or, with a copybook, the name of `item` */
    const RtDataItem *item; /* NULL without a copybook, like the next two */
    const RtExpression *when;
    GPtrArray *when_fields; /* RtDataField, for each of its names */
    bool is_row;
    GPtrArray *columns;          /* RtColumn that are read, in order */
    GArray *controls;            /* RtControlTotal */
    const struct RtScope *scope; /* has their totals */
} RtRecordType;

typedef struct {
    const RtColumn *child;
    const RtColumn *parent;
} RtJoinKey;

/* The `separator` of an input that has a long one. UTF-8 has no such byte. */
#define RT_LONG_SEPARATOR '\xFD'

#define RT_DEFAULT_MAX_UNPACKED (UINT64_C(16) << 30)

struct RtInput {
    size_t index;
    RtInputInfo info;
    unsigned line;
    const RtFormat *format;
    GPtrArray *columns; /* all its RtColumn, each after those that it is made from */
    GPtrArray *read;    /* those that the reader fills, in the job's order; names may repeat */

    const char *encoding;  /* a name that iconv knows */
    const char *null_text; /* or NULL */
    size_t max_row;
    uint64_t max_unpacked; /* 0: it takes a packed file as it is */
    const char *sheet;     /* or NULL */
    bool header;
    bool trim;
    bool wants_others; /* the output writes the columns that the job does not name */
    bool fills_down;   /* one of its columns does */

    uint64_t skip_first;
    size_t skip_last;
    const GRegex *skip_lines; /* or NULL */
    const GRegex *stop_at;    /* or NULL */
    size_t last_position;     /* the highest of its columns'; or 0 */

    const char *long_separator; /* CSV; or NULL */
    char separator;             /* CSV; 0: find it */
    char quote;                 /* CSV; 0: none */
    char escape;                /* CSV; 0: none */
    bool quotes_hide_null;
    bool unwraps;
    bool pad_short_rows;
    bool qualified;          /* whole files */
    bool is_reversed;        /* XML that these very paths wrote */
    xmlSchema *schema;       /* XML; or NULL */
    GPtrArray *record_types; /* RtRecordType; empty if all rows are alike */

    const char *newline;        /* fixed width, like this whole group; NULL: any; empty: none */
    const char *block_fill;     /* or NULL */
    const RtCopybook *copybook; /* or NULL */
    bool width_in_bytes;
    bool cuts_bytes; /* records are cut into fields before their text is decoded */
    bool has_length_words;

    RtSql *where;           /* or NULL */
    const RtColumn *unique; /* or NULL */
    const RtInput *parent;  /* NULL for the first input only; it stands before its children */
    GArray *on;             /* RtJoinKey */
    bool required;
};

static inline bool rt_input_has_line_rules(const RtInput *input)
{
    return input->skip_first > 0 || input->skip_last > 0 || input->skip_lines || input->stop_at;
}

/* Whether `input` is `upper`, or is joined below it. */
static inline bool rt_input_is_within(const RtInput *input, const RtInput *upper)
{
    while (input && input != upper)
        input = input->parent;
    return input != NULL;
}

/* Output */

typedef enum {
    RT_PIECE_TEXT,
    RT_PIECE_COLUMN,
    RT_PIECE_NOW, /* `text` is a strftime format, or NULL */
    RT_PIECE_ID,
    RT_PIECE_SEQUENCE,
    RT_PIECE_INPUT,
    RT_PIECE_TOTAL,    /* only until it has become a column */
    RT_PIECE_POSITION, /* templates and lines only */
    RT_PIECE_LINE,     /* lines only, like the next two */
    RT_PIECE_LINES,
    RT_PIECE_BLOCKS,
    RT_PIECE_CELL_NUMBER, /* %% */
    RT_PIECE_CELL_NAME,   /* %@ */
    RT_PIECE_INPUT_STEM,  /* %f */
} RtPieceKind;

static inline bool rt_piece_counts_lines(RtPieceKind kind)
{
    return kind == RT_PIECE_LINE || kind == RT_PIECE_LINES || kind == RT_PIECE_BLOCKS;
}

/* A part of a pattern, or of a text or attribute in the plan. */
typedef struct {
    RtPieceKind kind;
    const char *text;       /* not escaped */
    const RtColumn *column; /* the one to write: `shown` is applied already */
    bool is_param;          /* text that {$NAME} gave: it counts as a placeholder */
} RtPiece;

/* One cell of the output record. */
typedef struct {
    const char *name;
    const RtColumn *passes; /* NULL for a document */
    size_t holder;          /* as in RtRecordCell */
} RtOutputCell;

/* A column of fixed-width or CSV output. */
typedef struct {
    const char *name;
    const RtColumn *column; /* of the first input; NULL stands for the other fields */
    RtLayout layout;
} RtField;

typedef enum { RT_INVALID_ERROR, RT_INVALID_DROP, RT_INVALID_REPLACE } RtInvalidChars;
typedef enum { RT_COMPRESS_NONE, RT_COMPRESS_GZIP, RT_COMPRESS_ZIP } RtCompress;

typedef struct {
    const RtFormat *format;
    GArray *pattern;        /* RtPiece; its columns are the first input's */
    GArray *cells;          /* RtOutputCell */
    GPtrArray *record_keys; /* RtColumn of the first input: a change starts a new record */
    bool record_per_row;
    bool skip_empty;
    bool adds_mark; /* bom="true", in an encoding that writes none by itself */
    RtCompress compress;
    uint64_t max_rows;    /* 0: none */
    uint64_t max_bytes;   /* 0: none */
    const char *encoding; /* a name that iconv knows */
    const char *newline;  /* the characters themselves */
    RtPlan *plan;

    const char *indent; /* one level; NULL: all on one line. XML only, like all of this group */
    bool pair_empty_tags;
    RtBlank empty; /* for what is not a column; each column has its own */
    RtBlank null;
    RtInvalidChars invalid_chars;
    const char *doctype;    /* the whole declaration, or NULL */
    GHashTable *namespaces; /* prefix ("" for the default) → URI, as the roots declare them */
    xmlSchema *schema;      /* or NULL */

    GArray *fields;            /* RtField; fixed width and CSV only, like the rest of this group */
    struct RtFlatLines *lines; /* in their place, or NULL */
    bool has_raw_bytes;        /* see filter/encode.h */
    bool header;
    bool width_in_bytes;
    const char *decimal;
    const char *thousands; /* or NULL */
    char separator;
    char quote;            /* 0: none */
    const char *null_text; /* or NULL */
    uint64_t flush_rows;   /* 0: never */
} RtOutput;

struct RtJob {
    RtJobInfo info;
    const char *path;
    GHashTable *params; /* name → value */
    GPtrArray *inputs;  /* RtInput */
    GPtrArray *columns; /* RtColumn of all the inputs, by index; each after its sources */
    RtOutput output;
    /* <index>, as a job of its own. Its input's columns are named as this job's record_columns, or
     * _input. NULL if there is none. */
    RtJob *index;
    RtSql *once; /* its operands are the key's columns; or NULL */

    bool rejects_rows;    /* on-error="reject" */
    bool groups_anywhere; /* group="anywhere" */
    bool sorts_instances; /* rt:order, or a `per` that no element has */
    bool uses_id;         /* {id()} needs all the input before the first document */

    bool uses_now;
    struct RtTableCache *tables; /* the one part that changes, under a lock of its own */
    gatomicrefcount references;
    struct RtPool *pool; /* holds all of the above */
};

static inline bool rt_pattern_has_column(const RtOutput *output)
{
    for (guint i = 0; i < output->pattern->len; i++)
        if (g_array_index(output->pattern, RtPiece, i).kind == RT_PIECE_COLUMN)
            return true;
    return false;
}

/* Whether rows wait until all are read. */
static inline bool rt_job_holds_rows(const RtJob *job)
{
    return job->groups_anywhere || job->sorts_instances || job->uses_id ||
           job->info.uses_sequence || job->inputs->len > 1;
}

/* Whether the output's columns may differ from one input file to the next. */
static inline bool rt_job_takes_columns_from_header(const RtJob *job)
{
    const RtInput *first = job->inputs->pdata[0];
    return first->wants_others && first->format->has_names;
}
