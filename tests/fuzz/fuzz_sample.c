/* `init` refuses a sample with a message, or drafts a job that loads. */
#include "draft.h"
#include "fuzz.h"
#include "job/loader.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("sample", 0);
    g_assert_cmpint(write(file, data, size), ==, (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(GError) error = NULL;
    g_autofree char *draft = rt_draft_job(&(RtDraftRequest){.sample = path}, &error);
    close(file);
    g_assert_true(draft ? !error : g_utf8_validate(error->message, -1, NULL));
    if (!draft)
        return 0;
    g_autoptr(GBytes) text = g_bytes_new(draft, strlen(draft));
    g_autoptr(RtJob) job = rt_job_parse("job.xml", text, NULL, false, &error);
    g_assert_no_error(error);
    return 0;
}
