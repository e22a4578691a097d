/* A loaded job, as the library's users see it. */
#include "job/job.h"

#include "job/pool.h"

RtJob *rt_job_ref(RtJob *job)
{
    g_atomic_ref_count_inc(&job->references);
    return job;
}

void rt_job_unref(RtJob *job)
{
    if (job && g_atomic_ref_count_dec(&job->references))
        rt_pool_free(job->pool);
}

const RtJobInfo *rt_job_info(const RtJob *job)
{
    return &job->info;
}

const RtInputInfo *rt_job_input(const RtJob *job, size_t input)
{
    return &((const RtInput *)job->inputs->pdata[input])->info;
}

/* Steps over one character and returns it in lower case. A name need not be UTF-8. */
static gunichar take_letter(const char **at)
{
    gunichar character = g_utf8_get_char_validated(*at, -1);
    if (!g_unichar_validate(character))
        return 0xDC00 | (unsigned char)*(*at)++;
    *at = g_utf8_next_char(*at);
    return g_unichar_tolower(character);
}

static void move_letter(const char **at, GString *to)
{
    const char *start = *at;
    take_letter(at);
    g_string_append_len(to, start, *at - start);
}

/* Whether `name` fits a pattern with * and ?. `stem` receives what those stood for. */
static bool fits(const char *pattern, const char *name, GString *stem)
{
    const char *after_star = NULL;
    const char *star_end = NULL;
    size_t stem_at_star = 0;
    while (*name || *pattern == '*') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
            stem_at_star = stem->len;
        } else if (*pattern == '?') {
            pattern++;
            move_letter(&name, stem);
        } else if (!*pattern || take_letter(&pattern) != take_letter(&name)) {
            if (!after_star)
                return false;
            move_letter(&star_end, g_string_truncate(stem, stem_at_star));
            stem_at_star = stem->len;
            pattern = after_star;
            name = star_end;
        }
    }
    return !*pattern;
}

/* Where two inputs fit, as order*.csv and order_lines*.csv can, the closer fit wins. */
int rt_job_match(const RtJob *job, const char *base_name, char **stem)
{
    int found = -1;
    g_autofree char *shortest = NULL;
    g_autoptr(GString) wild = g_string_new("");
    for (guint i = 0; i < job->inputs->len; i++) {
        g_auto(GStrv) patterns = g_strsplit(rt_job_input(job, i)->match, " ", -1);
        for (char **pattern = patterns; *pattern; pattern++) {
            if (!**pattern || !fits(*pattern, base_name, g_string_truncate(wild, 0)))
                continue;
            if (!shortest || wild->len < strlen(shortest)) {
                g_free(shortest);
                shortest = g_strdup(wild->str);
                found = (int)i;
            }
        }
    }
    if (stem)
        *stem = g_steal_pointer(&shortest);
    return found;
}
