/* A component's options, most of which are Java too, as attributes of a job. An option that
 * cannot be one is left unsettled, and gives NULL. */
#pragma once

#include "talend/mapping.h"

/* The text of an expression that is the same for every row, with the marks of TalendValue's
 * `fixed`. `what` names it in the message. */
const char *talend_fixed(TalendMapping *mapping, const TalendComponent *component, const char *what,
                         const char *java);
/* The same, for an attribute: with {$NAME} for a context variable. NULL if `java` is blank. */
const char *talend_setting(TalendMapping *mapping, const TalendComponent *component,
                           const char *what, const char *java);
const char *talend_option_setting(TalendMapping *mapping, TalendComponent *component,
                                  const char *option);
/* `fixed` with placeholders, for a template or a pattern. */
const char *talend_placeholders(TalendMapping *mapping, const char *fixed);
/* FILENAME without its folder, as `fixed`. */
const char *talend_file_name(TalendMapping *mapping, TalendComponent *component);

/* Each sets attributes of an <input>, an <output> or a <column>. */
void talend_set_encoding(TalendMapping *mapping, TalendComponent *component, xmlNode *element);
void talend_set_number_marks(TalendMapping *mapping, TalendComponent *component, xmlNode *element);
/* The separator and the quote. Returns whether values are quoted. */
bool talend_set_dialect(TalendMapping *mapping, TalendComponent *component, xmlNode *element);
/* `format` is a row of FORMATS. */
void talend_set_layout(TalendMapping *mapping, const TalendComponent *component, GHashTable *format,
                       xmlNode *element);
/* As the attribute `newline` words it. */
const char *talend_newline(TalendMapping *mapping, TalendComponent *component);

/* The rows of a table that has one for each column, by that column's name. */
GHashTable *talend_rows_by_column(TalendMapping *mapping, TalendComponent *component,
                                  const char *option);
/* Leaves unsettled each box that is ticked, and that nothing has asked for. */
void talend_check_other_options(TalendMapping *mapping, TalendComponent *component);
