#include "store/command.h"

#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>

bool parse_time(const char *text, int64_t *microseconds)
{
    static const struct {
        const char *unit;
        int64_t size;
    } units[] = {{"ms", 1000},
                 {"s", G_TIME_SPAN_SECOND},
                 {"", G_TIME_SPAN_SECOND},
                 {"m", G_TIME_SPAN_MINUTE},
                 {"h", G_TIME_SPAN_HOUR},
                 {"d", G_TIME_SPAN_DAY}};
    char *unit = NULL;
    int64_t number = g_ascii_strtoll(text, &unit, 10);
    *microseconds = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_equal(unit, units[i].unit) && number > 0 &&
            number <= MIN(INT32_MAX, INT64_MAX / 8 * 7 / units[i].size))
            *microseconds = number * units[i].size;
    return *microseconds > 0;
}

void restore_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *facts,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
