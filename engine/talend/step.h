/* What the steps share: the names that their Java sees, and look-ups. */
#pragma once

#include "talend/mapping.h"

typedef struct {
    TalendMapping *mapping;
    RtPool *pool;
    TalendComponent *component;
    const TalendLink *link; /* the output that is wanted */
    TalendFlow flow;        /* the main rows that come in */
    GHashTable *scope;      /* "row1.name" → TalendValue */
    /* For a look-up's link: talend_follow(). */
    TalendFlow (*follow)(TalendMapping *mapping, const TalendLink *link);
} TalendStep;

void talend_declare(TalendStep *step, const char *name, TalendValue value);
void talend_declare_fields(TalendStep *step, const char *table, const TalendFlow *flow);
/* Stands for a value that `what` keeps from being translated. */
TalendValue talend_lack(TalendStep *step, const char *name, TalendType type, const char *what);
/* As Java assigns it to a variable of this type. */
TalendValue talend_assign(TalendStep *step, const char *name, TalendValue value, TalendType type);
TalendValue talend_translate(TalendStep *step, const char *name, const char *java, TalendType type);
/* In a column, so that it is written once however often it is used. A quotient has to stay a
 * fraction until something rounds it. */
TalendValue talend_keep(TalendStep *step, const char *name, TalendValue value);
TalendValue talend_field_of(TalendStep *step, const TalendFlow *flow, const char *name);

/* Look-ups. `table` is the rows to look in. */

/* Its column `name` must equal `wanted`. */
void talend_add_key(TalendStep *step, const TalendFlow *table, const char *name,
                    TalendValue wanted);
/* Returns whether a row has a match. */
TalendValue talend_join(TalendStep *step, const TalendFlow *table);
void talend_remark_on_matches(TalendStep *step, const TalendFlow *table);
/* What a row sees of a look-up's value. Even a constant is null where nothing matched. */
TalendValue talend_look_up(TalendStep *step, const TalendFlow *table, const char *name,
                           TalendValue value, bool may_miss);
/* A column of a primitive type that nothing sets is 0 or false. `schema` is the column's. */
TalendValue talend_unless_unset(TalendStep *step, TalendValue value, const xmlNode *schema);
