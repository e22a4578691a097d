/* Flat output of <line>s and <repeat>s, or by a copybook. It compiles to a plan as a template does,
 * and to a list of steps for each of the plan's scopes. */
#pragma once

#include "format/flat/flat_field.h"
#include "job/loader.h"
#include "plan/plan.h"
#include "run/writer.h"

enum { RT_LONGEST_LINE = 16 << 20 };

/* A field of a DEPENDING ON table is written only if the count is above `index`. */
typedef struct {
    const RtColumn *counter;
    const RtDataItem *table;
    size_t index;
} RtOccurrence;

typedef struct {
    const char *name;       /* for messages */
    RtLiteral before;       /* the constant fields before it, as they are written */
    GArray *pieces;         /* RtPiece */
    const RtColumn *column; /* if that is its only piece */
    RtLayout layout;
    RtStorage storage; /* with RT_USAGE_TEXT, only its scale matters */
    bool is_number;
    bool drops_point; /* it has implied-scale, sign or usage, or is a number of a copybook */
    bool overpunches;
    bool is_of_row;      /* one row tells its value, so the format's check sees it */
    GArray *occurrences; /* RtOccurrence; or NULL */
} RtLineField;

/* The steps of a <repeat> or of the file, whose lines {lines()} counts. */
typedef struct {
    size_t index;
    const RtScope *scope;
    size_t first, end;
} RtStepRange;

typedef struct {
    size_t index;
    const RtScope *scope;
    GArray *conditions; /* RtCondition: all that stand between the file and it */
    GArray *fields;     /* RtLineField, without the constant ones */
    RtLiteral after;
    size_t width;             /* of its fields, with every table full */
    bool varies;              /* it has a DEPENDING ON table */
    const RtStepRange *range; /* for {lines()} */
    bool uses_line, uses_lines, uses_blocks;
} RtFlatLine;

/* Exactly one of the first three is set. */
typedef struct {
    const RtFlatLine *line;
    const RtScope *instances;
    const RtCondition *condition;
    size_t length; /* the steps after it that the condition covers */
} RtLineStep;

typedef struct RtFlatLines {
    GPtrArray *lines;  /* RtFlatLine */
    GPtrArray *steps;  /* by scope: an array of RtLineStep, or NULL for a hidden one */
    GPtrArray *ranges; /* RtStepRange; the first is the file's */
    size_t length;     /* of each line; or 0 */
    size_t block;      /* or 0 */
    const RtFlatLine *filler;
    const RtFlatLine *heading; /* the names over CSV that has fields and no <line>; or NULL */
    bool has_length_words;
    bool is_ebcdic;
} RtFlatLines;

/* What a line is written from. */
typedef struct {
    const RtCell *cells;
    bool has_slack;
    RtReporter *reporter;
    const RtTarget *target;
    uint64_t position, line, lines, blocks;
} RtLineValues;

/* line_field.c. A fault is why the field cannot be written. Free it. */

/* Looks at the fields that are of the row. Sets `name` to that of the one with the fault. */
char *rt_line_check(RtFlat *flat, const RtFlatLine *line, const RtLineValues *values,
                    const char **name);
/* A field with a fault is left blank. */
char *rt_line_field_put(RtFlat *flat, const RtLineField *field, const RtLineValues *values,
                        RtOutputBuffer *out);
/* Appends all of the line. Returns its first fault, and sets `name` to that field's. */
char *rt_line_put(RtFlat *flat, const RtFlatLine *line, const RtLineValues *values,
                  RtOutputBuffer *out, const char **name);
