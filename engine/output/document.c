#include "output/document.h"

#include "base/charset.h"
#include "base/spool.h"
#include "filter/compress.h"
#include "filter/encode.h"

enum { MOST_FILTERS = 3 };

struct RtDocument {
    RtFilter entrance;
    RtFilter exit;
    RtReporter *reporter;
    size_t cell;
    RtValidator *validator; /* or NULL */
    RtSpool *held;          /* or NULL */

    RtFilter *first; /* after the entrance */
    RtFilter *filters[MOST_FILTERS];
    size_t filter_count;
    bool is_invalid;
    RtFilter
        *encoder; /* the filter that takes any byte-order mark; NULL once it has, or for none */
    bool has_bytes;
    bool is_all_tail;
};

/* Keeps a failure that is the document's own fault, and passes any other on. */
static bool note_failure(RtDocument *document, GError *failure, GError **error)
{
    if (document->validator && g_error_matches(failure, RT_ERROR, RT_ERROR_DATA)) {
        document->is_invalid = true;
        g_error_free(failure);
        return true;
    }
    g_propagate_error(error, failure);
    return false;
}

static bool is_lost(const RtDocument *document)
{
    return document->is_invalid || rt_documents_are_short(document->reporter);
}

static bool enter(RtFilter *filter, const char *bytes, size_t size, GError **error)
{
    RtDocument *document = (RtDocument *)filter;
    GError *failure = NULL;
    document->has_bytes = true;
    RtFilter *encoder = g_steal_pointer(&document->encoder);
    if (encoder && !is_lost(document) &&
        !encoder->write(encoder, RT_BYTE_ORDER_MARK, strlen(RT_BYTE_ORDER_MARK), error))
        return false;
    return is_lost(document) || document->first->write(document->first, bytes, size, &failure) ||
           note_failure(document, failure, error);
}

static bool finish(RtFilter *filter, GError **error)
{
    RtDocument *document = (RtDocument *)filter;
    GError *failure = NULL;
    return is_lost(document) || document->first->finish(document->first, &failure) ||
           note_failure(document, failure, error);
}

static bool leave(RtFilter *filter, const char *bytes, size_t size, GError **error)
{
    const RtDocument *document = (RtDocument *)((char *)filter - offsetof(RtDocument, exit));
    RtSink *sink = document->reporter->sink;
    return document->reporter->report.error ||
           sink->write(sink, document->cell, bytes, size, error);
}

static void add_filter(RtDocument *document, RtFilter *filter)
{
    document->first = document->filters[document->filter_count++] = filter;
}

static void drop_filters(RtDocument *document)
{
    while (document->filter_count > 0) {
        RtFilter *filter = document->filters[--document->filter_count];
        filter->free(filter);
    }
    document->is_invalid = false;
}

void rt_document_open(RtDocument *document, const char *zip_member, bool continues)
{
    const RtOutput *output = &document->reporter->job->output;
    drop_filters(document);
    document->has_bytes = false;
    document->first = &document->exit;
    if (document->held) {
        rt_spool_reset(document->held);
        document->first = rt_spool_filter(document->held);
    }
    if (output->compress != RT_COMPRESS_NONE)
        add_filter(document,
                   rt_compressor_new(output->compress, zip_member,
                                     document->reporter->scratch_folder, document->first));
    if (!rt_charset_is_utf8(output->encoding) || output->has_raw_bytes)
        add_filter(document, rt_encoder_new(output, continues, document->first));
    document->encoder = output->adds_mark && !continues ? document->first : NULL;
    if (document->validator)
        add_filter(document, rt_validator_open(document->validator, document->first));
}

RtFilter *rt_document_filter(RtDocument *document)
{
    return &document->entrance;
}

const GArray *rt_document_faults(const RtDocument *document)
{
    return document->is_invalid ? rt_validator_faults(document->validator) : NULL;
}

bool rt_document_release(RtDocument *document, GError **error)
{
    return rt_spool_replay(document->held, &document->exit, error);
}

void rt_document_begin_tail(RtDocument *document)
{
    document->is_all_tail = !document->has_bytes;
}

void rt_document_end_tail(RtDocument *document)
{
    /* Any byte-order mark went out with the tail, and must go out again. */
    if (document->is_all_tail)
        rt_document_open(document, NULL, false);
}

RtDocument *rt_document_new(RtReporter *reporter, size_t cell, bool holds)
{
    const RtOutput *output = &reporter->job->output;
    RtDocument *document = g_new(RtDocument, 1);
    *document = (RtDocument){
        .entrance = {enter, finish, NULL},
        .exit = {leave, rt_filter_finish_nothing, NULL},
        .reporter = reporter,
        .cell = cell,
        .validator = output->schema ? rt_validator_new(output) : NULL,
        .held = holds ? rt_spool_new(reporter->scratch_folder) : NULL,
    };
    return document;
}

void rt_document_free(RtDocument *document)
{
    drop_filters(document);
    g_clear_pointer(&document->validator, rt_validator_free);
    g_clear_pointer(&document->held, rt_spool_free);
    g_free(document);
}
