#include "base/firsts.h"

#include "base/scratch.h"

#include <xxhash.h>

enum { FEWEST_SLOTS = 16, DISK_CACHE_SHARE = 8, DISK_PAGE = 4096 };

/* A key is known by its 128-bit digest, so a long one costs no more than a short one. */
typedef struct {
    XXH128_hash_t digest;
    uint64_t number;
} Entry;

/* The entries stand apart from the hash table so that growing never needs two copies of them. */
struct RtFirsts {
    Entry *entries;
    size_t count;
    /* 0 if free. Else the bits below `slot_count` hold an entry's place, from 1, and those above
     * are from its digest, which spares most looks at other keys' entries. */
    uint32_t *slots;
    size_t slot_count;
    size_t most_entries;

    char *folder;
    size_t disk_cache;
    RtScratch *disk; /* for the keys that came once memory was full */
    sqlite3_stmt *insert;
    sqlite3_stmt *select;
};

static size_t room_in(size_t slot_count)
{
    return slot_count / 4 * 3;
}

static uint32_t mask_of(const RtFirsts *firsts)
{
    return (uint32_t)firsts->slot_count - 1;
}

static uint32_t tag_of(const RtFirsts *firsts, XXH128_hash_t digest)
{
    return (uint32_t)digest.high64 & ~mask_of(firsts);
}

static Entry *entry_in(const RtFirsts *firsts, uint32_t slot)
{
    return &firsts->entries[(slot & mask_of(firsts)) - 1];
}

/* The digest's slot, or the free one where it belongs. */
static uint32_t *find_slot(const RtFirsts *firsts, XXH128_hash_t digest)
{
    uint32_t mask = mask_of(firsts);
    for (uint64_t at = digest.low64;; at++) {
        uint32_t *slot = &firsts->slots[at & mask];
        if (*slot == 0 || ((*slot & ~mask) == tag_of(firsts, digest) &&
                           XXH128_isEqual(entry_in(firsts, *slot)->digest, digest)))
            return slot;
    }
}

static void resize(RtFirsts *firsts, size_t slot_count)
{
    g_free(firsts->slots);
    firsts->entries = g_renew(Entry, firsts->entries, room_in(slot_count));
    firsts->slots = g_new0(uint32_t, slot_count);
    firsts->slot_count = slot_count;
    for (size_t i = 0; i < firsts->count; i++) {
        XXH128_hash_t digest = firsts->entries[i].digest;
        *find_slot(firsts, digest) = tag_of(firsts, digest) | (uint32_t)(i + 1);
    }
}

static size_t entries_within(size_t memory)
{
    size_t most = room_in(FEWEST_SLOTS);
    for (size_t slots = FEWEST_SLOTS; slots * sizeof(uint32_t) < memory; slots *= 2) {
        size_t fitting = (memory - slots * sizeof(uint32_t)) / sizeof(Entry);
        most = MAX(most, MIN(fitting, room_in(slots)));
    }
    return most;
}

RtFirsts *rt_firsts_new(size_t memory, const char *scratch_folder)
{
    RtFirsts *firsts = g_new0(RtFirsts, 1);
    firsts->folder = g_strdup(scratch_folder);
    firsts->disk_cache = memory / DISK_CACHE_SHARE;
    firsts->most_entries = entries_within(memory - firsts->disk_cache);
    resize(firsts, FEWEST_SLOTS);
    return firsts;
}

void rt_firsts_free(RtFirsts *firsts)
{
    if (!firsts)
        return;
    rt_scratch_free(firsts->disk);
    g_free(firsts->folder);
    g_free(firsts->entries);
    g_free(firsts->slots);
    g_free(firsts);
}

void rt_firsts_reset(RtFirsts *firsts)
{
    g_clear_pointer(&firsts->disk, rt_scratch_free);
    firsts->count = 0;
    if (firsts->slot_count > FEWEST_SLOTS)
        resize(firsts, FEWEST_SLOTS);
    else
        memset(firsts->slots, 0, FEWEST_SLOTS * sizeof *firsts->slots);
}

static bool open_disk(RtFirsts *firsts, GError **error)
{
    g_autoptr(RtScratch) disk =
        rt_scratch_new(firsts->folder, firsts->disk_cache, DISK_PAGE, error);
    if (!disk || !rt_scratch_execute(
                     disk, "CREATE TABLE firsts(digest PRIMARY KEY, number) WITHOUT ROWID", error))
        return false;
    firsts->insert = rt_scratch_prepare(disk, "INSERT OR IGNORE INTO firsts VALUES(?, ?)", error);
    if (!firsts->insert)
        return false;
    firsts->select = rt_scratch_prepare(disk, "SELECT number FROM firsts WHERE digest = ?", error);
    if (firsts->select)
        firsts->disk = g_steal_pointer(&disk);
    return firsts->disk != NULL;
}

static bool find_on_disk(RtFirsts *firsts, XXH128_hash_t digest, uint64_t *number, GError **error)
{
    sqlite3_bind_blob(firsts->select, 1, &digest, sizeof digest, SQLITE_STATIC);
    if (sqlite3_step(firsts->select) == SQLITE_ROW)
        *number = (uint64_t)sqlite3_column_int64(firsts->select, 0);
    return sqlite3_reset(firsts->select) == SQLITE_OK || rt_scratch_fail(firsts->disk, error);
}

static bool note_on_disk(RtFirsts *firsts, XXH128_hash_t digest, uint64_t *number, GError **error)
{
    if (!firsts->disk && !open_disk(firsts, error))
        return false;
    sqlite3_bind_blob(firsts->insert, 1, &digest, sizeof digest, SQLITE_STATIC);
    sqlite3_bind_int64(firsts->insert, 2, (sqlite3_int64)*number);
    sqlite3_step(firsts->insert);
    if (sqlite3_reset(firsts->insert) != SQLITE_OK)
        return rt_scratch_fail(firsts->disk, error);
    return sqlite3_changes(rt_scratch_database(firsts->disk)) > 0 ||
           find_on_disk(firsts, digest, number, error);
}

bool rt_firsts_note(RtFirsts *firsts, const char *key, size_t size, uint64_t *number,
                    GError **error)
{
    XXH128_hash_t digest = XXH3_128bits(key, size);
    uint32_t *slot = find_slot(firsts, digest);
    if (*slot != 0) {
        *number = entry_in(firsts, *slot)->number;
        return true;
    }
    if (firsts->count == firsts->most_entries)
        return note_on_disk(firsts, digest, number, error);
    if (firsts->count == room_in(firsts->slot_count)) {
        resize(firsts, 2 * firsts->slot_count);
        slot = find_slot(firsts, digest);
    }
    firsts->entries[firsts->count++] = (Entry){digest, *number};
    *slot = tag_of(firsts, digest) | (uint32_t)firsts->count;
    return true;
}

bool rt_firsts_find(RtFirsts *firsts, const char *key, size_t size, uint64_t *number,
                    GError **error)
{
    XXH128_hash_t digest = XXH3_128bits(key, size);
    uint32_t slot = *find_slot(firsts, digest);
    *number = slot != 0 ? entry_in(firsts, slot)->number : 0;
    return slot != 0 || !firsts->disk || find_on_disk(firsts, digest, number, error);
}
