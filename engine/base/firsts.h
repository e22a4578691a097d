/* Remembers the number that each key first came with, in bounded memory: the rest is on disk. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RtFirsts RtFirsts;

/* It takes memory as it fills, up to about `memory` bytes. */
RtFirsts *rt_firsts_new(size_t memory, const char *scratch_folder);
void rt_firsts_free(RtFirsts *firsts);
/* Forgets every key, in time that follows how many there were. */
void rt_firsts_reset(RtFirsts *firsts);
/* A new key keeps `*number`, which is not 0. A known key replaces it with its own. */
bool rt_firsts_note(RtFirsts *firsts, const char *key, size_t size, uint64_t *number,
                    GError **error);
/* Sets `*number` to a known key's, and to 0 for any other. */
bool rt_firsts_find(RtFirsts *firsts, const char *key, size_t size, uint64_t *number,
                    GError **error);
