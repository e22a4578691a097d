/* The strings that the cells of an .xlsx point to. They lie in scratch files, behind a cache of a
 * fixed size. Faults go to the workbook. */
#pragma once

#include "format/sheet/xml_part.h"

typedef struct RtSharedStrings RtSharedStrings;

/* `path` is NULL if the workbook has none. */
RtSharedStrings *rt_shared_strings_read(RtWorkbook *book, const char *path);
void rt_shared_strings_free(RtSharedStrings *strings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtSharedStrings, rt_shared_strings_free)

void rt_shared_strings_append(RtSharedStrings *strings, uint64_t number, GString *out);

/* Gathers the text of a string, shared or in a cell: a <t>, runs of <r><t>, or both. */
typedef struct {
    RtWorkbook *book;
    GString *text;
    size_t start; /* of the open <t> */
    bool is_in_text;
} RtRichText;

/* For the elements within the string's own. Phonetic hints and fonts are passed over. */
bool rt_rich_text_open(RtRichText *rich, const RtTag *tag);
void rt_rich_text_close(RtRichText *rich);

static inline void rt_rich_text_add(RtRichText *rich, RtCell text)
{
    if (rich->is_in_text && rt_workbook_has_room(rich->book, rich->text, text.size))
        rt_text_append(rich->text, text.text, text.size);
}
