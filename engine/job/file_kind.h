/* Tells packed files and workbooks from text, by their extension and their first bytes. */
#pragma once

#include "base/row.h"

typedef enum {
    RT_FILE_TEXT,
    RT_FILE_GZIP,
    RT_FILE_ZIP,
    RT_FILE_WORKBOOK,
    RT_FILE_COMPOUND, /* Microsoft's older container: a true .xls, or an encrypted workbook */
} RtFileKind;

enum { RT_FILE_HEAD_SIZE = 8 };

/* What the extension promises. Old systems call text .xls, so that promises text. */
RtFileKind rt_file_kind_by_name(const char *name);
/* Whether the first bytes have a say. */
bool rt_file_needs_head(const char *name);
/* Text, unless the name and the bytes agree on another kind. */
RtFileKind rt_file_kind(const char *name, RtCell head);

static inline bool rt_file_is_packed(RtFileKind kind)
{
    return kind == RT_FILE_GZIP || kind == RT_FILE_ZIP;
}

/* The size of a name without its .gz or .zip. */
size_t rt_unpacked_name_size(const char *name);
/* What to say of an RT_FILE_COMPOUND. */
const char *rt_compound_file_reason(const char *name);

/* Whether a base name fits one of these patterns, which stand between spaces. Unless `stem` is
 * NULL, it receives what the wildcards stood for in the closest fit; free it. */
bool rt_name_fits(const char *patterns, const char *name, char **stem);
