/* For reading XML: a step such as Bal[Tp/Cd="OPBD"].
 *
 * What decides may come after the values. So those wait until the element closes, and then go on,
 * to the next such step above or to the rows, or are dropped. */
#pragma once

#include "format/xml/xml_rows.h"

void rt_xml_choice_open(RtXmlChoice *choice);
bool rt_xml_choice_close(RtXmlChoice *choice, RtXmlRows *table, RtRows *rows, uint64_t line);

/* rt_xml_rows_set() for a column below `choice`, which may be NULL. */
bool rt_xml_choice_set(RtXmlChoice *choice, RtXmlRows *table, RtRows *rows, const RtColumn *column,
                       RtCell text, uint64_t line);
/* A node that has `checks` was found with this text. */
void rt_xml_choice_check(const RtXmlNode *node, RtCell text, uint64_t line);
