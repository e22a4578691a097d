/* Which character sets there are, and what each can hold. */
#pragma once

#include <glib.h>
#include <iconv.h>
#include <stdbool.h>

#define RT_BYTE_ORDER_MARK "\xEF\xBB\xBF" /* in UTF-8 */

/* iconv's name for an IANA name or for "locale"; NULL if it has none. The result is never freed. */
const char *rt_charset_find(const char *name);
bool rt_charset_is_utf8(const char *charset);
/* Whether an XML parser reads back a document that is in `charset` and declares `name`. */
bool rt_charset_suits_xml(const char *charset, const char *name);
/* Whether a row's bytes are the same wherever it stands: no shift state outlasts a character. */
bool rt_charset_is_stateless(const char *charset);

/* Appends `text` as converted or, if it is NULL, the bytes that return to the first shift state. */
bool rt_iconv_append(iconv_t converter, const char *text, size_t size, GString *out);
/* Readies an encoder for the middle of a file: in its first shift state, but past any mark. */
void rt_iconv_skip_mark(iconv_t encoder);

/* For one thread. */
typedef struct RtRepertoire RtRepertoire;

RtRepertoire *rt_repertoire_new(const char *charset);
void rt_repertoire_free(RtRepertoire *repertoire);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtRepertoire, rt_repertoire_free)

/* The first character of UTF-8 `text` that would not read back as itself, or NULL. */
const char *rt_repertoire_find_missing(RtRepertoire *repertoire, const char *text, size_t size);
/* Appends `text` with a decimal reference in place of each such character. */
void rt_repertoire_escape(RtRepertoire *repertoire, const char *text, size_t size, GString *out);
/* How many bytes `text` takes, with its shifts out and back in. It has no missing character. */
size_t rt_repertoire_measure(RtRepertoire *repertoire, const char *text, size_t size);
