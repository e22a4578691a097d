/* rowtree outbox forget --before: erases old keys and history, in steps that a full disk has room
 * for.
 *
 * What could still come again stays: a run whose input is in input/ as it was, or whose document
 * waits or is held; and a key that a run which stays has seen repeated. */
#pragma once

#include "store/store.h"

/* `date` is as 2026-12-31, in UTC. `keys` receives how many were forgotten. */
bool prune_before(Store *store, const char *date, int64_t *keys, GError **error);
