#include "mount/top_ops.h"

#include "ingest/schedule.h"
#include "ingest/status.h"
#include "ingest/status_page.h"
#include "mount/folder.h"
#include "mount/handle.h"
#include "mount/mountinfo.h"
#include "store/reports.h"

#include <errno.h>

static const Listed NODES[] = {
    {{.id = INO_STATUS_NOW}, STATUS_NOW_NAME},
    {{.id = INO_SUMMARY}, SUMMARY_NAME_IN_MOUNT},
    {{.id = INO_HISTORY}, "history.csv"},
    {{.id = INO_INPUT, .is_folder = true}, "input"},
    {{.id = INO_JOB}, "job.xml"},
    {{.id = INO_OUTPUT, .is_folder = true}, "output"},
    {{.id = INO_PATHS}, "paths.csv"},
    {{.id = INO_REJECTS}, "rejects.csv"},
    {{.id = INO_STATUS}, "status.csv"},
    {{.id = INO_STATUS_PAGE}, "status.html"},
};

struct KeptReport {
    RtSpool *content;
    uint64_t change_count;
};

enum { KEPT_COUNT = INO_HISTORY - INO_PATHS + 1 };

KeptReport *kept_reports_new(void)
{
    return g_new0(KeptReport, KEPT_COUNT);
}

void kept_reports_free(KeptReport *reports)
{
    for (size_t i = 0; i < KEPT_COUNT; i++)
        rt_spool_free(reports[i].content);
    g_free(reports);
}

/* Takes over the content. */
typedef int (*ContentUser)(Request *request, RtSpool *content);

typedef struct {
    ContentUser use;
    RtJob *job;
    KeptReport made;
    RtSpool *status; /* for status.html */
    bool for_owner;
} Order;

static RtSpool *make_content(const Request *request, const Order *order, GError **error)
{
    Store *store = request->daemon->ingest->store;
    switch (request->ino) {
    case INO_REJECTS:
        return report_rejects(store, error);
    case INO_HISTORY:
        return report_history(store, error);
    case INO_STATUS_PAGE:
        return status_page(store, order->status->tail, error);
    case INO_SUMMARY:
        return report_summary(store, order->for_owner, error);
    default:
        return report_paths(store, rt_job_info(order->job), request->daemon->options->mount_point,
                            EVERY_BATCH, error);
    }
}

static void make_report(Request *request)
{
    Order *order = request->data;
    g_autoptr(GError) error = NULL;
    order->made.content = make_content(request, order, &error);
    if (error)
        request->result = log_error(error);
}

/* NULL for one that is made anew each time. */
static KeptReport *kept_report(const Request *request)
{
    return request->ino <= INO_HISTORY ? &request->daemon->reports[request->ino - INO_PATHS] : NULL;
}

static int use_report(Request *request)
{
    g_autofree Order *order = request->data;
    rt_job_unref(order->job);
    rt_spool_free(order->status);
    if (request->result)
        return request->result;
    KeptReport *kept = kept_report(request);
    if (!kept)
        return order->use(request, order->made.content);
    rt_spool_free(kept->content);
    *kept = order->made;
    return order->use(request, rt_spool_ref(kept->content));
}

static int with_content(Request *request, ContentUser use)
{
    Daemon *daemon = request->daemon;
    if (request->ino == INO_JOB) {
        size_t size;
        const void *text = g_bytes_get_data(rt_job_info(daemon->ingest->job)->text, &size);
        return use(request, rt_spool_of(-1, 0, text, size));
    }
    if (request->ino <= INO_STATUS && schedule_holds_up(daemon->ingest, request->arrived))
        return WAIT;
    if (request->ino == INO_STATUS || request->ino == INO_STATUS_NOW)
        return use(request, status_report(daemon->ingest));

    const KeptReport *kept = kept_report(request);
    uint64_t changes = request->ino == INO_REJECTS ? store_rejects_version(daemon->ingest->store)
                                                   : daemon->ingest->change_count;
    if (kept && kept->content && kept->change_count == changes)
        return use(request, rt_spool_ref(kept->content));
    Order order = {use,
                   rt_job_ref(daemon->ingest->job),
                   {.change_count = changes},
                   request->ino == INO_STATUS_PAGE ? status_report(daemon->ingest) : NULL,
                   daemon_is_owned_by(daemon, fuse_req_ctx(request->req)->uid)};
    request->data = g_memdup2(&order, sizeof order);
    return request_hand_over(request, daemon->ingest->helpers, make_report, use_report);
}

