/* A schema's files as trees, with their global definitions by name. libxml2 compiles the same
 * files, but keeps the content models that it makes to itself. */
#pragma once

#include "base/xml.h"

#define RT_XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"

typedef struct RtSchemaSet RtSchemaSet;

/* Fails unless libxml2 takes the schema, so what is in a set is sound. */
RtSchemaSet *rt_schema_set_load(const char *path, GError **error);
void rt_schema_set_free(RtSchemaSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtSchemaSet, rt_schema_set_free)

/* The global elements of all the files, the first file's first. */
const GPtrArray *rt_schema_elements(const RtSchemaSet *set);
/* Those of the first file's namespace that no other part refers to. Free the array. */
GPtrArray *rt_schema_likely_roots(const RtSchemaSet *set);
/* The definition that an attribute of `node` names, or NULL. `kind` is "element", "attribute",
 * "group", "attributeGroup" or "type". */
xmlNode *rt_schema_follow(const RtSchemaSet *set, xmlNode *node, const char *attribute,
                          const char *kind);
/* The same prefix for a namespace each time, and the schema's own if it has one. */
const char *rt_schema_prefix(RtSchemaSet *set, const char *uri);

/* An attribute's value, or NULL. It lasts as long as the set. */
const char *rt_xsd_get(const xmlNode *node, const char *attribute);
bool rt_xsd_is(const xmlNode *node, const char *name);
/* The namespace of a declared element or attribute, or NULL. */
const char *rt_xsd_namespace(const xmlNode *declaration);
