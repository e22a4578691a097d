/* The input is a template, in a job with inputs above, below and beside one another. */
#include "fuzz.h"
#include "loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) job =
        g_string_new("<job version='1'><param name='p' default='{v}'/>"
                     "<input name='a'><column name='d' type='date' write-format='%Y'/>"
                     "<column name='x' as='xml' null='nil'/></input>"
                     "<input name='b' parent='a' on='k'><column name='n' type='decimal'/></input>"
                     "<input name='c' parent='b' on='k'/><input name='e' parent='a' on='k'/>"
                     "<output encoding='ISO-8859-1'><template xmlns:rt='" RT_TEMPLATE_URI "'>");
    g_string_append_len(job, (const char *)data, (gssize)size);
    g_string_append(job, "</template></output></job>");
    load_and_draw(job->str, job->len, false);
    return 0;
}
