/* Which character sets there are, and what each can hold. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* iconv's name for an IANA name or for "locale"; NULL if it has none. The result is never freed. */
const char *rt_charset_find(const char *name);
bool rt_charset_is_utf8(const char *charset);
/* Whether an XML parser reads back a document that is in `charset` and declares `name`. */
bool rt_charset_suits_xml(const char *charset, const char *name);
/* Whether a row's bytes are the same wherever it stands: no shift state outlasts a character. */
bool rt_charset_is_stateless(const char *charset);

/* For one thread. */
typedef struct RtRepertoire RtRepertoire;

RtRepertoire *rt_repertoire_new(const char *charset);
void rt_repertoire_free(RtRepertoire *repertoire);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtRepertoire, rt_repertoire_free)

/* The first character of UTF-8 `text` that would not read back as itself, or NULL. */
const char *rt_repertoire_find_missing(RtRepertoire *repertoire, const char *text, size_t size);
