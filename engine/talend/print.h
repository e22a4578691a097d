/* From the mapping to the job's text. */
#pragma once

#include "talend/mapping.h"

/* Drops the columns that nothing uses, names the rest, and declares the parameters. Then sees
 * that the job loads, or else says why not. Free the text. */
char *talend_print(TalendMapping *mapping);
