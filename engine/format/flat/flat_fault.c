/* Why a value cannot stand in a field. */
#include "base/error.h"
#include "format/flat/flat_field.h"

static char *find_missing(RtFlat *flat, RtCell value)
{
    const char *missing = rt_repertoire_find_missing(flat->repertoire, value.text, value.size);
    if (!missing)
        return NULL;
    g_autofree char *shown = rt_quoted(missing, (size_t)(g_utf8_next_char(missing) - missing));
    return g_strdup_printf("%s has no %s (U+%04X); change the value, or choose another encoding",
                           flat->output->encoding, shown, g_utf8_get_char(missing));
}

static char *find_excess(RtFlat *flat, const RtLayout *layout, RtCell value)
{
    size_t width = rt_flat_width(flat, value);
    if (width <= layout->size || layout->too_long != RT_TOO_LONG_ERROR)
        return NULL;
    g_autofree char *shown = rt_quoted(value.text, value.size);
    return g_strdup_printf("%s is %zu %s long, and its field holds %zu; "
                           "make the field wider, or set too-long to keep a part",
                           shown, width, flat->output->width_in_bytes ? "bytes" : "characters",
                           layout->size);
}

static bool holds(RtCell value, char byte)
{
    return memchr(value.text, byte, value.size);
}

static char *find_delimiter(const RtFlat *flat, RtCell value)
{
    const RtOutput *output = flat->output;
    bool csv = output->format->has_names;
    if (value.size == 0 || (csv && output->quote))
        return NULL;
    const char *found = NULL;
    if ((flat->traits['\n'] & flat->traits['\r'] & RT_BYTE_DELIMITS) &&
        (holds(value, '\n') || holds(value, '\r')))
        found = "a line break";
    else if (*output->newline &&
             memmem(value.text, value.size, output->newline, strlen(output->newline)))
        found = "the row separator";
    else if (csv && holds(value, output->separator))
        found = "the separator";
    if (!found)
        return NULL;
    g_autofree char *shown = rt_quoted(value.text, value.size);
    return g_strdup_printf("%s holds %s; take that out, or %s", shown, found,
                           csv ? "give the output a quote" : "choose another newline");
}

char *rt_flat_find_fault(RtFlat *flat, const RtLayout *layout, RtCell value)
{
    bool fixed = flat->output->format->has_sizes;
    /* What is cut off does no harm, but a character that is missing has no width in bytes. */
    char *fault = fixed && flat->output->width_in_bytes ? find_missing(flat, value) : NULL;
    if (!fault && fixed) {
        fault = find_excess(flat, layout, value);
        value = rt_flat_kept(flat, layout, value);
    }
    if (!fault)
        fault = find_missing(flat, value);
    return fault ? fault : find_delimiter(flat, value);
}
