#include "job/pool.h"

enum { STRING_BLOCK = 4096 };

typedef struct {
    void *thing;
    GDestroyNotify destroy;
} Kept;

struct RtPool {
    GArray *kept;
    GStringChunk *strings;
};

RtPool *rt_pool_new(void)
{
    RtPool *pool = g_new(RtPool, 1);
    pool->kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    pool->strings = g_string_chunk_new(STRING_BLOCK);
    return pool;
}

void rt_pool_free(RtPool *pool)
{
    for (guint i = pool->kept->len; i-- > 0;) {
        Kept kept = g_array_index(pool->kept, Kept, i);
        kept.destroy(kept.thing);
    }
    g_array_unref(pool->kept);
    g_string_chunk_free(pool->strings);
    g_free(pool);
}

void *rt_pool_keep(RtPool *pool, void *thing, GDestroyNotify destroy)
{
    Kept kept = {thing, destroy};
    g_array_append_val(pool->kept, kept);
    return thing;
}

const char *rt_pool_copy(RtPool *pool, const char *text)
{
    return text ? g_string_chunk_insert(pool->strings, text) : NULL;
}

const char *rt_pool_slice(RtPool *pool, const char *text, size_t size)
{
    return g_string_chunk_insert_len(pool->strings, text, (gssize)size);
}

const char *rt_pool_printf(RtPool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return rt_pool_copy(pool, text);
}

GArray *rt_pool_array(RtPool *pool, size_t element_size)
{
    return rt_pool_keep(pool, g_array_new(FALSE, TRUE, element_size),
                        (GDestroyNotify)g_array_unref);
}

GPtrArray *rt_pool_list(RtPool *pool)
{
    return rt_pool_keep(pool, g_ptr_array_new_null_terminated(1, NULL, TRUE),
                        (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *rt_pool_table(RtPool *pool)
{
    return rt_pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal),
                        (GDestroyNotify)g_hash_table_unref);
}
