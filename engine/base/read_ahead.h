/* Makes bytes on a helper thread while the caller uses the earlier ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Fills the block, and returns its size. One that is not full is the last. */
typedef size_t (*RtBlockMaker)(void *source, char *block, size_t room);
/* Runs on the caller's thread. False asks for no more. */
typedef bool (*RtBlockTaker)(void *data, const char *block, size_t size);

/* Whether `take` accepted every block. If not, a few more may have been made and dropped. */
bool rt_read_ahead(RtBlockMaker make, void *source, RtBlockTaker take, void *data);
