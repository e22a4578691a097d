/* tMap and tXMLMap, whose tables differ in their elements' names and little else. */
#pragma once

#include "talend/step.h"

TalendFlow talend_map_rows(TalendStep *step);
