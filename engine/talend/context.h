/* Context variables, which become parameters. */
#pragma once

#include "talend/mapping.h"

/* Fills in the mapping's `context` and `variables`, with the values of the default context. */
void talend_read_context(TalendMapping *mapping);
/* What context.NAME gives; TALEND_OTHER if there is none, or SQL has no such type. */
TalendValue talend_variable(TalendMapping *mapping, const char *name);
