/* Context variables, which become parameters. */
#pragma once

#include "talend/mapping.h"

/* Fills in the mapping's `context` and `variables`, with the values of the default context. */
void talend_read_context(TalendMapping *mapping);
/* Whether a string of Java is a password that the job has elsewhere, or holds one by its form. */
bool talend_is_password(const TalendMapping *mapping, const char *text);
/* Whether this is fixed text for a column or node whose name says that it is a password. */
bool talend_is_written_password(const char *name, const char *fixed);
/* What context.NAME gives; TALEND_OTHER if there is none, or SQL has no such type. */
TalendValue talend_variable(TalendMapping *mapping, const char *name);
