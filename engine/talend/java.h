/* Translates an expression of Java. */
#pragma once

#include "talend/mapping.h"

/* `scope` leads from "row1.name" to its TalendValue. It and `input` are NULL where there are no
 * rows. Gives TALEND_OTHER, and `fault`, if there is no counterpart. The fault may name a variable
 * or a method, but never shows a string. */
TalendValue talend_java(TalendMapping *mapping, TalendInput *input, GHashTable *scope,
                        const char *text, const char **fault);
