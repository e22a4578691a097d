#include "store/handover.h"

#include "base/error.h"
#include "store/outgoing.h"
#include "store/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOVES_AT_ONCE = 1000 };

typedef struct {
    int64_t document;
    char *hidden, *target;
    uint64_t folder; /* its identity: a new folder of that name says nothing of the move */
    bool is_lost;
} Move;

static void clear_move(void *data)
{
    g_free(((Move *)data)->hidden);
    g_free(((Move *)data)->target);
}

static GArray *moves_new(void)
{
    GArray *moves = g_array_new(false, false, sizeof(Move));
    g_array_set_clear_func(moves, clear_move);
    return moves;
}

/* Takes over `hidden`. `path` is the document's in output/. */
static Move *add_move(GArray *moves, int64_t document, const char *path, char *hidden,
                      uint64_t identity)
{
    g_autofree char *folder = g_path_get_dirname(hidden);
    Move move = {document, hidden, g_build_filename(folder, path_name(path), NULL), identity,
                 false};
    return &g_array_index(g_array_append_val(moves, move), Move, moves->len - 1);
}

/* An inode number alone may be given to the next new folder. */
static uint64_t identity_of_folder(const Move *move)
{
    g_autofree char *folder = g_path_get_dirname(move->target);
    struct statx facts = {0};
    statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &facts);
    uint64_t parts[] = {facts.stx_ino, (uint64_t)facts.stx_btime.tv_sec, facts.stx_btime.tv_nsec};
    return XXH3_64bits(parts, sizeof parts);
}

/* Several stores may share the folder. */
static char *hidden_path(const Store *store, const char *folder, const Waiting *waiting)
{
    g_autofree char *below = path_folder(waiting->path);
    const char *own = store_path(store);
    g_autofree char *name = g_strdup_printf(".rowtree-%016" PRIx64 "-%" PRId64,
                                            XXH3_64bits(own, strlen(own)), waiting->document);
    return g_build_filename(folder, below, name, NULL);
}

static bool cannot_write(const Move *move, GError **error)
{
    g_autofree char *shown = rt_printable(move->target, strlen(move->target));
    return rt_fail_errno(error, "cannot write %s, so the document stays in the store", shown);
}

static bool check_name_is_free(const Move *move, GError **error)
{
    if (faccessat(AT_FDCWD, move->target, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        errno = EEXIST;
    return errno == ENOENT || cannot_write(move, error);
}

/* They all lie below one folder. */
static bool sync_moves(const GArray *moves, GError **error)
{
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->is_lost)
            continue;
        g_autofree char *folder = g_path_get_dirname(move->target);
        int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        bool is_synced = (fd >= 0 && syncfs(fd) == 0) || cannot_write(move, error);
        if (fd >= 0)
            close(fd);
        return is_synced;
    }
    return true;
}

static int note_moved(Store *store, RtDb *db, void *data)
{
    const GArray *moves = data;
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->is_lost)
            outgoing_hold(store, db, move->document, "unknown", "its folder has gone");
        else
            outgoing_remove(store, db, move->document, "taken", getuid(), move->target);
    }
    return 0;
}

/* With no mount, nothing else would tell of it. */
static bool check_none_is_lost(const GArray *moves, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->is_lost)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", move->target);
    }
    g_autofree char *shown = rt_printable(names->str, names->len);
    return names->len == 0 ||
           rt_fail(error, RT_ERROR_DATA,
                   "%s: the folder went away during the move, so each is held in the store; for "
                   "one that has not arrived, use rowtree outbox resend",
                   shown);
}

static bool end_moves(Store *store, GArray *moves, GError **error)
{
    for (guint i = 0; i < moves->len; i++) {
        Move *move = &g_array_index(moves, Move, i);
        if (access(move->hidden, F_OK) < 0 && errno == ENOENT)
            move->is_lost = identity_of_folder(move) != move->folder;
        else if (!check_name_is_free(move, error))
            return false;
        else if (rename(move->hidden, move->target) < 0)
            return cannot_write(move, error);
    }
    return moves->len == 0 ||
           (sync_moves(moves, error) && store_change(store, note_moved, moves, error) == 0 &&
            check_none_is_lost(moves, error));
}

bool handover_finish(Store *store, GError **error)
{
    g_autoptr(GArray) moves = moves_new();
    RtDb *db = store_borrow(store);
    RtDbRows *rows = rt_db_query(
        db, "SELECT document, words, path FROM outgoing WHERE document > 0 AND state = 'moving'",
        "");
    while (rt_db_next(db, rows)) {
        char *hidden = NULL;
        uint64_t identity = g_ascii_strtoull(rt_db_text(rows, 1), &hidden, 10);
        add_move(moves, rt_db_int(rows, 0), rt_db_text(rows, 2),
                 g_strdup(hidden + (*hidden == ' ')), identity);
    }
    sqlite3_reset(rows);
    return store_give_back(store, db, error) && end_moves(store, moves, error);
}

static bool write_hidden(Store *store, Move *move, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(move->target);
    if (g_mkdir_with_parents(folder, 0777) < 0)
        return cannot_write(move, error);
    move->folder = identity_of_folder(move);
    return check_name_is_free(move, error) &&
           output_export(store, move->document, path, move->hidden, error);
}

static int note_moving(G_GNUC_UNUSED Store *store, RtDb *db, void *data)
{
    const GArray *moves = data;
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        g_autofree char *words = g_strdup_printf("%" PRIu64 " %s", move->folder, move->hidden);
        outgoing_set(db, move->document, "moving", words);
    }
    return 0;
}

static bool begin_moves(Store *store, const char *folder, GArray *moves, GError **error)
{
    RtDb *db = store_borrow(store);
    bool goes_on = true;
    for (int64_t last = 0; goes_on && moves->len < MOVES_AT_ONCE;) {
        g_auto(Waiting) waiting = outgoing_next(db, last);
        if (!(last = waiting.document))
            break;
        Move *move = add_move(moves, last, waiting.path, hidden_path(store, folder, &waiting), 0);
        goes_on = write_hidden(store, move, waiting.path, error);
    }
    goes_on =
        store_give_back(store, db, goes_on ? error : NULL) && goes_on && sync_moves(moves, error);
    for (guint i = 0; i < moves->len && !goes_on; i++)
        unlink(g_array_index(moves, Move, i).hidden);
    return goes_on && (moves->len == 0 || store_change(store, note_moving, moves, error) == 0);
}

/* With the turn, so that no document is recalled on its way. */
bool handover_move(Store *store, const char *folder, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autoptr(GArray) moves = moves_new();
    int turn = store_take_turn(store, error);
    bool goes_on = turn >= 0;
    do {
        g_array_set_size(moves, 0);
        goes_on =
            goes_on && begin_moves(store, absolute, moves, error) && end_moves(store, moves, error);
    } while (goes_on && moves->len == MOVES_AT_ONCE);
    store_end_turn(turn);
    return goes_on;
}
