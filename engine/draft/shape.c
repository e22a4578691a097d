#include "draft/shape.h"

RtShape *rt_shape_new(RtShape *parent, RtShapeKind kind, const char *prefix, const char *local,
                      const char *uri)
{
    RtShape *shape = g_new(RtShape, 1);
    *shape = (RtShape){
        .kind = kind,
        .local = g_intern_string(local),
        .prefix = g_intern_string(prefix),
        .uri = g_intern_string(uri),
        .parent = parent,
        .children = g_ptr_array_new_with_free_func((GDestroyNotify)rt_shape_free),
        .namespaces = g_ptr_array_new(),
        .takes_value = kind != RT_SHAPE_ELEMENT,
        .values = g_ptr_array_new_with_free_func(g_free),
    };
    if (parent)
        g_ptr_array_add(parent->children, shape);
    return shape;
}

void rt_shape_free(RtShape *shape)
{
    g_ptr_array_unref(shape->children);
    g_ptr_array_unref(shape->namespaces);
    g_ptr_array_unref(shape->values);
    g_free(shape->hint);
    g_free(shape->remark);
    g_free(shape);
}

char *rt_shape_path(const RtShape *shape)
{
    bool is_top = !shape->parent || !shape->parent->parent;
    g_autofree char *above = is_top ? NULL : rt_shape_path(shape->parent);
    return g_strconcat(is_top ? "" : above, is_top ? "" : "/",
                       shape->kind == RT_SHAPE_ATTRIBUTE ? "@" : "", shape->local, NULL);
}

char *rt_loose_name(const char *name)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autofree char *composed = g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
    GString *key = g_string_new(NULL);
    for (const char *at = composed; *at; at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(key, g_utf8_get_char(at));
    return g_string_free(key, FALSE);
}
