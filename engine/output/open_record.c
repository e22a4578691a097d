#include "output/open_record.h"

#include "base/error.h"
#include "output/document.h"
#include "output/file_name.h"

#include <limits.h>

struct RtOpenRecord {
    RtReporter *reporter;
    bool holds;
    uint64_t number;
    RtRecord record;
    RtFileName *names;    /* by cell */
    GPtrArray *documents; /* RtDocument */
    RtFilter **filters;   /* by cell */
    RtTarget target;
    char id[RT_ID_SIZE + 1];
};

static const RtOutputCell *output_cell(const RtOpenRecord *open_record, size_t cell)
{
    return &g_array_index(open_record->reporter->job->output.cells, RtOutputCell, cell);
}

RtOpenRecord *rt_open_record_new(RtReporter *reporter, bool holds)
{
    size_t count = reporter->job->output.cells->len;
    RtOpenRecord *open_record = g_new(RtOpenRecord, 1);
    *open_record = (RtOpenRecord){
        .reporter = reporter,
        .holds = holds,
        .record = {g_new0(RtRecordCell, count), count, .is_index = reporter->is_index},
        .names = g_new(RtFileName, count),
        .documents = g_ptr_array_new_with_free_func((GDestroyNotify)rt_document_free),
        .filters = g_new0(RtFilter *, count),
    };
    open_record->target = (RtTarget){.filters = open_record->filters, .id = open_record->id};
    for (size_t i = 0; i < count; i++) {
        rt_file_name_init(&open_record->names[i]);
        if (output_cell(open_record, i)->passes || output_cell(open_record, i)->holder != i)
            continue;
        RtDocument *document = rt_document_new(reporter, i, holds);
        g_ptr_array_add(open_record->documents, document);
        open_record->filters[i] = rt_document_filter(document);
    }
    return open_record;
}

void rt_open_record_free(RtOpenRecord *open_record)
{
    for (size_t i = 0; i < open_record->record.cell_count; i++) {
        rt_file_name_clear(&open_record->names[i]);
        g_free((char *)open_record->record.cells[i].value);
    }
    g_ptr_array_unref(open_record->documents);
    g_free((char *)open_record->target.input);
    g_free(open_record->record.cells);
    g_free(open_record->names);
    g_free(open_record->filters);
    g_free(open_record);
}

RtTarget *rt_open_record_target(RtOpenRecord *open_record)
{
    return &open_record->target;
}

/* A run that has failed reads on to find bad rows, and bothers the sink no more. */
static bool tell_sink(RtOpenRecord *open_record, bool (*call)(RtSink *sink, GError **error))
{
    RtReporter *reporter = open_record->reporter;
    GError *error = NULL;
    return reporter->report.error || call(reporter->sink, &error) || rt_stop(reporter, error);
}

static bool begin_in_sink(RtOpenRecord *open_record)
{
    RtReporter *reporter = open_record->reporter;
    GError *error = NULL;
    return reporter->report.error ||
           reporter->sink->begin(reporter->sink, &open_record->record, &error) ||
           rt_stop(reporter, error);
}

static bool end_in_sink(RtOpenRecord *open_record)
{
    open_record->reporter->report.documents += open_record->documents->len;
    if (open_record->reporter->job->info.uses_sequence)
        open_record->reporter->outbox->sequence++;
    return tell_sink(open_record, open_record->reporter->sink->end);
}

static void make_id(RtOpenRecord *open_record)
{
    RtSha256 digest = *open_record->reporter->digest;
    uint64_t number = GUINT64_TO_LE(open_record->number);
    sha256_update(&digest, sizeof number, (const uint8_t *)&number);
    g_strlcpy(open_record->id, rt_sha256_hex(digest).text, sizeof open_record->id);
}

