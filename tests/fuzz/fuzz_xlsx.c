/* An .xlsx gives sound rows or a sound message, whatever its parts hold. */
#include "fuzz.h"
#include "workbook.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const FuzzPart parts[] = {
        {"_rels/.rels", "<r><r Type='/officeDocument' Target='book'/></r>"},
        {"sheet", NULL},
        {"strings", NULL},
        {"styles", NULL},
        {"book", NULL},
        {"_rels/book.rels", NULL},
    };
    fuzz_workbook(parts, G_N_ELEMENTS(parts), (RtCell){(const char *)data, size});
    return 0;
}
