#include "store/staging.h"

#include "base/csv_text.h"
#include "base/error.h"
#include "base/spool.h"
#include "base/write_behind.h"
#include "store/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    LARGEST_BLOB = 128 << 10, /* a larger document gets a body */
    READ_AHEAD = 256 << 10,
};

/* A cell of the open record. Its document is a body, if it has one, and then `held`. */
typedef struct {
    Cell cell;
    GString *text, *extension, *held;
    XXH3_state_t *hash; /* of the body */
    int fd;
    RtWriteBehind *behind; /* NULL while the body is closed */
    size_t held_before_tail;
} Slot;

struct Staging {
    RtSink sink;
    Store *store;
    Lister list;
    void *owner;
    RtRejectVisitor visit_reject;
    void *reject_data;

    GPtrArray *slots;
    size_t slot_count;
    int64_t position, next_position;
    bool in_tail, lost_body;

    /* Each entry is its size, then its bytes. */
    RtSpool *records, *rejects;
    GArray *new_bodies, *unsynced_bodies;
};

static Slot *slot_new(void)
{
    Slot *slot = g_new0(Slot, 1);
    slot->text = g_string_new("");
    slot->extension = g_string_new("");
    slot->held = g_string_new("");
    return slot;
}

static void close_body(Slot *slot)
{
    if (!slot->behind)
        return;
    g_clear_pointer(&slot->behind, rt_write_behind_free);
    close(slot->fd);
}

static void slot_free(void *data)
{
    Slot *slot = data;
    close_body(slot);
    XXH3_freeState(slot->hash);
    g_string_free(slot->held, true);
    g_string_free(slot->extension, true);
    g_string_free(slot->text, true);
    g_free(slot);
}

static bool cannot_write(const Staging *staging, GError **error)
{
    return rt_fail_errno(error, "cannot write to the store %s", store_path(staging->store));
}

static size_t begin_entry(RtSpool *spool)
{
    pack_number(spool->tail, 0);
    return spool->tail->len;
}

static bool end_entry(RtSpool *spool, size_t start)
{
    uint64_t size = GUINT64_TO_LE(spool->tail->len - start);
    memcpy(spool->tail->str + start - sizeof size, &size, sizeof size);
    return rt_spool_spill(spool, NULL);
}

static void fill_slot(Slot *slot, const RtRecordCell *cell, size_t number)
{
    g_string_truncate(slot->held, 0);
    if (!cell->stem) {
        slot->cell = (Cell){.kind = cell->value ? CELL_VALUE : CELL_NULL};
        slot->cell.text = g_string_assign(slot->text, cell->value ? cell->value : "")->str;
    } else if (cell->holder != number) {
        slot->cell = (Cell){.kind = CELL_ALIAS, .id = (int64_t)cell->holder};
    } else {
        g_string_assign(slot->text, cell->stem);
        g_string_assign(slot->extension, cell->extension);
        uint64_t seed = XXH3_64bits(slot->extension->str, slot->extension->len);
        slot->cell = (Cell){
            .kind = CELL_DOCUMENT,
            .text = slot->text->str,
            .extension = slot->extension->str,
            .wanted = XXH3_64bits_withSeed(slot->text->str, slot->text->len, seed),
        };
    }
}

static bool begin(RtSink *sink, RtRecord *record, G_GNUC_UNUSED GError **error)
{
    Staging *staging = (Staging *)sink;
    staging->position = record->is_index ? INDEX_POSITION : staging->next_position++;
    staging->in_tail = false;
    staging->slot_count = record->cell_count;
    for (size_t i = 0; i < record->cell_count; i++) {
        if (i == staging->slots->len)
            g_ptr_array_add(staging->slots, slot_new());
        fill_slot(staging->slots->pdata[i], &record->cells[i], i);
    }
    return true;
}

static bool open_body(Staging *staging, Slot *slot)
{
    if (slot->cell.body) {
        slot->fd = store_open_body(staging->store, slot->cell.body, O_WRONLY);
        staging->lost_body = slot->fd < 0 && errno == ENOENT;
    } else {
        slot->fd = store_create_body(staging->store, &slot->cell.body);
        g_array_append_val(staging->new_bodies, slot->cell.body);
        if (!slot->hash)
            slot->hash = XXH3_createState();
        XXH3_128bits_reset(slot->hash);
    }
    g_array_append_val(staging->unsynced_bodies, slot->cell.body);
    if (slot->fd < 0)
        return false;
    recent_bodies_begin(store_recent_bodies(staging->store), slot->cell.body,
                        !slot->cell.body_size);
    slot->behind = rt_write_behind_new(slot->fd, true);
    return lseek(slot->fd, (off_t)slot->cell.body_size, SEEK_SET) >= 0;
}

