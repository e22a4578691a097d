#include "mount/request.h"

#include "store/approval.h"

#include "store/process.h"

#include <errno.h>

static Request *request_copy(const Request *request)
{
    Request *copy = g_memdup2(request, sizeof *request);
    copy->name = g_strdup(request->name);
    copy->new_name = g_strdup(request->new_name);
    copy->bytes = g_memdup2(request->bytes, request->size);
    return copy;
}

static void request_free(Request *request)
{
    g_free((char *)request->bytes);
    g_free((char *)request->new_name);
    g_free((char *)request->name);
    g_free(request);
}

/* Returns false if the call must wait. */
static bool try(Request *request)
{
    int result = request->handler(request);
    /* It would wait for the run that waits for it. */
    Approver *approver = request->daemon->ingest->options->approver;
    if (result == WAIT && approver && approver_owns(approver, fuse_req_ctx(request->req)->pid))
        result = EDEADLK;
    if (result >= 0)
        fuse_reply_err(request->req, result);
    if (result == WAIT)
        request->has_waited = true;
    return result != WAIT;
}

void request_serve(Request *request)
{
    if (!try(request))
        g_queue_push_tail(&request->daemon->waiting, request_copy(request));
}

static void do_work(void *data)
{
    Request *request = data;
    request->work(request);
}

static void resume(void *data)
{
    request_serve(data);
    request_free(data);
}

void *request_suspend(const Request *request, Handler then)
{
    Request *copy = request_copy(request);
    copy->handler = then;
    return copy;
}

void request_resume(void *data, int failure)
{
    ((Request *)data)->result = failure;
    resume(data);
}

int request_hand_over(Request *request, ThreadPool *pool, void (*work)(Request *request),
                      Handler then)
{
    Request *copy = request_suspend(request, then);
    copy->work = work;
    thread_pool_submit(pool, do_work, resume, copy);
    return ANSWERED;
}

void requests_retry(Daemon *daemon)
{
    for (guint left = daemon->waiting.length; left > 0; left--) {
        Request *request = g_queue_pop_head(&daemon->waiting);
        if (try(request))
            request_free(request);
        else
            g_queue_push_tail(&daemon->waiting, request);
    }
}

/* The kernel tells of a caller's first signal only. That one may be harmless, and must not fail
 * the call, so the caller is watched from then on. */
void requests_release(Daemon *daemon, bool all)
{
    for (guint left = daemon->waiting.length; left > 0; left--) {
        Request *request = g_queue_pop_head(&daemon->waiting);
        if (all || (fuse_req_interrupted(request->req) &&
                    thread_is_told_to_end(request_thread(request)))) {
            fuse_reply_err(request->req, all ? ENOTCONN : request->if_abandoned);
            request_free(request);
        } else {
            g_queue_push_tail(&daemon->waiting, request);
        }
    }
}

pid_t request_thread(const Request *request)
{
    return fuse_req_ctx(request->req)->pid;
}

void *request_handle(const Request *request)
{
    return (void *)(uintptr_t)request->file.fh;
}

int answer_attributes(Request *request, const struct stat *attributes, double timeout)
{
    fuse_reply_attr(request->req, attributes, timeout);
    return ANSWERED;
}

int answer_entry(Request *request, const struct stat *attributes, double name_timeout,
                 double timeout)
{
    struct fuse_entry_param entry = {.ino = attributes->st_ino,
                                     .attr = *attributes,
                                     .attr_timeout = timeout,
                                     .entry_timeout = name_timeout};
    fuse_reply_entry(request->req, &entry);
    return ANSWERED;
}

int answer_content(Request *request, RtSpool *content)
{
    uint64_t start = MIN((uint64_t)request->offset, rt_spool_size(content));
    size_t size = MIN(request->size, rt_spool_size(content) - start);
    if (size && start + size <= content->file_size) {
        struct fuse_bufvec spliced = FUSE_BUFVEC_INIT(size);
        spliced.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY;
        spliced.buf[0].fd = content->fd;
        spliced.buf[0].pos = (off_t)start;
        fuse_reply_data(request->req, &spliced, 0);
        return ANSWERED;
    }
    g_autofree char *bytes = g_malloc(size);
    if (!rt_spool_read(content, start, bytes, size, NULL))
        return errno;
    fuse_reply_buf(request->req, bytes, size);
    return ANSWERED;
}
