/* Attributes that inputs and outputs word alike. */
#include "job/loader.h"
#include "job/path.h"
#include "value/typed.h"

enum { WIDEST_FIELD = 16 << 20 };

static char **attributes_of(const RtFormat *format, bool of_input)
{
    const char *words = of_input ? format->input_attributes : format->output_attributes;
    return g_strsplit(words ? words : "", " ", -1);
}

static bool has_attribute(const RtFormat *format, bool of_input, const char *name)
{
    g_auto(GStrv) names = attributes_of(format, of_input);
    return g_strv_contains((const char *const *)names, name);
}

static void refuse_attribute(RtLoader *loader, const xmlNode *element, bool of_input,
                             const char *name)
{
    GPtrArray *takers = rt_pool_list(loader->scratch);
    for (const RtFormat *const *format = loader->formats; *format; format++)
        if (has_attribute(*format, of_input, name))
            g_ptr_array_insert(
                takers, of_input ? -1 : 0,
                (char *)(!of_input && (*format)->has_paths
                             ? rt_pool_printf(loader->scratch, "%s output", (*format)->title)
                             : rt_pool_printf(loader->scratch, "format=\"%s\"", (*format)->name)));
    rt_allow(loader, element, false, name,
             rt_pool_printf(loader->scratch, "to %s", rt_load_choices(loader, takers)));
}

const RtFormat *rt_get_format(RtLoader *loader, const xmlNode *element, const char *fallback)
{
    const char *name = rt_get_text(loader, element, "format", fallback);
    const RtFormat *const *found = loader->formats;
    while (found[1] && !g_str_equal((*found)->name, name))
        found++;
    if (!g_str_equal((*found)->name, name))
        rt_load_fail(loader, rt_line(element), "this build has no format %s; name another", name);
    bool of_input = rt_is_element(element, "input");
    for (const RtFormat *const *other = loader->formats; *other && !loader->is_index; other++) {
        g_auto(GStrv) names = attributes_of(*other, of_input);
        for (char **attribute = names; *attribute; attribute++)
            if (!has_attribute(*found, of_input, *attribute))
                refuse_attribute(loader, element, of_input, *attribute);
    }
    return *found;
}

const char *rt_get_charset(RtLoader *loader, const xmlNode *element)
{
    const char *name = rt_get_text(loader, element, "encoding", "UTF-8");
    const char *charset = rt_charset_find(name);
    if (charset)
        return charset;
    rt_load_fail(loader, rt_line(element),
                 "encoding %s is unknown; use a name such as UTF-8, UTF-16, windows-1252, "
                 "ISO-8859-1, Shift_JIS or IBM037, or locale",
                 rt_load_quote(loader, name));
    return "UTF-8";
}

const char *rt_get_newline(RtLoader *loader, const xmlNode *element, const char *fallback)
{
    static const char *const characters[] = {"\n", "\r\n", "\r", "\xC2\x85", "", ""};
    const char *value = rt_get_text(loader, element, "newline", NULL);
    if (!value)
        return fallback;
    int choice = rt_get_choice(element, "newline", "lf crlf cr nel none rdw", -1);
    return choice < 0 ? value + strlen("text:") : characters[choice];
}

void rt_get_delimiters(RtLoader *loader, const xmlNode *element, char *separator, char *quote)
{
    if (rt_says(element, "separator", "tab"))
        *separator = '\t';
    else if (rt_peek(element, "separator"))
        *separator = *rt_peek(element, "separator");
    *quote =
        *(rt_says(element, "quote", "none") ? "" : rt_get_text(loader, element, "quote", "\""));
    if (*quote && *quote == *separator)
        rt_load_fail(loader, rt_line(element), "separator and quote are both %c; change one",
                     *quote);
}

void rt_get_marks(RtLoader *loader, const xmlNode *element, const char **decimal,
                  const char **thousands)
{
    *decimal = rt_get_text(loader, element, "decimal", *decimal);
    *thousands = rt_get_text(loader, element, "thousands", NULL);
    if (g_strcmp0(*decimal, *thousands) == 0)
        rt_load_fail(loader, rt_line(element),
                     "decimal and thousands are both %s; for 1.234,50 say decimal=\",\" and "
                     "thousands=\".\"",
                     rt_load_quote(loader, *decimal));
}

RtLayout rt_get_layout(RtLoader *loader, const xmlNode *element, RtLayout fallback)
{
    return (RtLayout){
        .size = rt_get_number(loader, element, "size", 0, WIDEST_FIELD),
        .pad = rt_get_text(loader, element, "pad", fallback.pad ? fallback.pad : " "),
        .align = rt_get_choice(element, "align", "left right center", fallback.align),
    };
}

void rt_check_zero_padding(RtLoader *loader, const xmlNode *element, const RtLayout *layout,
                           RtType type)
{
    if (layout->pad[0] != '0' || layout->align == RT_ALIGN_RIGHT)
        return;
    if (rt_type_is_number(type))
        rt_load_fail(loader, rt_line(element),
                     "zeros after a number would make it another one; add align=\"right\"");
    else if (!rt_peek(element, "align"))
        rt_load_warn(loader, rt_line(element),
                     "pad=\"0\" stands after the value, so 12 and 120 look the same; add "
                     "align=\"right\", or align=\"left\" if that is meant");
}

static const char *fault_of_namespace(const char *prefix, const char *uri)
{
    if (*prefix && xmlValidateNCName((const xmlChar *)prefix, 0) != 0)
        return "is not an XML name; use letters and digits, with no colon";
    if (g_str_equal(prefix, "xml") || g_str_equal(prefix, "xmlns") ||
        g_str_equal(uri, (const char *)XML_XML_NAMESPACE) ||
        g_str_equal(uri, "http://www.w3.org/2000/xmlns/"))
        return "declares what is built into XML; remove this <namespace>";
    return NULL;
}

void rt_get_namespaces(RtLoader *loader, const xmlNode *element, GHashTable *uris, GPtrArray *order)
{
    RT_FOR_CHILDREN (child, element, "namespace") {
        RtName *declared = rt_pool_make(loader->scratch, RtName);
        declared->name = rt_get_text(loader, child, "prefix", "");
        declared->uri = rt_get_text(loader, child, "uri", "");
        const char *earlier = g_hash_table_lookup(uris, declared->name);
        const char *fault = fault_of_namespace(declared->name, declared->uri);
        if (earlier && !g_str_equal(earlier, declared->uri))
            fault = "stands for two namespaces; keep one";
        if (fault)
            rt_load_fail(loader, rt_line(child), "prefix %s %s",
                         rt_load_quote(loader, declared->name), fault);
        if (g_hash_table_insert(uris, (char *)declared->name, (char *)declared->uri) && order)
            g_ptr_array_add(order, declared);
    }
}

RtPath *rt_get_path(RtLoader *loader, const xmlNode *element, GHashTable *namespaces)
{
    const char *text = rt_peek(element, "path");
    GError *error = NULL;
    RtPath *path = text ? rt_path_parse(loader->pool, text, namespaces, &error) : NULL;
    if (error)
        rt_load_fail_with(loader, rt_line(element), error);
    return path;
}
