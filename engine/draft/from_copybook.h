/* Drafts a job that reads a copybook's records, and writes each as XML of the same shape. */
#pragma once

#include "draft/notes.h"

#include <stdbool.h>

/* `data` is a file of such records, or "-". A NULL `encoding` is found from it. */
bool rt_draft_copybook(const char *file, const char *data, const char *encoding, xmlNode *input,
                       xmlNode *output, RtNotes *notes, GError **error);
