/* Streams one XML part of a workbook through libxml2. A part with a DTD is refused, so there are no
 * entities, and nothing is loaded.
 *
 * Names go without their namespaces, which differ between the editions of each standard. */
#pragma once

#include "format/sheet/workbook.h"

#include <libxml/xmlstring.h>

typedef struct {
    const char *name;
    unsigned depth; /* 0 for the root */
    size_t attribute_count;
    const xmlChar **attributes; /* five pointers each, as libxml2 gives them */
} RtTag;

typedef struct {
    /* False passes over the element and all in it, with no call of close(). */
    bool (*open)(void *data, const RtTag *tag);
    /* These two may be NULL. */
    void (*close)(void *data, const RtTag *tag);
    void (*text)(void *data, RtCell text);
    /* The part is one sheet, so it ends once the visitor wants no more of that. */
    bool is_sheet;
    /* If set, the first element of this name, if there is one, is read as the root. The bytes
     * before it are only searched, which is much faster than parsing them. */
    const char *root;
} RtPartReader;

/* A part that is missing is damage. Says whether the workbook goes on. */
bool rt_read_part(RtWorkbook *book, const char *path, const RtPartReader *reader, void *data);

static inline bool rt_tag_is(const RtTag *tag, const char *name)
{
    return *tag->name == *name && strcmp(tag->name, name) == 0;
}

static inline bool rt_text_is(RtCell text, const char *word)
{
    return text.size == strlen(word) && text.text && memcmp(text.text, word, text.size) == 0;
}

static inline const char *rt_attribute_name(const RtTag *tag, size_t number)
{
    return (const char *)tag->attributes[5 * number];
}

static inline RtCell rt_attribute_value(const RtTag *tag, size_t number)
{
    const xmlChar *const *attribute = tag->attributes + 5 * number;
    return (RtCell){(const char *)attribute[3], (size_t)(attribute[4] - attribute[3])};
}

/* RT_NULL if there is none. */
static inline RtCell rt_attribute(const RtTag *tag, const char *name)
{
    for (size_t i = 0; i < tag->attribute_count; i++)
        if (*rt_attribute_name(tag, i) == *name && strcmp(rt_attribute_name(tag, i), name) == 0)
            return rt_attribute_value(tag, i);
    return RT_NULL;
}

static inline bool rt_text_is_true(RtCell text)
{
    return rt_text_is(text, "1") || rt_text_is(text, "true");
}

/* `fallback` for RT_NULL. Other text than a whole number fails the workbook, and gives that too. */
uint64_t rt_whole_number(RtWorkbook *book, RtCell text, uint64_t fallback);
