/* What the ready-made sinks share, and what only the command needs of them. */
#pragma once

#include "rowtree.h"

#include <stdatomic.h>
#include <sys/stat.h>

typedef struct RtBaseSink RtBaseSink;
struct RtBaseSink {
    RtSink sink;
    bool (*commit)(RtSink *sink, GError **error);
    void (*reset)(RtSink *sink);
    void (*destroy)(RtSink *sink); /* frees what the subtype holds, but not the structure */

    RtJob *job;
    RtRejectVisitor on_reject;
    void *reject_data;
    atomic_bool holds_files; /* they would be left behind if the process ended now */
    atomic_bool interrupted;
};

/* A copy of `methods`, at the start of a zeroed subtype of `size` bytes. */
void *rt_sink_new(const RtBaseSink *methods, size_t size, RtJob *job);
/* Whether this cell of the record is a document with a file of its own. */
bool rt_holds_file(const RtRecord *record, size_t cell);

/* Fails the run at the sink's next step, a commit that is under way too. Returns false if there is
 * nothing to undo, so that the process may as well end at once. A signal handler may call this. */
bool rt_sink_interrupt(RtSink *sink);
/* False, with an error, once the sink has been interrupted. */
bool rt_sink_goes_on(const RtSink *sink, GError **error);

/* Before the first run: no document may replace this file, which the runs need. */
void rt_folder_sink_protect(RtSink *sink, const struct stat *file);
/* Whether the documents of several runs, one after the other, make one valid file. */
bool rt_stream_sink_can_join(const RtJob *job);
/* The paths file goes to `fd` at each commit, with the documents themselves in its cells. Fails
 * for a job whose documents are not UTF-8 text. */
RtSink *rt_inline_sink_new(RtJob *job, int fd, GError **error);

/* Rows of the paths file. */
void rt_paths_append_header(GString *out, const RtJob *job);
void rt_paths_append_row(GString *out, const RtJob *job, const char *const *cells,
                         const char *input);
