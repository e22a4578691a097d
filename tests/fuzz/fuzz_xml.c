/* The first byte picks a job, which reads the rest as XML. Where libxml2 finds a fault depends on
 * the cuts, so only a sound document must read the same in pieces. */
#include "fuzz.h"
#include "transcript.h"

#define ID "<column name='id' path='/d/r/@id'/>"

static const char *const inputs[] = {
    ID "<column name='k' path='/d/r/k' key='true'/><column name='m' path='/d/m' as='xml'/>",
    ID "<column name='a' path='/d/r/b[t=\"x\"]/v'/><column name='b' path='/d/r/b[t=\"x\"]'/>"
       "<column name='c' path='/d/r/b[@k=\"1\" and t/@c=\"y\"]/b[t=\"\"]/@v' fill='down'/>",
    "<column name='k' path='/d/r/k' key='true'/><column name='a' path='/d/r/b[2]/v[1]'/>"
    "<column name='j' path='/d/r/b[t=\"x\"]/v' joined-by='; '/>"
    "<column name='i' path='/d/b/@v' joined-by=''/>",
    "<namespace uri='urn:x.*'/>" ID "<column name='v' path='/d/r/v' sql='upper(v)'/>",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    if (size == 0)
        return 0;
    size_t picked = data[0] % G_N_ELEMENTS(inputs);
    if (!jobs[picked])
        jobs[picked] = load_input("format='xml' max-row='200'", inputs[picked]);
    RtCell bytes = {(const char *)data + 1, size - 1};
    g_autoptr(GString) whole = transcribe(jobs[picked], bytes, (Reading){0});
    g_autoptr(GString) cut = transcribe(jobs[picked], bytes, (Reading){.longest = 1 + size % 50});
    if (!g_str_has_suffix(whole->str, "failed\n") && !g_str_has_suffix(cut->str, "failed\n"))
        g_assert_cmpstr(cut->str, ==, whole->str);
    return 0;
}