static bool finish_body(Slot *slot)
{
    if (!rt_write_behind_flush(slot->behind))
        return false;
    /* Sets the disk to work now, so that little is left for the sync before the commit. */
    sync_file_range(slot->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    close_body(slot);
    return true;
}

static bool extend_body(Slot *slot, const void *bytes, size_t size)
{
    if (!rt_write_behind_write(slot->behind, bytes, size))
        return false;
    XXH3_128bits_update(slot->hash, bytes, size);
    slot->cell.body_size += size;
    return true;
}

static bool write_cell(RtSink *sink, size_t cell, const void *bytes, size_t size, GError **error)
{
    Staging *staging = (Staging *)sink;
    Slot *slot = staging->slots->pdata[cell];
    if (staging->in_tail || slot->held->len + size <= LARGEST_BLOB) {
        g_string_append_len(slot->held, bytes, (gssize)size);
        return true;
    }
    if ((!slot->behind && !open_body(staging, slot)) ||
        !extend_body(slot, slot->held->str, slot->held->len) || !extend_body(slot, bytes, size))
        return cannot_write(staging, error);
    g_string_truncate(slot->held, 0);
    return true;
}

/* The hash must not depend on where the body ends. */
static void seal(Staging *staging, Slot *slot)
{
    XXH128_hash_t hash;
    if (slot->cell.body) {
        XXH3_state_t *whole = XXH3_createState();
        XXH3_copyState(whole, slot->hash);
        XXH3_128bits_update(whole, slot->held->str, slot->held->len);
        hash = XXH3_128bits_digest(whole);
        XXH3_freeState(whole);
        recent_bodies_note(store_recent_bodies(staging->store), slot->cell.body, hash,
                           slot->held->str, slot->held->len);
    } else {
        hash = XXH3_128bits(slot->held->str, slot->held->len);
    }
    slot->cell.hash[0] = hash.low64;
    slot->cell.hash[1] = hash.high64;
    slot->cell.tail = slot->held->str;
    slot->cell.tail_size = slot->held->len;
}

static bool end(RtSink *sink, GError **error)
{
    Staging *staging = (Staging *)sink;
    size_t start = begin_entry(staging->records);
    pack_number(staging->records->tail, staging->position);
    for (size_t i = 0; i < staging->slot_count; i++) {
        Slot *slot = staging->slots->pdata[i];
        if (slot->behind && !finish_body(slot))
            return cannot_write(staging, error);
        if (slot->cell.kind == CELL_DOCUMENT)
            seal(staging, slot);
        pack_cell(staging->records->tail, &slot->cell, true);
    }
    return end_entry(staging->records, start) || cannot_write(staging, error);
}

static bool tail(RtSink *sink, G_GNUC_UNUSED GError **error)
{
    Staging *staging = (Staging *)sink;
    staging->in_tail = true;
    for (size_t i = 0; i < staging->slot_count; i++) {
        Slot *slot = staging->slots->pdata[i];
        slot->held_before_tail = slot->held->len;
    }
    return true;
}

static bool reopen(RtSink *sink, G_GNUC_UNUSED GError **error)
{
    Staging *staging = (Staging *)sink;
    staging->in_tail = false;
    for (size_t i = 0; i < staging->slot_count; i++) {
        Slot *slot = staging->slots->pdata[i];
        g_string_truncate(slot->held, slot->held_before_tail);
    }
    return true;
}

static bool stage_reject(RtSink *sink, const RtReject *reject, GError **error)
{
    Staging *staging = (Staging *)sink;
    if (staging->visit_reject)
        return staging->visit_reject(staging->reject_data, reject, error);
    RtReject nameless = *reject;
    nameless.input = NULL;
    size_t start = begin_entry(staging->rejects);
    pack_text(staging->rejects->tail, reject->input);
    pack_number(staging->rejects->tail, reject->cell_start);
    pack_number(staging->rejects->tail, reject->cell_size);
    rt_csv_append_reject(staging->rejects->tail, &nameless);
    return end_entry(staging->rejects, start) || cannot_write(staging, error);
}

static bool list_records(RtSink *sink, RtRecordVisitor visit, void *data, GError **error)
{
    Staging *staging = (Staging *)sink;
    return staging->list(staging->owner, visit, data, error);
}

Staging *staging_new(Store *store, Lister list, void *owner)
{
    Staging *staging = g_new(Staging, 1);
    *staging = (Staging){
        .sink = {.begin = begin,
                 .write = write_cell,
                 .end = end,
                 .reject = stage_reject,
                 .list = list_records,
                 .tail = tail,
                 .reopen = reopen},
        .store = store,
        .list = list,
        .owner = owner,
        .slots = g_ptr_array_new_with_free_func(slot_free),
        .records = rt_spool_new(store_path(store)),
        .rejects = rt_spool_new(store_path(store)),
        .new_bodies = g_array_new(false, false, sizeof(int64_t)),
        .unsynced_bodies = g_array_new(false, false, sizeof(int64_t)),
    };
    return staging;
}

void staging_free(Staging *staging)
{
    for (size_t i = 0; i < staging->new_bodies->len; i++)
        store_remove_body(staging->store, g_array_index(staging->new_bodies, int64_t, i));
    g_array_unref(staging->new_bodies);
    g_array_unref(staging->unsynced_bodies);
    rt_spool_free(staging->records);
    rt_spool_free(staging->rejects);
    g_ptr_array_unref(staging->slots);
    g_free(staging);
}

RtSink *staging_sink(Staging *staging)
{
    return &staging->sink;
}

void staging_pass_on_rejects(Staging *staging, RtRejectVisitor visit, void *data)
{
    staging->visit_reject = visit;
    staging->reject_data = data;
}

bool staging_sync(Staging *staging, GError **error)
{
    GArray *bodies = staging->unsynced_bodies;
    for (size_t i = 0; i < bodies->len; i++) {
        int fd = store_open_body(staging->store, g_array_index(bodies, int64_t, i), O_WRONLY);
        if (fd < 0) {
            staging->lost_body = errno == ENOENT;
            return cannot_write(staging, error);
        }
        bool synced = fdatasync(fd) == 0 || cannot_write(staging, error);
        close(fd);
        if (!synced)
            return false;
    }
    if (bodies->len && staging->new_bodies->len && !store_sync_body_names(staging->store))
        return cannot_write(staging, error);
    g_array_set_size(bodies, 0);
    return true;
}

/* Reads a spool's entries in order, through a window. */
typedef struct {
    RtSpool *spool;
    GString *window;
    uint64_t window_start, offset;
    bool failed;
} Cursor;

static bool take(Cursor *cursor, size_t size, Packed *out)
{
    if (cursor->offset + size > cursor->window_start + cursor->window->len) {
        uint64_t left = rt_spool_size(cursor->spool) - cursor->offset;
        GString *window = g_string_set_size(cursor->window, MIN(left, MAX(size, READ_AHEAD)));
        cursor->window_start = cursor->offset;
        cursor->failed =
            !rt_spool_read(cursor->spool, cursor->offset, window->str, window->len, NULL);
        if (cursor->failed || left < size)
            return false;
    }
    *out = (Packed){cursor->window->str + (cursor->offset - cursor->window_start), size};
    cursor->offset += size;
    return true;
}

static bool next_entry(Cursor *cursor, Packed *entry)
{
    return take(cursor, sizeof(uint64_t), entry) && take(cursor, unpack_number(entry), entry);
}

bool staging_visit_records(Staging *staging, StagedRecordVisitor visit, void *data, GError **error)
{
    g_autoptr(GString) window = g_string_new("");
    g_autoptr(GArray) cells = cells_new();
    Cursor cursor = {.spool = staging->records, .window = window};
    for (Packed entry; next_entry(&cursor, &entry);) {
        int64_t position = (int64_t)unpack_number(&entry);
        unpack_cells(entry, true, cells);
        if (!visit(data, position, cells, error))
            return false;
    }
    return !cursor.failed || rt_fail_errno(error, "cannot read the staged documents");
}

bool staging_visit_rejects(Staging *staging, StagedRejectVisitor visit, void *data, GError **error)
{
    g_autoptr(GString) window = g_string_new("");
    Cursor cursor = {.spool = staging->rejects, .window = window};
    for (Packed entry; next_entry(&cursor, &entry);) {
        const char *file = unpack_text(&entry);
        uint64_t start = unpack_number(&entry), size = unpack_number(&entry);
        visit(data, &(StagedReject){file, entry.at, entry.left, start, size});
    }
    return !cursor.failed || rt_fail_errno(error, "cannot read the staged rejects");
}

void staging_clear_records(Staging *staging)
{
    rt_spool_free(staging->records);
    staging->records = rt_spool_new(store_path(staging->store));
}

void staging_hand_over(Staging *staging)
{
    rt_spool_free(staging->rejects);
    staging->rejects = rt_spool_new(store_path(staging->store));
    g_array_set_size(staging->new_bodies, 0);
}

int64_t staging_next_position(const Staging *staging)
{
    return staging->next_position;
}

void staging_restart_positions(Staging *staging)
{
    staging->next_position = 0;
}

bool staging_can_reopen(const Staging *staging)
{
    for (size_t i = 0; i < staging->slot_count; i++) {
        const Slot *slot = staging->slots->pdata[i];
        if (slot->cell.body && !store_has_body(staging->store, slot->cell.body))
            return false;
    }
    return true;
}

bool staging_lost_body(const Staging *staging)
{
    return staging->lost_body;
}
