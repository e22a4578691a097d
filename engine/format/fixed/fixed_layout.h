/* Where the fields of fixed-width rows lie. Text may be broken here: rows are cut before they are
 * checked. */
#pragma once

#include "base/charset.h"
#include "format/rows.h"

/* One kind of row. */
typedef struct {
    RtCell tag;        /* empty if all rows are alike */
    GArray *places;    /* RtPlace */
    GPtrArray *fields; /* the RtColumn that gives each its layout */
} RtFixedShape;

typedef struct {
    RtFixedShape *shapes;
    size_t count;
    bool counts_utf8;
    RtRepertoire *repertoire; /* to count the bytes of another encoding; or NULL */
    bool shifts;
} RtFixedLayout;

void rt_fixed_layout_init(RtFixedLayout *layout, const RtInput *input);
void rt_fixed_layout_clear(RtFixedLayout *layout);

/* The shape with the longest tag that starts the text, or NULL. */
const RtFixedShape *rt_fixed_shape_of(const RtFixedLayout *layout, RtCell text);

typedef struct {
    size_t size;  /* of whole characters, in UTF-8 */
    size_t width; /* less than was asked if the text ends, more if a character straddles */
} RtSpan;

RtSpan rt_fixed_span(const RtFixedLayout *layout, RtCell text, size_t width);
/* The result may point into `spare`, which has room for the field and may be where that is. */
RtCell rt_fixed_unpadded(const RtLayout *layout, RtCell field, char *spare);
