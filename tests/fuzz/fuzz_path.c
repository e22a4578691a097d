/* A path is refused with a message, or reads the same once it is written out again. */
#include "fuzz.h"
#include "job/path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autofree char *text = g_utf8_make_valid(size > 0 ? (const char *)data : "", (gssize)size);
    GHashTable *namespaces = rt_pool_table(pool);
    g_hash_table_insert(namespaces, "", "urn:default");
    g_hash_table_insert(namespaces, "p", "urn:same");
    g_hash_table_insert(namespaces, "q", "urn:same");

    g_autoptr(GError) error = NULL;
    const RtPath *path = rt_path_parse_to_read(pool, text, namespaces, &error);
    g_assert_true(path ? !error : g_utf8_validate(error->message, -1, NULL));
    if (!path || path->steps->len == 0)
        return 0;

    g_autoptr(GString) written = g_string_new("");
    for (guint i = 0; i < path->steps->len; i++)
        rt_step_append(g_string_append_c(written, '/'), &g_array_index(path->steps, RtStep, i));
    const RtPath *again = rt_path_parse_to_read(pool, written->str, namespaces, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(again->steps->len, ==, path->steps->len);
    g_assert_cmpuint(rt_path_shared_steps(path, again), ==, path->steps->len);
    return 0;
}