static bool fill_cell(RtOpenRecord *open_record, size_t index, const RtRow *first)
{
    const RtOutputCell *planned = output_cell(open_record, index);
    RtRecordCell *cell = &open_record->record.cells[index];
    g_free((char *)cell->value);
    *cell = (RtRecordCell){.holder = planned->holder};
    if (planned->passes) {
        RtCell value = first ? first->cells[planned->passes->shown->index] : RT_NULL;
        /* A NUL would cut the value short, so it becomes U+FFFD. */
        cell->value = value.text ? g_utf8_make_valid(value.text, (gssize)value.size) : NULL;
        return true;
    }

    RtFileName *name = &open_record->names[index];
    bool fits = rt_file_name_make(name, open_record->reporter, index, first, open_record->id);
    cell->stem = name->stem->str;
    cell->extension = name->extension->str;
    if (fits || (first && first->bad))
        return true;
    GError *error = NULL;
    rt_fail_at(
        &error, RT_ERROR_DATA, open_record->record.input, 0,
        "its document's name would be over %d bytes; shorten the input's name or the pattern",
        NAME_MAX);
    return rt_stop(open_record->reporter, error);
}

bool rt_open_record_begin(RtOpenRecord *open_record, const RtRow *first)
{
    const char *input = rt_record_input(open_record->reporter, first);
    if (input != open_record->record.input) {
        g_free((char *)open_record->target.input);
        open_record->target.input = rt_printable(input, strlen(input));
        open_record->record.input = input;
    }
    open_record->number++;
    if (open_record->reporter->outbox)
        open_record->target.sequence = open_record->reporter->outbox->sequence;
    if (open_record->reporter->digest)
        make_id(open_record);
    for (size_t i = 0; i < open_record->record.cell_count; i++)
        if (!fill_cell(open_record, i, first))
            return false;
    open_record->record.others = first ? &first->others : NULL;
    bool has_begun = open_record->holds || begin_in_sink(open_record);
    open_record->record.others = NULL; /* they last only as long as the row */
    if (!has_begun)
        return false;

    for (size_t i = 0, document = 0; i < open_record->record.cell_count; i++) {
        if (!open_record->filters[i])
            continue;
        open_record->target.continues = open_record->record.cells[i].continues;
        rt_document_open(open_record->documents->pdata[document++],
                         open_record->names[i].member->str, open_record->target.continues);
    }
    return true;
}

bool rt_open_record_finish(RtOpenRecord *open_record)
{
    GError *error = NULL;
    for (guint i = 0; i < open_record->documents->len; i++) {
        RtFilter *filter = rt_document_filter(open_record->documents->pdata[i]);
        if (!filter->finish(filter, &error))
            return rt_stop(open_record->reporter, error);
    }
    return true;
}

const GArray *rt_open_record_faults(const RtOpenRecord *open_record)
{
    const GArray *faults = NULL;
    for (guint i = 0; i < open_record->documents->len && !faults; i++)
        faults = rt_document_faults(open_record->documents->pdata[i]);
    return faults;
}

bool rt_open_record_end(RtOpenRecord *open_record)
{
    if (open_record->holds && !begin_in_sink(open_record))
        return false;
    GError *error = NULL;
    for (guint i = 0; open_record->holds && i < open_record->documents->len; i++)
        if (!rt_document_release(open_record->documents->pdata[i], &error))
            return rt_stop(open_record->reporter, error);
    return end_in_sink(open_record);
}

static void for_each_document(RtOpenRecord *open_record, void (*step)(RtDocument *document))
{
    for (guint i = 0; i < open_record->documents->len; i++)
        step(open_record->documents->pdata[i]);
}

bool rt_open_record_pause(RtOpenRecord *open_record, RtWriter *writer)
{
    if (!writer->flush(writer) || !tell_sink(open_record, open_record->reporter->sink->tail))
        return false;
    if (writer->preview) {
        for_each_document(open_record, rt_document_begin_tail);
        if (!writer->preview(writer))
            return false;
        for_each_document(open_record, rt_document_end_tail);
    }
    return end_in_sink(open_record);
}

bool rt_open_record_reopen(RtOpenRecord *open_record)
{
    open_record->reporter->report.documents -= open_record->documents->len;
    return tell_sink(open_record, open_record->reporter->sink->reopen);
}
