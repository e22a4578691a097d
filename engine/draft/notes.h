/* What a draft leaves for its user to settle. It stands above the template, not inside it, since a
 * template's comments go out in every document. */
#pragma once

#include <libxml/tree.h>

#include <glib.h>

typedef enum {
    RT_NOTE_INPUT,
    RT_NOTE_STRUCTURE,
    RT_NOTE_TO_FILL,
    RT_NOTE_CONSTANT,
    RT_NOTE_UNUSED,
    RT_NOTE_TOPICS,
} RtNoteTopic;

typedef struct {
    GString *topics[RT_NOTE_TOPICS];
} RtNotes;

void rt_notes_clear(RtNotes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RtNotes, rt_notes_clear)

void rt_note(RtNotes *notes, RtNoteTopic topic, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Puts one comment for each topic that has notes before `node`. */
void rt_notes_insert(const RtNotes *notes, xmlNode *node);
