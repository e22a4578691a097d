/* What the targets that load whole jobs share. */
#pragma once

#include "job/loader.h"

/* A job loads and can be drawn, or is refused with a message that says where. */
static inline void load_and_draw(const void *data, size_t size, bool reversed)
{
    /* These would open whatever file the fuzzer thought of. */
    if (data && (memmem(data, size, "file", 4) || memmem(data, size, "schema", 6)))
        return;
    g_autoptr(GBytes) text = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(RtJob) job = rt_job_parse("job.xml", text, NULL, reversed, &error);
    g_autofree char *drawing = job ? rt_job_draw(job) : NULL;
    g_assert_true(job ? !error : g_str_has_prefix(error->message, "job.xml:"));
    g_assert_true(g_utf8_validate(job ? drawing : error->message, -1, NULL));
}
