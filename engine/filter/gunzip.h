/* Unpacks gzip by zlib, since libarchive does not check its checksum. */
#pragma once

#include "base/spool.h"

typedef struct RtGunzip RtGunzip;

/* `bytes` outlives it. */
RtGunzip *rt_gunzip_new(RtSpool *bytes);
void rt_gunzip_free(RtGunzip *gunzip);

/* Fills the block with the next bytes, short only at the end or at a fault, and returns how many.
 * Files that were packed apart and then joined read as one. */
size_t rt_gunzip(RtGunzip *gunzip, char *block, size_t room, GError **error);