/* held/ and archive/ are listed if the mount can fill them, or an earlier one has. */
static Listing *list_nodes(const Daemon *daemon, bool with_hidden)
{
    Listing *listing = listing_new();
    const char *const folders[] = {ARCHIVE_FOLDER, HELD_FOLDER};
    const bool are_used[] = {daemon->options->archive > 0, daemon->options->deliver != NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        Entry entry;
        if (output_find(daemon->ingest->store, folders[i], &entry) != 0 ||
            !(with_hidden || are_used[i] || output_has_entries(daemon->ingest->store, folders[i])))
            continue;
        entry.id = (int64_t)ino_of_document(entry.id);
        listing_add(listing, &entry, path_name(folders[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(NODES); i++)
        if (with_hidden || *NODES[i].name != '.')
            listing_add(listing, &NODES[i].entry, NODES[i].name);
    return listing;
}

/* A look-up holds the top folder's lock, so it never waits. Its attributes are good for no time,
 * and the kernel asks for the true ones when it needs them. */
static int look_up(Request *request)
{
    Listing *listing = list_nodes(request->daemon, true);
    int result = ENOENT;
    for (guint i = 0; i < listing->entries->len && result == ENOENT; i++) {
        const Listed *node = &g_array_index(listing->entries, Listed, i);
        if (strcmp(request->name, node->name) == 0) {
            mode_t mode = node->entry.is_folder ? S_IFDIR | 0777 : S_IFREG | 0444;
            struct stat attributes = daemon_attributes(request->daemon, node->entry.id, mode, 0);
            result = answer_entry(request, &attributes, FOR_EVER, 0);
        }
    }
    listing_free(listing);
    return result;
}

static int answer_size(Request *request, RtSpool *content)
{
    const Daemon *daemon = request->daemon;
    int64_t time =
        request->ino == INO_JOB ? daemon->ingest->job_loaded : daemon->ingest->last_change;
    struct stat attributes = daemon_attributes(daemon, request->ino, S_IFREG | 0444, time);
    attributes.st_size = (off_t)rt_spool_size(content);
    attributes.st_blocks = (attributes.st_size + 511) / 512;
    rt_spool_free(content);
    return answer_attributes(request, &attributes, 0);
}

static int get_attributes(Request *request)
{
    if (request->ino != FUSE_ROOT_ID)
        return with_content(request, answer_size);
    struct stat attributes = daemon_attributes(request->daemon, request->ino, S_IFDIR | 0755,
                                               request->daemon->ingest->job_loaded);
    return answer_attributes(request, &attributes, FOR_EVER);
}

typedef struct {
    RtSpool *content;
} Reader;

static void close_reader(G_GNUC_UNUSED Daemon *daemon, void *handle)
{
    rt_spool_free(((Reader *)handle)->content);
    g_free(handle);
}

static int answer_reader(Request *request, RtSpool *content)
{
    request->file.direct_io = true;
    return answer_open(request, g_memdup2(&(Reader){content}, sizeof(Reader)), close_reader, NULL);
}

static int open_report(Request *request)
{
    if ((request->file.flags & O_ACCMODE) != O_RDONLY || request->file.flags & O_TRUNC)
        return EACCES;
    return with_content(request, answer_reader);
}

static int read_report(Request *request)
{
    const Reader *reader = request_handle(request);
    return answer_content(request, reader->content);
}

static int read_folder(Request *request)
{
    folder_set_listing(request, list_nodes(request->daemon, false));
    return answer_listing(request, NULL);
}

const Ops top_ops = {
    .lookup = look_up,
    .getattr = get_attributes,
    .open = open_report,
    .read = read_report,
    .release = handle_release,
    .readdir = read_folder,
};
