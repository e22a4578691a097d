/* A path for each column of a sample: its header if that is one, or else a name made from it. */
#pragma once

#include "draft/sample.h"

/* Fills the job's <input> and <output>. */
void rt_draft_paths(const RtSample *sample, xmlNode *input, xmlNode *output, RtNotes *notes);
