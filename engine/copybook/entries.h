/* Reads a copybook's data description entries into a tree of items, which has no layout yet. */
#pragma once

#include "copybook/item.h"
#include "copybook/words.h"

/* All the RtDataItem in the source's order, or NULL. The first is a root with no name, whose
 * children are the records. They share one place, as if each redefined the first. */
GPtrArray *rt_entries_parse(const char *file, const GArray *words, GError **error);
