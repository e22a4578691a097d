/* Errors that say where. Each setter returns false, so that a caller can return its result. */
#pragma once

#include "rowtree.h"

/* "FILE:LINE: …", or "FILE: …" for line 0. */
bool rt_fail_at(GError **error, RtErrorCode code, const char *file, uint64_t line,
                const char *format, ...) G_GNUC_PRINTF(5, 6);
/* No position: the caller knows it, and adds it. */
bool rt_fail(GError **error, RtErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* "…: No space left on device", from errno. */
bool rt_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Users' text, made safe for one line of a terminal or log. Free it. */
char *rt_printable(const char *text, size_t size);
/* The same in double quotes, and cut short if it is long. Free it. */
char *rt_quoted(const char *text, size_t size);
