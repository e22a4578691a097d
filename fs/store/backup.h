/* rowtree store backup: a copy of a store as of one moment, made while programs go on writing.
 *
 * The two databases and the bodies are copied as they were at that moment. The inputs follow,
 * each as long as it was when it was last closed. One that was rewritten meanwhile is `interrupted`
 * in the copy. */
#pragma once

#include "store/store.h"

/* `destination` does not exist. `changed` receives the names of such inputs. */
bool backup_store(Store *store, const char *destination, GPtrArray *changed, GError **error);
