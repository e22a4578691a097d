/* Strings of bytes that come back in the order of their keys, in bounded memory. */
#pragma once

#include "base/row.h"

typedef struct RtPile RtPile;

/* `scratch_folder` outlives the pile. */
RtPile *rt_pile_new(const char *scratch_folder);
void rt_pile_free(RtPile *pile);

/* Keys compare byte by byte. None may be the start of another, or longer than 65,535 bytes. */
bool rt_pile_add(RtPile *pile, RtCell key, RtCell bytes, GError **error);
/* Once all are added: the next string, which has RT_SLACK after it and lasts until the next call;
 * NULL after the last. */
bool rt_pile_next(RtPile *pile, const char **bytes, GError **error);
