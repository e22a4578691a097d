/* --deliver: a command sends an outbox's documents, one at a time and in order.
 *
 * The catalogue says `sending` before the command starts. So whenever its end is not known, the
 * document is held for a person, and never sent again by itself. */
#pragma once

#include "ingest/context.h"

typedef struct Delivery Delivery;

/* Each does nothing unless the mount delivers. */
bool delivery_open(Ingest *ingest, GError **error);
void delivery_free(Delivery *delivery);

/* There may be a new document to send. */
void delivery_tend(Ingest *ingest);
/* Starts no more commands. Returns whether one is still under way. */
bool delivery_stop(Ingest *ingest);
