/* The first byte picks a job. The rest must read the same however it is cut. */
#include "fuzz.h"
#include "transcript.h"

#define COLUMNS                                                                                    \
    "<column name='a' size='4' align='center' pad='*'/>"                                           \
    "<column name='b' size='5' align='right' pad='0' type='decimal' implied-scale='2' "            \
    "sign='overpunch'/>"
#define RECORDS                                                                                    \
    "<record tag='H'><column name='h' size='3'/></record>"                                         \
    "<record tag='HD' row='true'>" COLUMNS "</record>"                                             \
    "<record tag='T'><column name='n' size='2' equals='{count()}'/>"                               \
    "<column name='s' size='6' equals='{sum(b)}'/></record>"

static const char *const inputs[][2] = {
    {"format='fixed'", COLUMNS},
    {"format='fixed' width='bytes' trim='false' header='true' max-row='20'", COLUMNS},
    {"format='fixed' newline='none' null-text='N'", COLUMNS},
    {"format='fixed' newline='text:||' max-row='20'", COLUMNS},
    {"format='fixed' width='bytes' encoding='Shift_JIS'", COLUMNS},
    {"format='fixed' width='bytes' encoding='ISO-2022-JP' newline='none'", COLUMNS},
    {"format='fixed'", RECORDS},
    {"format='fixed' newline='none' width='bytes'", RECORDS},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    fuzz_reader(inputs, jobs, G_N_ELEMENTS(inputs), (RtCell){(const char *)data, size});
    return 0;
}
