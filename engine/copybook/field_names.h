/* Gives each field of a copybook the name of its column. */
#pragma once

#include "copybook/item.h"

/* NAME, with -1, -2 and so on for each subscript. Where that stands twice it is GROUP.NAME, by the
 * nearest group that tells them apart, or failing that NAME, NAME.2 and so on.
 * Returns the fields by their names in capitals. */
GHashTable *rt_name_fields(const GPtrArray *fields);
