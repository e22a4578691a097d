/* convert --store: moves the waiting documents into a folder, each exactly once whenever it is
 * killed.
 *
 * A document is written there under a hidden name and synced. Then the catalogue says that it is
 * `moving`, and it is renamed. From then on the hidden file tells what has happened: if it is gone,
 * the document has arrived, even if someone has taken it since. */
#pragma once

#include "store/store.h"

/* Ends the moves that an earlier call began. Call it before outbox_open(). */
bool handover_finish(Store *store, GError **error);
bool handover_move(Store *store, const char *folder, GError **error);
