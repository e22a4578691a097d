#include "base/error.h"

#include <errno.h>
#include <inttypes.h>

enum { QUOTED_CHARACTERS = 60 };

GQuark rt_error_quark(void)
{
    return g_quark_from_static_string("rowtree-error");
}

bool rt_fail_at(GError **error, RtErrorCode code, const char *file, uint64_t line,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *name = rt_printable(file, strlen(file));
    if (line == 0)
        return rt_fail(error, code, "%s: %s", name, reason);
    return rt_fail(error, code, "%s:%" PRIu64 ": %s", name, line, reason);
}

bool rt_fail(GError **error, RtErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RT_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool rt_fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = rt_printable(action, strlen(action));
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(number), "%s: %s", shown,
                g_strerror(number));
    errno = number;
    return false;
}

/* Returns false if `limit` characters did not reach the end. */
static bool append_printable(GString *out, const char *text, size_t size, size_t limit)
{
    size_t at = 0;
    for (; at < size && limit > 0; limit--) {
        gunichar character = g_utf8_get_char_validated(text + at, (gssize)(size - at));
        if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
            g_string_append_printf(out, "\\x%02X", (unsigned char)text[at++]);
        } else {
            g_string_append_unichar(out, character);
            at += (size_t)g_unichar_to_utf8(character, NULL);
        }
    }
    return at == size;
}

char *rt_printable(const char *text, size_t size)
{
    GString *out = g_string_sized_new(size);
    append_printable(out, text, size, SIZE_MAX);
    return g_string_free(out, FALSE);
}

char *rt_quoted(const char *text, size_t size)
{
    GString *out = g_string_new("\"");
    g_string_append(out, append_printable(out, text, size, QUOTED_CHARACTERS) ? "\"" : "…\"");
    return g_string_free(out, FALSE);
}
