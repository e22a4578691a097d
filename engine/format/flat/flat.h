/* Output that is made of lines of fields. CSV and fixed width share it, and differ in `has_sizes`.
 */
#pragma once

#include "plan/builder.h"
#include "walk/renderer.h"

void rt_flat_load_style(RtLoader *loader);
void rt_flat_load_fields(RtLoader *loader, const xmlNode *element);
/* Rejects the values that do not fit their field, the row separator or the encoding. */
RtCheck *rt_flat_check_new(RtReporter *reporter);
RtWriter *rt_flat_writer_new(RtReporter *reporter, bool is_probe);

/* Their parts for an output that has `lines`: see lines.h. */
void rt_lines_load_style(RtLoader *loader);
void rt_lines_load(RtBuilder *builder, const xmlNode *element);
RtRenderer *rt_lines_renderer_new(RtReporter *reporter, const RtDocumentPlan *document,
                                  bool is_probe);

/* For an RtFormat. */
#define RT_FLAT_ATTRIBUTES                                                                         \
    "header decimal thousands append flush-rows <field> <other-fields> <line> <repeat>"
#define RT_FLAT_OUTPUT                                                                             \
    .load_style = rt_flat_load_style, .load_output = rt_flat_load_fields,                          \
    .check_new = rt_flat_check_new, .writer_new = rt_flat_writer_new
