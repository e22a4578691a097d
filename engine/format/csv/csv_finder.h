/* Where CSV's rows end, for those who must cut its bytes without reading them. */
#pragma once

#include "job/job.h"

RtRowFinder *rt_csv_finder_new(const RtInput *input, RtCell head);
