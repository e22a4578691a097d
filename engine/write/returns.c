#include "write/returns.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* An inner parent can come back only within its own parent, so a table that stays in the
 * processor's cache is enough for those. */
enum { OUTERMOST_KEPT = 1 << 14, INNER_KEPT = 1 << 10 };

typedef struct {
    uint64_t hash;
    uint64_t line;
} Sighting;

struct RtReturns {
    RtContext *context;
    bool warned;
    Sighting outermost[OUTERMOST_KEPT];
    Sighting inner[INNER_KEPT];
};

RtReturns *rt_returns_new(RtContext *context)
{
    RtReturns *returns = g_new0(RtReturns, 1);
    returns->context = context;
    return returns;
}

void rt_returns_free(RtReturns *returns)
{
    g_free(returns);
}

static uint64_t hash_keys(const RtHeld *instance, uint64_t seed)
{
    enum { MIXER = 1000003 };
    size_t size = 0;
    for (size_t i = 0; i < instance->key_count; i++) {
        RtCell key = instance->cells[instance->columns[i]];
        seed = seed * MIXER + (key.text ? key.size + 1 : 0);
        size += key.size;
    }
    return XXH3_64bits_withSeed(instance->bytes, size, seed);
}

uint64_t rt_returns_note(RtReturns *returns, const RtScope *scope, const RtHeld *instance,
                         uint64_t parent)
{
    const RtOrigin *origin = &instance->origins[scope->input->index];
    if (returns->warned)
        return 0;
    if (scope->per_row)
        return XXH3_64bits_withSeed(&origin->serial, sizeof origin->serial, parent);

    uint64_t hash = hash_keys(instance, parent ^ (scope->index << 32));
    Sighting *earlier = scope->depth == 1 ? &returns->outermost[hash % OUTERMOST_KEPT]
                                          : &returns->inner[hash % INNER_KEPT];
    if (earlier->hash == hash) {
        returns->warned = true;
        rt_warn(returns->context, origin->file, origin->line,
                "<%s> comes back with the values of line %" PRIu64 ", and is written again; sort "
                "the rows, or set group=\"anywhere\" on <input> to bring them together",
                scope->element, earlier->line);
    }
    *earlier = (Sighting){hash, origin->line};
    return hash;
}
