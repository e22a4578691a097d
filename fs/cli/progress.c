#include "cli/progress.h"

#include "base/thread.h"

#include <glib.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80, FRAMES_PER_SECOND = 5 };

struct Progress {
    uint64_t total_bytes;
    int64_t started;
    _Atomic uint64_t bytes;
    _Atomic uint64_t rows;
    pthread_t thread;

    pthread_mutex_t screen; /* for the rest */
    pthread_cond_t stopped;
    bool is_stopping;
    bool is_drawn;
};

char *format_count(uint64_t count, const char *noun)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
    return g_string_free(text, FALSE);
}

static GString *describe(const Progress *progress)
{
    double seconds = (double)(g_get_monotonic_time() - progress->started) / G_USEC_PER_SEC;
    uint64_t bytes = MIN(progress->bytes, progress->total_bytes);
    g_autofree char *rows = format_count(progress->rows, "row");
    g_autofree char *rate = format_count((uint64_t)((double)progress->rows / seconds), "row");
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s, %s/s", rows, rate);
    if (bytes == 0)
        return line;

    double done = (double)bytes / (double)progress->total_bytes;
    unsigned left = (unsigned)(seconds / done - seconds) + 1;
    if (bytes == progress->total_bytes)
        g_string_append(line, ", finishing");
    else
        g_string_append_printf(line, ", %u:%02u left", left / 60, left % 60);
    g_autofree char *filled = g_strnfill((size_t)(done * BAR_WIDTH), '#');
    g_autofree char *bar = g_strdup_printf("[%-*s] %3d%% ", BAR_WIDTH, filled, (int)(done * 100));
    return g_string_prepend(line, bar);
}

static void draw(Progress *progress)
{
    /* A line that wraps could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = window.ws_col > 0 ? window.ws_col : USUAL_COLUMNS;
    g_autoptr(GString) line = describe(progress);
    fprintf(stderr, ERASE_LINE "%.*s", columns - 1, line->str);
    progress->is_drawn = true;
}

static struct timespec time_of(int64_t microseconds)
{
    return (struct timespec){microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000};
}

static void *draw_frames(void *data)
{
    Progress *progress = data;
    struct timespec due = time_of(progress->started + G_USEC_PER_SEC);
    pthread_mutex_lock(&progress->screen);
    while (!progress->is_stopping) {
        if (!pthread_cond_clockwait(&progress->stopped, &progress->screen, CLOCK_MONOTONIC, &due))
            continue;
        draw(progress);
        due = time_of(g_get_monotonic_time() + G_USEC_PER_SEC / FRAMES_PER_SECOND);
    }
    pthread_mutex_unlock(&progress->screen);
    return NULL;
}

Progress *progress_start(uint64_t total_bytes)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){
        .total_bytes = total_bytes,
        .started = g_get_monotonic_time(),
        .screen = PTHREAD_MUTEX_INITIALIZER,
        .stopped = PTHREAD_COND_INITIALIZER,
    };
    if (rt_thread_start(&progress->thread, draw_frames, progress))
        return progress;
    g_free(progress);
    return NULL;
}

void progress_update(Progress *progress, uint64_t bytes, uint64_t rows)
{
    if (!progress)
        return;
    progress->bytes = bytes;
    progress->rows = rows;
}

void progress_hide(Progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->screen);
    if (progress->is_drawn)
        fputs(ERASE_LINE, stderr);
    progress->is_drawn = false;
}

void progress_show(Progress *progress)
{
    if (progress)
        pthread_mutex_unlock(&progress->screen);
}

void progress_stop(Progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->screen);
    progress->is_stopping = true;
    pthread_cond_signal(&progress->stopped);
    pthread_mutex_unlock(&progress->screen);
    pthread_join(progress->thread, NULL);
    if (progress->is_drawn)
        fputs(ERASE_LINE, stderr);
    g_free(progress);
}
