/* The input is a job file, loaded forwards or backwards as its size decides. */
#include "fuzz.h"
#include "loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load_and_draw(data, size, size % 4 == 0);
    return 0;
}
