/* The patterns of Java's SimpleDateFormat. */
#pragma once

#include "talend/mapping.h"

/* The same in strftime's codes, or NULL if there are none for it. */
const char *talend_date_codes(RtPool *pool, const char *pattern, bool is_for_reading);
/* Makes a column read dates of this pattern. False if it cannot. */
bool talend_read_dates(TalendMapping *mapping, TalendColumn *column, const char *pattern);
/* The date as text; TALEND_OTHER if the pattern has no counterpart. */
TalendValue talend_format_date(RtPool *pool, const char *pattern, TalendValue date);
