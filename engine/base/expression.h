/* One SQLite expression over named values, with rowtree's exact arithmetic added. */
#pragma once

#include <glib.h>

/* The columns that `sql` names, as "price" or "products.name"; free with g_strfreev(). Fails, with
 * no position, unless it is one sound expression whose :NAMEs are all keys of `params`. */
char **rt_expression_operands(const char *sql, GHashTable *params, GError **error);
