/* The catalogue's tables, and the steps from each format to the next. docs/store.md says what each
 * table holds. A new store takes the same steps as an old one, each in one transaction. */
#pragma once

#include "base/db.h"

#define CATALOGUE_NAME "catalogue.db"

enum { FORMAT_VERSION = 2 };

/* Refuses a format that is too new, and gives a new catalogue the first. */
bool schema_prepare(RtDb *db, const char *store_path, bool is_old, GError **error);
bool schema_is_current(RtDb *db);
bool schema_migrate(RtDb *db, GError **error);
