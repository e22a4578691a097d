/* How a sample's column writes its numbers or dates. */
#pragma once

#include "draft/sample.h"
#include "value/typed.h"

typedef struct {
    RtRules rules; /* of type text if XML writes it the same, or if it could be read in two ways */
    GPtrArray *keys; /* rt_value_key() of each row's value */
    bool has_words;  /* currencies or the names of months */
    char **months;
} RtColumnForm;

RtColumnForm *rt_column_form_find(const RtSampleColumn *column, RtNotes *notes);
void rt_column_form_free(RtColumnForm *form);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtColumnForm, rt_column_form_free)

/* Gives a <column> the type, and the attributes that go with it. */
void rt_column_form_declare(const RtColumnForm *form, xmlNode *element);

/* The same for 14.00 and 14. Free it. */
char *rt_value_key(const char *text, size_t size);
