/* The bytes of a .gz, a .zip or a workbook must read the same however they are cut. */
#include "fuzz.h"
#include "transcript.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"in.gz", "in.zip", "in.ods", "in.ods.gz"};
    static RtJob *job;
    if (!job)
        job = load_input("max-unpacked='300K' match='*.csv *.ods'", "<column name='a'/>");
    if (size == 0)
        return 0;
    RtCell bytes = {(const char *)data + 1, size - 1};
    Reading reading = {.name = names[*data % G_N_ELEMENTS(names)]};
    g_autoptr(GString) whole = transcribe(job, bytes, reading);
    reading.longest = 1 + size % 13;
    g_autoptr(GString) in_pieces = transcribe(job, bytes, reading);
    g_assert_cmpstr(whole->str, ==, in_pieces->str);
    return 0;
}
