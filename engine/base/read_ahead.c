#include "base/read_ahead.h"

#include "base/thread.h"

#include <glib.h>

enum { BLOCK_SIZE = 128 * 1024, BLOCK_COUNT = 8 };

typedef struct {
    RtBlockMaker make;
    void *source;
    char *blocks;
    size_t sizes[BLOCK_COUNT];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t made;
    size_t taken;
    bool is_over;
} Ring;

static char *block_at(const Ring *ring, size_t number)
{
    return ring->blocks + number % BLOCK_COUNT * BLOCK_SIZE;
}

static size_t make_block(Ring *ring, size_t number)
{
    return ring->sizes[number % BLOCK_COUNT] =
               ring->make(ring->source, block_at(ring, number), BLOCK_SIZE);
}

static void *make_blocks(void *data)
{
    Ring *ring = data;
    pthread_mutex_lock(&ring->lock);
    for (size_t size = BLOCK_SIZE; size == BLOCK_SIZE && !ring->is_over;) {
        if (ring->made - ring->taken == BLOCK_COUNT) {
            pthread_cond_wait(&ring->changed, &ring->lock);
            continue;
        }
        pthread_mutex_unlock(&ring->lock);
        size = make_block(ring, ring->made);
        pthread_mutex_lock(&ring->lock);
        ring->made++;
        pthread_cond_signal(&ring->changed);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

/* Hands the block back, and waits for the next unless `is_over`. */
static void advance(Ring *ring, bool is_over)
{
    pthread_mutex_lock(&ring->lock);
    ring->taken++;
    ring->is_over = is_over;
    pthread_cond_signal(&ring->changed);
    while (!is_over && ring->made == ring->taken)
        pthread_cond_wait(&ring->changed, &ring->lock);
    pthread_mutex_unlock(&ring->lock);
}

bool rt_read_ahead(RtBlockMaker make, void *source, RtBlockTaker take, void *data)
{
    g_autofree char *blocks = g_malloc(BLOCK_COUNT * BLOCK_SIZE);
    Ring ring = {
        .make = make,
        .source = source,
        .blocks = blocks,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .made = 1,
    };
    /* What fits in one block is not worth a thread. */
    pthread_t thread;
    bool has_thread =
        make_block(&ring, 0) == BLOCK_SIZE && rt_thread_start(&thread, make_blocks, &ring);
    bool accepts = true;
    for (size_t number = 0, size = BLOCK_SIZE; accepts && size == BLOCK_SIZE; number++) {
        if (!has_thread && number > 0)
            make_block(&ring, number);
        size = ring.sizes[number % BLOCK_COUNT];
        accepts = size == 0 || take(data, block_at(&ring, number), size);
        if (has_thread)
            advance(&ring, !accepts || size < BLOCK_SIZE);
    }
    if (has_thread)
        pthread_join(thread, NULL);
    return accepts;
}
