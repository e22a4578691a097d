/* What the parts of the loader share. The first fault stands, and later ones are dropped, so a part
 * may carry on after one as long as that is safe. */
#pragma once

#include "base/charset.h"
#include "job/job.h"
#include "job/pool.h"

#include <libxml/tree.h>

enum { RT_MOST_JOB_BYTES = 4 << 20, RT_MOST_ROW_BYTES = 1 << 30 };

#define RT_TEMPLATE_URI "urn:rowtree:template"

typedef struct RtLoader {
    const RtFormat *const *formats; /* up to NULL */
    RtJob *job;
    RtPool *pool;    /* lives as long as the job */
    RtPool *scratch; /* lives as long as the loading */
    GError **error;  /* never NULL */
    GPtrArray *warnings;
    size_t replaced_bytes; /* that parameters have put in */

    const xmlNode *output;
    const xmlNode *template; /* or NULL */
    bool is_index;
    bool is_reversed;
    const char *declared_encoding; /* as the XML declaration words it */
    GPtrArray *namespaces; /* RtName: the prefix as `name`, and `uri`; for the roots, in order */
    GPtrArray *declared;   /* RtColumn that a <column> stands for, in the job's order */
    GPtrArray *cell_paths; /* RtPath for each output cell; NULL where a value passes through */
    struct RtColumnNames *names;
    struct RtTotalNames *totals;
    RtRepertoire *repertoire; /* of the output's encoding */
} RtLoader;

/* loader.c: faults */

static inline bool rt_load_failed(const RtLoader *loader)
{
    return *loader->error != NULL;
}

