#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each target defines this. It returns 0, and aborts on a finding. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
