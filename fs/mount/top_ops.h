/* The top of the mount: its folders, the job, and the reports. */
#pragma once

#include "mount/request.h"

extern const Ops top_ops;

typedef struct KeptReport KeptReport;

/* Room for the last version of each report. */
KeptReport *kept_reports_new(void);
void kept_reports_free(KeptReport *reports);
