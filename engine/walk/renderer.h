/* What the walk asks of an output format: the bytes of one instance of a scope.
 *
 * An instance has a head, which its first row settles, and a tail, which is written once its last
 * row has come. The instances of one child scope, the streaming one, are written between the two as
 * they come. Those of every other child wait in a backlog, which the tail copies in. */
#pragma once

#include "base/spool.h"
#include "run/writer.h"
#include "walk/aggregate.h"
#include "walk/forecast.h"
#include "walk/output_buffer.h"

/* The instances of a scope that wait for what stands before them, such as their total. */
typedef struct {
    RtOutputBuffer buffer;
    RtSpool *spool; /* where the buffer drains */
    bool counted;   /* a size probe has measured some already, and they are gone */
} RtBacklog;

typedef struct {
    size_t scope;
    RtOutputBuffer *buffer;
    RtCell *cells; /* with RT_SLACK */
    const RtOrigin *origins;
    size_t input;
    uint64_t position;
    const RtRow *row; /* its first, while a head is written; NULL if it has none */
} RtInstance;

typedef enum { RT_HEAD, RT_TAIL, RT_HEAD_AND_TAIL } RtInstancePart;

typedef struct RtRenderer RtRenderer;
struct RtRenderer {
    void (*render)(RtRenderer *renderer, const RtInstance *instance, RtInstancePart part);
    void (*free)(RtRenderer *renderer);

    /* The walk sets these. */
    const RtTarget *target;
    RtBacklog *backlogs; /* by scope */
};

typedef RtRenderer *(*RtRendererNew)(RtReporter *reporter, const RtDocumentPlan *document,
                                     bool is_probe);

/* Copies the instances of a scope that waited to `buffer`. A failure stops the run. */
void rt_put_backlog(RtOutputBuffer *buffer, RtBacklog *backlog);

/* The text of {now()}, {id()}, {sequence()} or {input()}. */
void rt_append_record_piece(GString *out, const RtReporter *reporter, const RtTarget *target,
                            const RtPiece *piece);

/* A size probe holds the outermost instances back, to measure them one by one. */
static inline const RtScope *rt_streaming_child(const RtReporter *reporter, const RtScope *scope,
                                                bool is_probe)
{
    if (is_probe && !scope->parent)
        return NULL;
    return rt_forecast_covers(reporter->forecast, scope) ? scope->streaming_if_foreseen
                                                         : scope->streaming;
}
