/* The shape of a job's documents. Paths, templates and fields all compile to it, and one walk runs
 * it. */
#pragma once

#include "job/job.h"
#include "value/decimal.h"

/* Holds when the value is neither NULL nor empty or, with `equals`, when it is that value. */
typedef struct {
    const RtColumn *column; /* NULL: there is no condition */
    const char *equals;
    bool negated;
} RtCondition;

typedef struct RtScope RtScope;

/* A count, sum, minimum or the like. */
typedef struct {
    RtTotalFunction function;
    const RtInput *input;   /* whose rows it goes over: the scope's input, or one below it */
    const RtScope *groups;  /* or, if not NULL, the child scope whose instances it goes over */
    const RtColumn *column; /* NULL for RT_COUNT_ROWS */
    const RtColumn *result;
} RtTotal;

typedef struct {
    const RtColumn *column;
    bool descends;
} RtSortKey;

/* A set of rows: a whole record's, or those of one instance of a repeating element. Its columns
 * belong to its input or to one above it; any other input's are reached through look-ups. */
struct RtScope {
    size_t index; /* in its document; 0 is the record's */
    size_t depth;
    const RtScope *parent;
    GPtrArray *children;      /* RtScope, in the document's order */
    const RtScope *streaming; /* the one of them whose instances need not be held back, or NULL */
    const RtScope *streaming_if_foreseen; /* the same, if its totals are known before its rows */
    const RtInput *input;                 /* its parent's input, or one below it */
    const char *element;                  /* for messages */

    RtCondition condition;
    bool per_row;        /* else neighbouring rows share an instance while their keys are equal */
    GPtrArray *keys;     /* RtColumn; the record's scope has none */
    GPtrArray *singles;  /* every other RtColumn that its own nodes use: each must have one value */
    GArray *order;       /* RtSortKey */
    GArray *totals;      /* RtTotal */
    GPtrArray *formulas; /* RtColumn: its other totals and its checks, each after its sources */
    bool is_hidden;      /* it groups for a `per`, and nothing is written for it */
};

typedef struct {
    const char *name;
    GArray *pieces; /* RtPiece */
} RtAttribute;

typedef enum {
    RT_NODE_ELEMENT,
    RT_NODE_TEXT,
    RT_NODE_CHUNK,  /* markup that keeps its parent in the document */
    RT_NODE_REMARK, /* a comment or instruction, which does not */
} RtNodeKind;

typedef struct {
    RtNodeKind kind;
    GArray *pieces;     /* text: RtPiece */
    const char *markup; /* chunk, remark */

    /* An element. It repeats, then splits, then tests its condition. */
    const char *name;
    GArray *attributes;    /* RtAttribute, namespace declarations among them */
    GPtrArray *children;   /* RtNode */
    const RtScope *scope;  /* it is written for each instance of this; or NULL */
    const RtColumn *split; /* it is written for each part of this, and holds no scope; or NULL */
    const char *split_by;
    bool always; /* it stays when all its placeholders are omitted */
    RtCondition condition;
} RtNode;

typedef struct {
    size_t cell;       /* in the output record */
    GPtrArray *prolog; /* strings of markup, one for each line */
    GPtrArray *roots;  /* RtNode: elements that do not repeat, and remarks */
    GPtrArray *scopes; /* RtScope by index, parents first */
} RtDocumentPlan;

/* Branches that group the same rows differently, or go over different inputs, each need their
 * rows in their own order. A pass is one such sequence: each row of `input`, joined to its
 * parents, for the scopes from the record's down to `scope`. */
typedef struct RtPass {
    size_t document;
    const RtScope *scope;
    const RtInput *input;
    size_t counts_from;   /* this pass feeds the totals of the scopes at this depth and below */
    const RtScope *order; /* its rows come instance by instance of this: `scope`, or its child */
} RtPass;

struct RtPlan {
    GPtrArray *documents; /* RtDocumentPlan, one for each cell that holds its own file */
    GArray *passes;       /* RtPass */
    bool has_totals;
    bool counts_lines; /* so what ends a file depends on all before it */
};

/* Fills in `passes`, a new array that the caller frees, `has_totals`, and each scope's `streaming`.
 */
void rt_plan_complete(RtPlan *plan);
/* Whether each row can be written as it comes, with nothing held back until a later one. */
bool rt_plan_streams(const RtPlan *plan);

static inline bool rt_scope_has_totals(const RtScope *scope)
{
    return scope->totals->len > 0 || scope->formulas->len > 0;
}

static inline bool rt_condition_holds(const RtCondition *condition, RtCell value)
{
    if (!condition->equals)
        return (value.size > 0) != condition->negated;
    RtCell wanted = rt_cell_of(condition->equals);
    bool are_numbers =
        rt_type_is_number(condition->column->rules.type) && value.size > 0 && wanted.size > 0;
    bool met = are_numbers ? rt_decimal_compare(value, wanted) == 0 : rt_cell_equal(value, wanted);
    return met != condition->negated;
}

/* A bad row that lacks the value may belong to an instance, which must then not go out short. */
static inline bool rt_scope_may_take(const RtScope *scope, const RtRow *row)
{
    if (!scope->condition.column)
        return true;
    RtCell value = row->cells[scope->condition.column->index];
    return rt_cell_is_unknown(value) || rt_condition_holds(&scope->condition, value);
}
