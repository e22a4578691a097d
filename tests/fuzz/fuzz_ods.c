/* An .ods gives sound rows or a sound message, whatever its content is. */
#include "fuzz.h"
#include "workbook.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_workbook(&(FuzzPart){"content.xml", NULL}, 1, (RtCell){(const char *)data, size});
    return 0;
}
