#include "draft/notes.h"

#include "base/error.h"

static const char *const headings[RT_NOTE_TOPICS] = {
    [RT_NOTE_INPUT] = "To check in the input:",
    [RT_NOTE_STRUCTURE] = "To decide:",
    [RT_NOTE_TO_FILL] = "To fill in: replace each TODO with a {COLUMN} or with fixed text.",
    [RT_NOTE_CONSTANT] = ("To fill in: these still have the example's values, and every document "
                          "will.\n       Put a {COLUMN} in each, or take it out, or leave it."),
    [RT_NOTE_UNUSED] = "Columns that are not used yet:",
};

void rt_notes_clear(RtNotes *notes)
{
    for (size_t i = 0; i < RT_NOTE_TOPICS; i++)
        if (notes->topics[i])
            g_string_free(g_steal_pointer(&notes->topics[i]), TRUE);
}

void rt_note(RtNotes *notes, RtNoteTopic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (!notes->topics[topic])
        notes->topics[topic] = g_string_new(NULL);
    GString *lines = g_string_append(notes->topics[topic], "\n         ");
    g_autofree char *shown = rt_printable(text, strlen(text));
    /* A comment can hold neither two hyphens in a row nor these two characters. */
    for (const char *at = shown; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(lines,
                                character == 0xFFFE || character == 0xFFFF ? '?' : character);
        if (at[0] == '-' && at[1] == '-')
            g_string_append_c(lines, ' ');
    }
}

void rt_notes_insert(const RtNotes *notes, xmlNode *node)
{
    for (size_t i = 0; i < RT_NOTE_TOPICS; i++) {
        if (!notes->topics[i])
            continue;
        g_autofree char *text = g_strdup_printf(" %s%s\n  ", headings[i], notes->topics[i]->str);
        xmlAddPrevSibling(node, xmlNewDocComment(node->doc, BAD_CAST text));
    }
}
