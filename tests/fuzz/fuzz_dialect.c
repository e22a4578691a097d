/* CSV with lines that are not rows, and cells as databases write them. The first byte picks a job.
 * The rest must read the same however it is cut and scanned, and where no line is left out by its
 * place, each cut that the row finder allows must be the end of a row. */
#include "fuzz.h"
#include "transcript.h"

#define COLUMNS "<column name='a'/><column name='b'/>"
#define TYPED "<column name='a' fill='down'/><column name='b' type='integer'/>"
#define BY_POSITION "<column name='b' position='3' type='integer'/><column name='a' position='1'/>"

static const char *const inputs[][2] = {
    {"header='false' escape='\\' null-text='\\N'", COLUMNS},
    {"header='false' separator='||' escape='!' quote='none' max-row='80'", COLUMNS},
    {"header='false' separator=' é' unwrap='true' null-text='' quoted-null='false'", COLUMNS},
    {"header='false' separator='hex:01' skip-first='1' skip-lines='^#|-$'", TYPED},
    {"escape='\\' unwrap='true' null-text='' quoted-null='false' short-rows='pad'", COLUMNS},
    {"skip-first='1' skip-last='2' max-row='80'", TYPED},
    {"stop-at='^T' skip-lines='^#' where='b != 0'", TYPED},
    {"stop-at='^T' skip-last='1' escape='\\'", BY_POSITION},
    {"header='false' skip-last='1' short-rows='pad'", BY_POSITION},
    {"format='fixed' skip-first='1' skip-last='1' stop-at='^T' skip-lines='^#'",
     "<column name='a' size='2' fill='down'/><column name='b' size='2' type='integer'/>"},
};

enum { JOBS_THAT_ARE_CUT = 4 };

static void check_cut(RtJob *job, RtCell bytes)
{
    g_autoptr(GString) whole = transcribe(job, bytes, (Reading){.terse = true});
    if (strstr(whole->str, "fault"))
        return;
    RtCutter *cutter = rt_cutter_new(job, 0, NULL, 0);
    RtCell start = {bytes.text, rt_cutter_feed(cutter, bytes.text, bytes.size / 2)};
    rt_cutter_free(cutter);
    g_autoptr(GString) part = transcribe(job, start, (Reading){.terse = true});
    g_assert_true(g_str_has_prefix(whole->str, part->str));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    fuzz_reader(inputs, jobs, G_N_ELEMENTS(inputs), (RtCell){(const char *)data, size});
    if (size > 0 && data[0] % G_N_ELEMENTS(inputs) < JOBS_THAT_ARE_CUT)
        check_cut(jobs[data[0] % G_N_ELEMENTS(inputs)], (RtCell){(const char *)data + 1, size - 1});
    return 0;
}
