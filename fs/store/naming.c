#include "store/naming.h"

#include "base/error.h"
#include "base/name_index.h"
#include "store/documents.h"

#include <limits.h>

enum { MOST_HINTS = 50000 };

struct Naming {
    Store *store;
    RtDb *db;
    const char *input;
    bool never_reuse;
    GString *path, *folder;
    char *made_folder;   /* the last one known to exist */
    GHashTable *hints;   /* for a wanted name: the index after the last one given */
    GHashTable *vacated; /* folders */
};

Naming *naming_new(Store *store, RtDb *db, const char *input, bool never_reuse)
{
    Naming *naming = g_new(Naming, 1);
    *naming = (Naming){
        .store = store,
        .db = db,
        .input = input,
        .never_reuse = never_reuse,
        .path = g_string_new(""),
        .folder = g_string_new(""),
        .hints = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .vacated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return naming;
}

void naming_free(Naming *naming)
{
    g_hash_table_unref(naming->vacated);
    g_hash_table_unref(naming->hints);
    g_string_free(naming->folder, true);
    g_string_free(naming->path, true);
    g_free(naming->made_folder);
    g_free(naming);
}

/* Leaves the path's folder in `folder`. */
static bool path_is_free(void *data, const char *path)
{
    Naming *naming = data;
    const char *name = path_name(path);
    g_string_append_len(g_string_truncate(naming->folder, 0), path, MAX(name - path - 1, 0));
    return !rt_db_number(naming->db,
                         "SELECT 1 FROM document WHERE folder = ? AND name = ? UNION ALL"
                         " SELECT 1 FROM taken WHERE path = ? AND (? OR input = ?)",
                         "tttbt", naming->folder->str, name, path, naming->never_reuse,
                         naming->input);
}

static void pick_index(Naming *naming, const Cell *cell)
{
    size_t hint = GPOINTER_TO_SIZE(g_hash_table_lookup(naming->hints, &cell->wanted));
    uint64_t index =
        rt_find_free_name(naming->path, cell->text, cell->extension, hint, path_is_free, naming);
    if (index == 0)
        return;
    if (g_hash_table_size(naming->hints) >= MOST_HINTS)
        g_hash_table_remove_all(naming->hints);
    g_hash_table_insert(naming->hints, g_memdup2(&cell->wanted, sizeof cell->wanted),
                        GSIZE_TO_POINTER(index + 1));
}

static bool refuse(const Naming *naming, const char *path, const char *reason, GError **error)
{
    g_autofree char *input = rt_printable(naming->input, strlen(naming->input));
    g_autofree char *quoted = rt_quoted(path, strlen(path));
    return rt_fail_at(error, RT_ERROR_DATA, input, 0, "the name %s %s", quoted, reason);
}

const char *naming_place(Naming *naming, const Cell *cell, const char *earlier, GError **error)
{
    if (earlier)
        g_string_assign(naming->path, earlier);
    if (!earlier || !path_is_free(naming, earlier))
        pick_index(naming, cell);
    const char *path = naming->path->str;
    if (strlen(path_name(path)) > NAME_MAX) {
        refuse(naming, path, "is over 255 bytes long; shorten the pattern or the input's name",
               error);
        return NULL;
    }
    if (g_strcmp0(naming->folder->str, naming->made_folder) != 0) {
        if (!document_make_folders(naming->store, naming->db, path, 0)) {
            refuse(naming, naming->folder->str,
                   "is needed for a folder, but a document has it; move that away", error);
            return NULL;
        }
        g_free(naming->made_folder);
        naming->made_folder = g_strdup(naming->folder->str);
    }
    return path;
}

void naming_vacate(Naming *naming, const char *path)
{
    if (strchr(path, '/'))
        g_hash_table_add(naming->vacated, path_folder(path));
}

void naming_prune(Naming *naming)
{
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, naming->vacated);
    for (void *folder; g_hash_table_iter_next(&folders, &folder, NULL);)
        document_prune_folders(naming->db, folder);
}
