/* The first byte picks a job. The rest must read the same however it is cut and scanned. */
#include "fuzz.h"
#include "transcript.h"

#define COLUMNS "<column name='a'/><column name='b'/>"

static const char *const inputs[][2] = {
    {"", COLUMNS},
    {"header='false' null-text='N'", COLUMNS},
    {"header='false' trim='false' separator='tab' short-rows='pad'", COLUMNS},
    {"header='false' quote='none' max-row='80'", COLUMNS},
    {"separator=' ' quote='|' max-row='150'", COLUMNS},
    {"header='false' encoding='UTF-16'", COLUMNS},
    {"encoding='Shift_JIS'", COLUMNS},
    {"header='false'", "<record tag='H'><column name='h'/></record>"
                       "<record tag='D' row='true'>" COLUMNS "</record>"
                       "<record tag='T'><column name='n' equals='{count()}'/>"
                       "<column name='s' equals='{sum(b)}'/></record>"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    fuzz_reader(inputs, jobs, G_N_ELEMENTS(inputs), (RtCell){(const char *)data, size});
    return 0;
}
