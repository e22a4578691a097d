/* status.html: for the person who drops the files. It has no script, and nothing to fetch. */
#pragma once

#include "base/spool.h"
#include "store/store.h"

/* `status` is the text of status.csv. Any thread may call it. */
RtSpool *status_page(Store *store, const GString *status, GError **error);
