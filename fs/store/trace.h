/* rowtree outbox trace: what a store knows of a key, a document or an input. */
#pragma once

#include "store/store.h"

#include <stdio.h>

/* Fails with RT_ERROR_DATA if it knows nothing. */
bool trace_print(Store *store, const char *text, FILE *out, GError **error);
