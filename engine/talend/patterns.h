/* Java's regular expressions and format strings. Each function gives TALEND_OTHER for what has no
 * counterpart. */
#pragma once

#include "talend/value.h"

/* The pattern for PCRE2. With `is_whole`, it must match all of a text. */
TalendValue talend_regex(RtPool *pool, const char *pattern, bool is_whole);
/* The second argument of replaceAll(), for regexp_replace(). */
TalendValue talend_replacement(RtPool *pool, const char *replacement);
/* String.format() */
TalendValue talend_format(RtPool *pool, const char *format, const TalendValue *arguments,
                          size_t count);
