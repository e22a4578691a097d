#include "write/returns.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { REMEMBERED = 1 << 14 };

typedef struct {
    uint64_t hash;
    uint64_t line;
} Sighting;

struct RtReturns {
    RtContext *context;
    bool warned;
    Sighting outermost[REMEMBERED]; /* apart, or their many children would crowd them out */
    Sighting inner[REMEMBERED];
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

uint64_t rt_returns_note(RtReturns *returns, const RtScope *scope, const RtHeld *instance,
                         uint64_t parent)
{
    const RtOrigin *origin = &instance->origins[scope->input->index];
    if (returns->warned)
        return 0;
    if (scope->per_row)
        return XXH3_64bits_withSeed(&origin->serial, sizeof origin->serial, parent);

    uint64_t hash = XXH3_64bits_withSeed(&scope->index, sizeof scope->index, parent);
    for (size_t i = 0; i < instance->key_count; i++) {
        RtCell key = instance->cells[instance->columns[i]];
        hash = key.text ? XXH3_64bits_withSeed(key.text, key.size, hash) : ~hash;
    }
    Sighting *earlier =
        &(scope->depth == 1 ? returns->outermost : returns->inner)[hash % REMEMBERED];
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
