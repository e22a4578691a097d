#include "store/damage.h"

#include "base/error.h"
#include "store/watermark.h"

#include <sys/stat.h>

enum { PIECE_SIZE = 128 << 10 };

bool damage_report(GError **error, const char *store_path, const char *file, const char *fault,
                   const char *advice)
{
    g_autofree char *shown = rt_printable(file, strlen(file));
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO, "%s: " DAMAGE_WORDS ": %s %s; %s", store_path,
                shown, fault,
                advice ? advice : "restore the store from a backup, or name another --store");
    return false;
}

bool damage_check_present(const char *store_path, const char *database, GError **error)
{
    g_autofree char *path = g_build_filename(store_path, database, NULL);
    struct stat file;
    if (stat(path, &file) < 0)
        return damage_report(error, store_path, database, "is missing", NULL);
    return file.st_size > 0 || damage_report(error, store_path, database, "is empty", NULL);
}

bool damage_check_tables(RtDb *db, const char *store_path, const char *database, GError **error)
{
    bool is_broken = rt_db_number(db,
                                  "SELECT 1 FROM sqlite_schema, pragma_quick_check(name)"
                                  " WHERE type = 'table' AND name NOT IN ('unit', 'repeat')"
                                  " AND quick_check != 'ok'",
                                  "");
    return rt_db_check(db, error) &&
           (!is_broken || damage_report(error, store_path, database, "fails SQLite's check", NULL));
}

bool damage_check_commits(RtDb *db, const char *store_path, const char *database, uint64_t commits,
                          uint64_t watermark, GError **error)
{
    if (!rt_db_check(db, error))
        return false;
    g_autofree char *advice = g_strdup_printf(
        "restore %s-wal or the whole store; or delete the file " WATERMARKS_NAME " to go on "
        "without those changes, which can send rows again",
        database);
    return commits >= watermark ||
           damage_report(error, store_path, database, "has lost its latest changes", advice);
}

bool damage_compare(RtSpool *content, XXH128_hash_t hash, bool *is_same)
{
    *is_same = false;
    struct stat file = {0};
    if (content->fd >= 0 && fstat(content->fd, &file) < 0)
        return false;
    if ((uint64_t)file.st_size < content->file_size)
        return true;
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    char piece[PIECE_SIZE];
    bool was_read = true;
    for (uint64_t at = 0; was_read && at < rt_spool_size(content); at += sizeof piece) {
        size_t size = MIN(sizeof piece, rt_spool_size(content) - at);
        was_read = rt_spool_read(content, at, piece, size, NULL);
        if (was_read)
            XXH3_128bits_update(state, piece, size);
    }
    *is_same = was_read && XXH128_isEqual(XXH3_128bits_digest(state), hash);
    XXH3_freeState(state);
    return was_read;
}
