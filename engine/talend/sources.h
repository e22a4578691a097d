/* The components that read files, as inputs. */
#pragma once

#include "talend/mapping.h"

bool talend_is_source(const TalendComponent *component);
/* A new input, and the rows that it gives to `link`. Any other component is taken for a CSV file
 * with its schema. */
TalendFlow talend_read_source(TalendMapping *mapping, const TalendLink *link);
/* Adds a column that reads an XML node. `schema` has its type and pattern, and may be NULL. */
TalendValue talend_read_node(TalendMapping *mapping, TalendInput *input, const char *wish,
                             const char *path, const xmlNode *schema);
/* The absolute path that `query` leads to from `path`. */
const char *talend_resolve(RtPool *pool, const char *path, const char *query);
/* The date pattern of a schema's column, or NULL after leaving it unsettled. */
const char *talend_date_pattern(TalendMapping *mapping, const TalendComponent *component,
                                const xmlNode *column);