/* Both return false. The second takes an error that has no position. */
bool rt_load_fail(RtLoader *loader, unsigned line, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool rt_load_fail_with(RtLoader *loader, unsigned line, GError *cause);
void rt_load_warn(RtLoader *loader, unsigned line, const char *text);
/* Users' text in quotes, for a message. */
const char *rt_load_quote(RtLoader *loader, const char *text);
/* The names between commas, up to NULL. One that is empty is a fault of `attribute`. */
const char *const *rt_load_list(RtLoader *loader, const char *attribute, const char *text,
                                unsigned line);
/* "a, b or c". */
const char *rt_load_choices(RtLoader *loader, const GPtrArray *words);

/* loader.c: the job's elements. Their attributes have passed the XSD. */

/* Where its start tag begins. */
unsigned rt_line(const xmlNode *element);
bool rt_is_element(const xmlNode *node, const char *name);
/* `node` itself or its first later sibling that is such an element, or NULL. */
xmlNode *rt_seek(xmlNode *node, const char *name);
#define RT_FOR_CHILDREN(child, parent, name)                                                       \
    for (xmlNode * (child) = rt_seek((parent)->children, name); (child);                           \
         (child) = rt_seek((child)->next, name))
/* NULL if there is none. A second is a fault. */
xmlNode *rt_only_child(RtLoader *loader, const xmlNode *parent, const char *name);

/* The element's own copy, or NULL. */
const char *rt_peek(const xmlNode *element, const char *attribute);
bool rt_says(const xmlNode *element, const char *attribute, const char *value);
const char *rt_get_text(RtLoader *loader, const xmlNode *element, const char *attribute,
                        const char *fallback);
bool rt_get_flag(const xmlNode *element, const char *attribute, bool fallback);
/* The value's place among `words`, which spaces part. */
int rt_get_choice(const xmlNode *element, const char *attribute, const char *words, int fallback);
/* With its unit applied: K, M and G give bytes; s and m give milliseconds. */
uint64_t rt_get_number(RtLoader *loader, const xmlNode *element, const char *attribute,
                       uint64_t fallback, uint64_t most);
/* The absolute path of a file that is named relative to the job, or NULL. */
const char *rt_get_file(RtLoader *loader, const xmlNode *element, const char *attribute);

/* Unless `allowed`, it is a fault to have any of `names`: attributes, or "<child>" elements.
 * `place` ends the sentence "… applies only". */
void rt_allow(RtLoader *loader, const xmlNode *element, bool allowed, const char *names,
              const char *place);

/* job_file.c */

/* All of a file of at most RT_MOST_JOB_BYTES, or NULL. The error has no position. */
GBytes *rt_read_small_file(const char *path, GError **error);
/* The root element of the job's text, or NULL. It lives as long as the loading. */
xmlNode *rt_parse_job(RtLoader *loader, GBytes *text);

/* params.c */

/* Settles job->params and the digest, and replaces {$NAME} wherever there are no placeholders. */
void rt_load_params(RtLoader *loader, xmlNode *root, const char *const *settings);
/* The value; a fault, and empty, if there is no such parameter. */
const char *rt_param(RtLoader *loader, unsigned line, const char *name);
const char *rt_replace_params(RtLoader *loader, unsigned line, const char *text);

/* xsd_check.c */

void rt_check_grammar(RtLoader *loader, xmlNode *root);

/* attributes.c: what inputs and outputs word alike */

/* The format that <input> or <output> names, or else the one named `fallback`. Attributes that
 * belong to other formats are a fault. */
const RtFormat *rt_get_format(RtLoader *loader, const xmlNode *element, const char *fallback);

const char *rt_get_charset(RtLoader *loader, const xmlNode *element);
const char *rt_get_newline(RtLoader *loader, const xmlNode *element, const char *fallback);
void rt_get_delimiters(RtLoader *loader, const xmlNode *element, char *separator, char *quote);
void rt_get_marks(RtLoader *loader, const xmlNode *element, const char **decimal,
                  const char **thousands);
RtLayout rt_get_layout(RtLoader *loader, const xmlNode *element, RtLayout fallback);
void rt_check_zero_padding(RtLoader *loader, const xmlNode *element, const RtLayout *layout,
                           RtType type);
/* Adds the element's <namespace>s to `uris`, and the new ones to `order` unless that is NULL. */
void rt_get_namespaces(RtLoader *loader, const xmlNode *element, GHashTable *uris,
                       GPtrArray *order);
/* NULL if it has none, or on a fault. */
RtPath *rt_get_path(RtLoader *loader, const xmlNode *element, GHashTable *namespaces);

/* The parts of a job, in the order that they load */

/* output.c: the attributes that say how documents are written. */
void rt_load_style(RtLoader *loader);
/* input.c */
RtInput *rt_add_input(RtLoader *loader, unsigned line);
void rt_load_inputs(RtLoader *loader, const xmlNode *root);
/* column.c; NULL on a fault. `namespaces` serve its path. */
RtColumn *rt_load_column(RtLoader *loader, RtInput *input, const xmlNode *element,
                         GHashTable *namespaces);
/* The type, scale and other rules of a <column> or a <total>. */
void rt_load_rules(RtLoader *loader, const xmlNode *element, RtType usual, RtRules *rules);

/* record_types.c */
void rt_load_record_type(RtLoader *loader, RtInput *input, const xmlNode *element);
void rt_load_record_columns(RtLoader *loader, RtInput *input, guint number, const xmlNode *element);
void rt_link_record_types(RtLoader *loader, RtInput *input, const xmlNode *element);
/* relations.c: joins, SQL and checks, once every column is declared. */
void rt_link_input(RtLoader *loader, RtInput *input, const xmlNode *element);
/* output_record.c: the output record and its names. `element` is <output> or <index>. */
void rt_load_cells(RtLoader *loader, const xmlNode *element);
void rt_add_record_key(RtLoader *loader, const RtColumn *column);
/* reverse.c: a job that reads the documents of the one just loaded from `root`; or NULL. */
xmlNode *rt_reverse(RtLoader *loader, const xmlNode *root);

/* load.c: rt_job_load() for text that is in memory. */
RtJob *rt_job_parse(const char *path, GBytes *text, const char *const *params, bool reversed,
                    GError **error);
