/* Drafts a job that reads documents like an XML sample, and writes CSV. */
#pragma once

#include "draft/notes.h"

#include <stdbool.h>

/* Fills the job's <input> and <output>. False if the document has no value to read. */
bool rt_draft_from_xml(const xmlDoc *document, xmlNode *input, xmlNode *output, RtNotes *notes);
