/* Ctrl-C and its kin end the process, but only once a sink has removed what it staged. A second
 * Ctrl-C does not wait for that. */
#pragma once

#include "rowtree.h"

/* From now on, a signal interrupts this sink. Pass NULL before freeing it. */
void interrupt_on_signal(RtSink *sink);
/* If a signal has come, ends the process as that signal would have. */
void die_if_signalled(void);
