/* For reading XML: what to say where the job's paths and a document do not meet. */
#pragma once

#include "format/rows.h"
#include "format/xml/xml_value.h"

/* `nodes` are those of rt_xml_paths(). */
bool rt_xml_stop_at_root(RtRows *rows, const GPtrArray *nodes, const RtXmlTag *tag, uint64_t line);
/* At the end of the document. */
void rt_xml_warn_of_misses(RtRows *rows, const GPtrArray *nodes);
