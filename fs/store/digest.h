/* XXH3, which every input and document passes through. */
#pragma once

#include <xxhash.h>

/* The same functions, with the widest vectors that the processor has. */
#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#endif
