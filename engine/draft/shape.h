/* A document's outline, taken from an example or a schema, on its way to being a template. */
#pragma once

#include "draft/sample.h"

enum { RT_DEEPEST_SHAPE = 120 };

typedef enum { RT_SHAPE_ELEMENT, RT_SHAPE_ATTRIBUTE, RT_SHAPE_TEXT } RtShapeKind;

/* Names are interned, so they compare as pointers. */
typedef struct RtShape RtShape;
struct RtShape {
    RtShapeKind kind; /* text is a shape of its own only beside elements */
    const char *local;
    const char *prefix; /* or NULL */
    const char *uri;    /* or NULL */
    RtShape *parent;
    GPtrArray *children;   /* RtShape, attributes among them */
    GPtrArray *namespaces; /* those it declares: a prefix or NULL, then a URI, and so on */
    bool repeats;
    bool optional; /* it stays only if a column goes into it */

    bool takes_value;
    GPtrArray *values; /* what the example has here, or what the schema fixes */
    char *hint;        /* what the schema wants here, or NULL */
    char *remark;      /* what else is open about it, or NULL */

    const RtSampleColumn *column; /* that it was matched with */
    const RtSampleColumn *maybe;  /* that it might have been */
};

/* Adds it to `parent`, unless that is NULL. */
RtShape *rt_shape_new(RtShape *parent, RtShapeKind kind, const char *prefix, const char *local,
                      const char *uri);
void rt_shape_free(RtShape *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtShape, rt_shape_free)

/* Its place below the root, for people. Free it. */
char *rt_shape_path(const RtShape *shape);
/* A name's letters and digits in one case, so that "Order ID" meets orderId. Free it. */
char *rt_loose_name(const char *name);

/* The job's <output> receives what the example has outside its root. */
RtShape *rt_shape_of_example(const char *path, const RtSample *sample, xmlNode *output,
                             RtNotes *notes, GError **error);
/* `root` may be NULL. */
RtShape *rt_shape_of_schema(const char *path, const char *root, const RtSample *sample,
                            GError **error);

/* Sets `column` and `maybe`, and drops what is optional and unmatched. A matched column that needs
 * a type is declared in the job's <input>. */
void rt_shape_match(RtShape *root, const RtSample *sample, xmlNode *input, RtNotes *notes);
/* Writes the matched shape into the job's <output>. */
void rt_shape_write_template(const RtShape *root, const RtSample *sample, xmlNode *output,
                             RtNotes *notes);
