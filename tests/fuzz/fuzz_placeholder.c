/* Any text parses or is refused, as a pattern and in a template. With its braces doubled, it is
 * just itself. */
#include "fuzz.h"
#include "job/placeholder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(RtPool) pool = rt_pool_new();
    g_autofree char *text = g_utf8_make_valid(size > 0 ? (const char *)data : "", (gssize)size);
    for (int is_pattern = 0; is_pattern <= 1; is_pattern++) {
        g_autoptr(GError) error = NULL;
        const GArray *tokens = rt_tokens_parse(pool, text, is_pattern, &error);
        g_assert_true(tokens ? !error : g_utf8_validate(error->message, -1, NULL));
        for (guint i = 0; tokens && i < tokens->len; i++) {
            const RtToken *token = &g_array_index(tokens, RtToken, i);
            g_assert_true(!token->text || g_utf8_validate(token->text, -1, NULL));
        }
    }

    g_autoptr(GString) doubled = g_string_new("-");
    for (const char *at = text; *at; at++)
        g_string_append_len(doubled, (char[]){*at, *at}, *at == '{' || *at == '}' ? 2 : 1);
    const GArray *tokens = rt_tokens_parse(pool, doubled->str, false, NULL);
    g_assert_cmpuint(tokens->len, ==, 1);
    g_assert_cmpstr(g_array_index(tokens, RtToken, 0).text + 1, ==, text);
    return 0;
}
