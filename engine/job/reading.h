/* The attributes that fit a reader to files as people have them: which lines are not rows, how
 * cells are written, and where a column's value stands. */
#pragma once

#include "job/loader.h"

void rt_load_line_rules(RtLoader *loader, RtInput *input, const xmlNode *element);
/* separator, quote, escape, quoted-null and unwrap. */
void rt_load_dialect(RtLoader *loader, RtInput *input, const xmlNode *element);
/* The XSD that an <input> or <output> names, or NULL. */
xmlSchema *rt_get_schema(RtLoader *loader, const xmlNode *element);

/* position, fill and joined-by. Returns what the reader fills for the column: the column itself,
 * one that is added for its sql to mean by its own name, or NULL. */
RtColumn *rt_load_cell_source(RtLoader *loader, RtInput *input, RtColumn *column,
                              const xmlNode *element);
/* rt_get_path() for a path that is only read, and so may choose among elements. */
RtPath *rt_get_read_path(RtLoader *loader, const xmlNode *element, GHashTable *namespaces);
/* symbols, months and years-from. */
void rt_load_spellings(RtLoader *loader, const xmlNode *element, RtRules *rules);
