/* rowtree store verify: reads all of a store, which may be in use, to find what is damaged. */
#pragma once

#include "store/store.h"

/* A message for each fault. */
GPtrArray *audit_store(Store *store);
