/* The rowtree job, while it is being put together. */
#pragma once

#include "talend/item.h"
#include "talend/value.h"

typedef struct TalendInput TalendInput;

typedef struct TalendColumn {
    unsigned index;
    TalendInput *input;
    const char *wish; /* its name in Talend */
    /* The output's columns get theirs first, since a header shows them. NULL until then. */
    const char *name;
    const char *sql;   /* NULL if it is read */
    const char *fault; /* why it has no true `sql`; it counts only if the column is used */
    xmlNode *element;  /* with its other attributes */
    bool is_used;
} TalendColumn;

struct TalendInput {
    const char *name;
    xmlNode *element;
    GHashTable *names; /* those that its columns have taken */
    TalendValue where;
    TalendInput *parent;
    GPtrArray *keys;       /* TalendColumn: its own and its parent's, in turn */
    const char *file;      /* the name of the file that Talend reads, or NULL */
    TalendValue loop;      /* XML: the element that makes a row */
    bool is_loop_optional; /* its parent makes one without it */
    const char *limit;     /* the most rows that Talend reads, or NULL */
    bool rejects_rows;
    TalendComponent *source;
    bool multiplies; /* each of its rows that joins makes a row */
};

typedef struct {
    const char *name;
    TalendValue value;
} TalendField;

typedef struct {
    TalendValue value;
    bool descends;
} TalendSortKey;

/* The rows on a link. */
typedef struct {
    TalendInput *input; /* there is one for each of its rows */
    GArray *fields;     /* TalendField */
    GArray *order;      /* TalendSortKey */
} TalendFlow;

typedef struct {
    const char *name;
    const char *value; /* NULL for a password */
    TalendType type;
} TalendVariable;

typedef struct {
    RtPool *pool;
    const char *path;
    TalendItem *item;
    GPtrArray *context;    /* TalendVariable */
    GHashTable *variables; /* the same, by name */
    GHashTable *passwords; /* their texts */
    xmlDoc *document;
    xmlNode *output;
    GPtrArray *inputs;    /* TalendInput; the first is the main one */
    GPtrArray *columns;   /* TalendColumn, each after those that it is made from */
    GPtrArray *unsettled; /* messages */
    GPtrArray *remarks;   /* differences that need no decision */
    GHashTable *said;
    unsigned steps; /* how many links have been followed */
} TalendMapping;

/* "FILE:LINE: COMPONENT: …". No message may quote an option or an expression, either of which may
 * hold a password. */
const char *talend_message(TalendMapping *mapping, const TalendComponent *component,
                           const char *format, ...) G_GNUC_PRINTF(3, 4);
void talend_add_unsettled(TalendMapping *mapping, const char *message);
#define talend_unsettled(mapping, ...)                                                             \
    talend_add_unsettled(mapping, talend_message(mapping, __VA_ARGS__))
void talend_remark(TalendMapping *mapping, const char *format, ...) G_GNUC_PRINTF(2, 3);
void talend_remark_on_reals(TalendMapping *mapping);

/* Does nothing if `value` is NULL. */
void talend_set(xmlNode *element, const char *attribute, const char *value);
xmlNode *talend_add_element(xmlNode *parent, const char *name);

TalendInput *talend_add_input(TalendMapping *mapping, TalendComponent *source, const char *name);
void talend_filter(TalendMapping *mapping, TalendInput *input, TalendValue condition);
void talend_bind_prefix(TalendInput *input, const char *prefix, const char *uri);
bool talend_is_default_prefix(const char *prefix);
TalendFlow talend_new_flow(TalendMapping *mapping, TalendInput *input);
void talend_add_field(TalendFlow *flow, const char *name, TalendValue value);
/* NULL if there is none. */
const TalendValue *talend_field(const TalendFlow *flow, const char *name);

TalendValue talend_column_value(TalendMapping *mapping, TalendColumn *column, TalendType type);
/* A new column that is read. */
TalendValue talend_read_column(TalendMapping *mapping, TalendInput *input, const char *wish,
                               TalendType type, bool is_nullable);
/* A new column that is computed. */
TalendValue talend_compute(TalendMapping *mapping, TalendInput *input, const char *wish,
                           TalendValue value);
/* `value` if it is a column of this input already, or else a new one. */
TalendValue talend_column_of(TalendMapping *mapping, TalendInput *input, const char *wish,
                             TalendValue value);
/* A column that stands for what cannot be translated. */
TalendValue talend_fault(TalendMapping *mapping, TalendInput *input, const char *wish,
                         TalendType type, const char *message);
/* Gives the column a name, if it has none, that is like its wish and is free. */
const char *talend_name(TalendMapping *mapping, TalendColumn *column);
/* The text with _ for all that is not a letter or digit. */
const char *talend_identifier(TalendMapping *mapping, const char *text);
