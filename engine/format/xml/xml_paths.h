/* The paths of an XML input's columns, merged into one tree. */
#pragma once

#include "job/job.h"

#include <libxml/parser.h>

/* Names are the parser's own copies, so equal names are equal pointers. */
typedef struct {
    const xmlChar *local;
    const xmlChar *uri;
} RtXmlName;

typedef struct RtXmlNode RtXmlNode;

typedef struct {
    const RtColumn *column;
    uint64_t line;
    size_t start; /* in its choice's texts */
    size_t size;
    bool is_null;
} RtXmlFound;

/* A step with tests. What is found in its element waits until that closes: see xml_choice.h. */
typedef struct RtXmlChoice {
    const RtXmlNode *node;
    struct RtXmlChoice *outer; /* or NULL */
    GPtrArray *columns;        /* RtColumn whose nearest such step this is */

    /* Of the open element. */
    bool *passed;  /* by test */
    GArray *found; /* RtXmlFound */
    GString *texts;

    /* Of the document. */
    bool has_fitted;
    char *other_value; /* the first that its first test was failed by; or NULL */
    uint64_t other_line;
} RtXmlChoice;

typedef struct {
    RtXmlChoice *choice;
    guint test;
} RtXmlCheck;

struct RtXmlNode {
    RtXmlName name;
    const char *shown;   /* as the job writes it */
    const GArray *fixed; /* RtFixedAttribute; NULL if the node is an attribute */
    const RtStep *step;  /* likewise */
    bool is_any_version; /* its namespace ends in * */
    RtXmlNode *parent;
    RtXmlNode *namesake;  /* the next sibling with this local name */
    GHashTable *children; /* local name → RtXmlNode, attributes too; or NULL */
    GPtrArray *columns;   /* RtColumn that read this node; or NULL */
    bool has_attributes;

    /* For a step with tests, and the nodes below it. */
    RtXmlChoice *choice; /* the nearest such step's, which may be its own; or NULL */
    GArray *checks;      /* RtXmlCheck: the tests that look at this node; or NULL */

    /* The elements from a root to its key each begin a level, numbered from 0. Every other node
     * belongs to the level of the nearest one above it. */
    bool begins_level;
    size_t level;

    /* What the document has shown so far. */
    uint64_t instances;       /* how many elements have matched it */
    uint64_t parent_instance; /* for a step with a place: the latest of its parent's, */
    size_t likes;             /* and how many elements like it have stood in that */
    uint64_t first_line;      /* 0: it has not been seen */
    uint64_t lookalike_line;  /* of a node that differs only in its namespace */
    const xmlChar *lookalike_uri;
    GHashTable *unmatched[2]; /* the local names of its other elements and attributes, to lines */
};

/* All the nodes, parents first. The first stands for the document: the roots are its children. */
GPtrArray *rt_xml_paths(const RtInput *input, xmlDict *names);

static inline bool rt_xml_node_has_tests(const RtXmlNode *node)
{
    return node->step && node->step->tests;
}

static inline RtXmlNode *rt_xml_first_namesake(const RtXmlNode *parent, const xmlChar *local)
{
    return parent->children ? g_hash_table_lookup(parent->children, local) : NULL;
}
