/* A Talend job's .item file: components, their options and schemas, and the links between them. */
#pragma once

#include "job/loader.h"

enum { TALEND_MOST_BYTES = 64 << 20 };

typedef struct {
    const char *name; /* tMap_1 */
    const char *kind; /* tMap */
    const xmlNode *element;
    GHashTable *options; /* name → its <elementParameter> */
    GHashTable *asked;   /* the names of the options that have been looked at */
    GPtrArray *incoming; /* TalendLink that carry rows */
    bool is_imported;
} TalendComponent;

typedef struct {
    const char *name;      /* row1 */
    const char *connector; /* FLOW, FILTER, REJECT, ITERATE, SUBJOB_OK and so on */
    const char *schema;    /* the name of the source's <metadata> */
    TalendComponent *source;
    TalendComponent *target;
    bool carries_rows;
    bool is_lookup;
} TalendLink;

/* What is switched off in the Studio is left out. */
typedef struct {
    TalendComponent job;   /* the job's own element and settings */
    GPtrArray *components; /* TalendComponent */
    GPtrArray *links;      /* TalendLink */
} TalendItem;

TalendItem *talend_read_item(RtPool *pool, const char *path, GBytes *text, GError **error);

/* Elements go by their local names, since Studio's versions differ in their namespaces. */
xmlNode *talend_seek(xmlNode *node, const char *name);
#define TALEND_FOR(child, parent, name)                                                            \
    for (xmlNode * (child) = (parent) ? talend_seek((parent)->children, name) : NULL; (child);     \
         (child) = talend_seek((child)->next, name))

/* These three give "" for what is not there. */
const char *talend_attribute(const xmlNode *element, const char *name);
const char *talend_option(TalendComponent *component, const char *name);
const char *talend_cell(GHashTable *row, const char *name);

bool talend_is_on(TalendComponent *component, const char *name);
bool talend_is_a(const TalendComponent *component, const char *kind);
/* An option that is a table: a GHashTable for each row. */
GPtrArray *talend_table(RtPool *pool, TalendComponent *component, const char *name);
/* The <metadata> of this name, else the first for rows that are not rejects, else NULL. */
const xmlNode *talend_schema(const TalendComponent *component, const char *name);
/* The first link of that sort into a component, or NULL. */
const TalendLink *talend_incoming(const TalendComponent *component, bool is_lookup);
