/* The fields of one line: from its <field>s, or from a copybook. */
#pragma once

#include "format/flat/lines.h"
#include "plan/directives.h"

typedef struct {
    RtLoader *loader;
    RtFlatLines *all;
    const RtCopybook *copybook; /* or NULL */
    RtFlat flat;                /* writes the constant fields */
} RtLineLoader;

/* The `size`, `pad`, `align` and `too-long` of any <field>. */
RtLayout rt_load_field_layout(RtLoader *loader, const xmlNode *element);
void rt_need_encodable(RtLoader *loader, const xmlNode *element, const char *what,
                       const char *text);

/* Adds the line to `lines->all`, and its fields to `node`. */
RtFlatLine *rt_load_line(RtLineLoader *lines, const RtPlace *place, RtNode *node,
                         GArray *conditions, const xmlNode *element);
/* These two are constant, and no part of the plan. `element` is <output>. */
const RtFlatLine *rt_load_filler_line(RtLineLoader *lines, const xmlNode *element, size_t width);
const RtFlatLine *rt_load_heading_line(RtLineLoader *lines, const xmlNode *element);
