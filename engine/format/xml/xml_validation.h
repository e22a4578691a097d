/* For reading XML: checks a document against <input schema>, event by event. */
#pragma once

#include "format/rows.h"
#include "format/xml/xml_value.h"

typedef struct RtXmlValidation RtXmlValidation;

/* NULL if the input has no schema. */
RtXmlValidation *rt_xml_validation_new(RtRows *rows);
void rt_xml_validation_free(RtXmlValidation *self);

/* The first fault stops the run. `line` is where the tag starts. */
void rt_xml_validate_open(RtXmlValidation *self, const RtXmlTag *tag, uint64_t line);
void rt_xml_validate_close(RtXmlValidation *self);
void rt_xml_validate_text(RtXmlValidation *self, RtCell text);
