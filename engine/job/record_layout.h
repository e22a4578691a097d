/* Records that are cut into fields as bytes: by a copybook, or by `size` and `usage`. */
#pragma once

#include "job/loader.h"

/* The copybook that an <input> or <output> names, with its fields. NULL if it names none, or on a
 * fault. */
const RtCopybook *rt_load_copybook(RtLoader *loader, const xmlNode *element);
/* The alternative that the element's `item` names. NULL on a fault. */
const RtDataItem *rt_load_alternative(RtLoader *loader, const RtCopybook *copybook,
                                      const xmlNode *element);
/* NULL on a fault. */
const RtDataField *rt_find_field(RtLoader *loader, const RtCopybook *copybook, const char *name,
                                 unsigned line);
/* `usage` and `implied-scale` of a <column> or <field> of this size. Text if it has no `usage`. */
RtStorage rt_get_storage(RtLoader *loader, const xmlNode *element, size_t size);
/* Whether any element below this one has `usage`. */
bool rt_has_usage(const xmlNode *element);
/* A fault unless bytes in the element's encoding can be cut into fields. */
void rt_need_byte_charset(RtLoader *loader, const xmlNode *element, const char *charset);

/* An input's part, before its columns. */
void rt_load_record_layout(RtLoader *loader, RtInput *input, const xmlNode *element);

static inline bool rt_input_has_field(const RtInput *input, const char *name)
{
    return input->copybook && rt_copybook_field(input->copybook, name);
}

/* Gives a column the copybook's field of its name, with that field's type. It does nothing for a
 * column that is not read, or whose input has no copybook. */
void rt_bind_field(RtLoader *loader, RtColumn *column);
/* The type of a declared column that gives none. It binds the field. */
RtType rt_load_field_type(RtLoader *loader, const xmlNode *element, RtColumn *column);
/* "offset 12, 4 bytes, packed", for a column that is read where records are cut as bytes. */
void rt_append_byte_place(GString *out, const RtColumn *column);
/* Whether its rules can change or refuse a cell. A stored number is read in its canonical form. */
bool rt_needs_rules(const RtColumn *column);
/* Once a declared column has its rules and layout. */
void rt_load_storage(RtLoader *loader, const xmlNode *element, RtColumn *column);
