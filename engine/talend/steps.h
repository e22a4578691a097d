/* The components between a source and a target. */
#pragma once

#include "talend/mapping.h"

bool talend_is_step(const TalendComponent *component);
/* The rows on a link, after all that leads to it has been added to the mapping. */
TalendFlow talend_follow(TalendMapping *mapping, const TalendLink *link);
