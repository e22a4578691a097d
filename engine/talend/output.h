/* What the targets share: the columns that they write, and their order. */
#pragma once

#include "talend/mapping.h"

typedef struct {
    TalendMapping *mapping;
    TalendComponent *component;
    TalendFlow flow;
    GHashTable *columns; /* the name of a column in the target's schema → its element */
} TalendTarget;

/* The value that comes in under this name. */
TalendValue talend_incoming_value(TalendTarget *target, const char *name);
/* A column of its own for one place in the output, which writes the value as Talend does. It is
 * called `name` if that is free. `schema` has its date pattern and precision. */
TalendColumn *talend_output_column(TalendTarget *target, const char *name, TalendValue value,
                                   const xmlNode *schema);
/* The flow's sort keys from `first` up to `end`, as `order` lists them; NULL if there are none. */
const char *talend_order(TalendTarget *target, guint first, guint end);
