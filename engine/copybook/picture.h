/* The string of a PICTURE clause, such as S9(5)V99. */
#pragma once

#include "copybook/storage.h"

enum { RT_LONGEST_RECORD = 16 << 20 };

/* Sets the storage that the picture has under USAGE DISPLAY, with no SIGN clause. An edited one is
 * text. Returns what is wrong with it, or NULL. */
const char *rt_picture_parse(const char *picture, RtStorage *storage);
