/* The components that write files, as the job's output. */
#pragma once

#include "talend/mapping.h"

bool talend_is_target(const TalendComponent *component);
/* Any other component is taken for a CSV file with its schema. */
void talend_write_target(TalendMapping *mapping, TalendComponent *component, TalendFlow flow);
