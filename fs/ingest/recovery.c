#include "ingest/recovery.h"

#include "base/error.h"
#include "ingest/files.h"
#include "store/approval.h"
#include "store/damage.h"

typedef struct {
    Ingest *ingest;
    GHashTable *by_identity, *by_id; /* File */
    GHashTable *noted_at;            /* File, by the path in its saved state */
    GPtrArray *strangers;            /* paths whose identity no saved state has */
} Survey;

/* Until one of its paths is found, a file counts as removed. */
static void add_noted(void *data, InputState *state, const char *path)
{
    Survey *survey = data;
    Ingest *ingest = survey->ingest;
    File *file = file_new(ingest, state, false);
    g_hash_table_replace(survey->by_identity, g_strdup(state->identity), file);
    g_hash_table_replace(survey->by_id, &state->id, file);
    g_hash_table_replace(survey->noted_at, g_strdup(path), file);
    Tick ticks[] = {state->id, state->generation, state->closed, state->synced, state->touched};
    for (size_t i = 0; i < G_N_ELEMENTS(ticks); i++)
        ingest->clock = MAX(ingest->clock, ticks[i]);
}

static void add_history(Survey *survey, History *history)
{
    Ingest *ingest = survey->ingest;
    File *file = g_hash_table_lookup(survey->by_id, &history->file);
    if (!file) {
        InputState *state = input_state_new();
        state->id = history->file;
        file = file_new(ingest, state, false);
    }
    file->history = history;
    ingest->clock = MAX(ingest->clock, MAX(history->file, history->change));

    /* Two hold one name if a change of names could not be saved. The later run counts. */
    File *rival = history->holds_name ? g_hash_table_lookup(ingest->claims, history->name) : NULL;
    if (rival)
        (rival->history->change > history->change ? history : rival->history)->holds_name = false;
    if (history->holds_name)
        g_hash_table_insert(ingest->claims, g_strdup(history->name), file);
}

static void place(Survey *survey, File *file, const char *path, const struct statx *facts)
{
    file->is_folder = S_ISDIR(facts->stx_mode);
    file->size = file->settled = facts->stx_size;
    file_add_path(survey->ingest, file, path);
}

static bool survey_folder(Survey *survey, const char *folder, GError **error)
{
    Store *store = survey->ingest->store;
    g_autofree char *location = g_build_filename(store_path(store), "input", folder, NULL);
    g_autoptr(GDir) names = g_dir_open(location, 0, error);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *path = path_join(folder, name);
        struct statx facts;
        g_autofree char *identity = identity_of(survey->ingest, path, &facts);
        if (!identity)
            return rt_fail_errno(error, "cannot read %s", location);
        if (!S_ISDIR(facts.stx_mode) && !S_ISREG(facts.stx_mode))
            continue;
        File *file = g_hash_table_lookup(survey->by_identity, identity);
        if (file)
            place(survey, file, path, &facts);
        else
            g_ptr_array_add(survey->strangers, g_strdup(path));
        if (S_ISDIR(facts.stx_mode) && !survey_folder(survey, path, error))
            return false;
    }
    return names;
}

/* In a store that was copied, every file has a new identity and is known by its path. A file that
 * is not known at all may be anything, so it counts as broken. */
static void adopt(Survey *survey, const char *path)
{
    Ingest *ingest = survey->ingest;
    struct statx facts;
    g_autofree char *identity = identity_of(ingest, path, &facts);
    if (!identity)
        return;
    File *file = g_hash_table_lookup(survey->by_identity, identity);
    if (!file) {
        file = g_hash_table_lookup(survey->noted_at, path);
        if (!file || file->paths->len) {
            InputState *state = input_state_new();
            state->id = state->generation = ingest_tick(ingest);
            state->mode = (S_ISDIR(facts.stx_mode) ? 0777 : 0666) & ~ingest->options->umask;
            state->uid = ingest->options->uid;
            state->gid = ingest->options->gid;
            state->phase = S_ISDIR(facts.stx_mode) ? PHASE_CLOSED : PHASE_CHANGING;
            file = file_new(ingest, state, false);
        }
        g_free(file->state->identity);
        file->state->identity = g_strdup(identity);
        g_hash_table_replace(survey->by_identity, g_steal_pointer(&identity), file);
    }
    place(survey, file, path, &facts);
    file_save_state(ingest, file);
}

/* An input that was lost must not pass for removed: an outbox would forget what it has sent. */
static bool check_none_is_missing(const Survey *survey, GError **error)
{
    Store *store = survey->ingest->store;
    GHashTableIter noted;
    g_hash_table_iter_init(&noted, survey->noted_at);
    const char *path;
    for (const File *file; g_hash_table_iter_next(&noted, (void **)&path, (void **)&file);) {
        if (!*path || file->paths->len || !(file->state->closed || file->history) ||
            file_at(survey->ingest, path))
            continue;
        g_autofree char *name = g_strconcat("input/", path, NULL);
        if (store_is_exact(store))
            return damage_report(error, store_path(store), name, "is missing",
                                 "restore it, or put an empty file in its place");
        log_say(LOG_WARNING, "%s is gone, and counts as removed", name);
        file_note_removal(survey->ingest, file);
    }
    return true;
}

/* The last mount may have ended between a rename and its note. Backups go by the noted path. */
static void note_renames(const Survey *survey)
{
    g_autoptr(GPtrArray) files = files_list(survey->ingest);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        if (file->paths->len && g_hash_table_lookup(survey->noted_at, file_location(file)) != file)
            file_save_state(survey->ingest, file);
    }
}

/* Returns false if the finding could not be noted. */
static bool examine(Ingest *ingest, File *file, bool after_restart)
{
    InputState *state = file->state, before = *state;
    uint64_t published = file_published_length(file);
    /* After a power cut the input state may be behind the catalogue, and the bytes behind the
     * input state. */
    if (file->size < published) {
        log_say(LOG_ERR, "%s: the store is damaged: the file is shorter than what was published",
                file_location(file));
        /* Only in memory, so that the file is sound again once it is restored. */
        state->committed_size = state->closed = 0;
        state->phase = PHASE_BROKEN;
        return true;
    }
    state->committed_size = MAX(state->committed_size, published);
    if (file->size < state->committed_size ||
        (after_restart && file_is_pending(file) && state->synced < state->closed)) {
        state->committed_size = published;
        state->closed = 0;
        state->phase = PHASE_BROKEN;
    }
    if (state->phase == PHASE_CHANGING || file->size != state->committed_size)
        state->phase = PHASE_BROKEN;
    if (state->phase != before.phase && file->name)
        log_say(LOG_ERR, "%s: interrupted: it was being written when the last mount ended",
                file->name);
    return (state->phase == before.phase && state->closed == before.closed) ||
           file_save_state(ingest, file) == 0;
}

static void examine_all(Ingest *ingest)
{
    bool after_restart = input_state_outlived_boot(ingest->input_states), all_noted = true;
    g_autoptr(GPtrArray) files = files_list(ingest);
    for (size_t i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        if (file->paths->len && !file->is_folder && !examine(ingest, file, after_restart))
            all_noted = false;
    }
    if (after_restart && all_noted)
        input_state_mark_boot(ingest->input_states);
}

static void add_top(Ingest *ingest)
{
    InputState *state = input_state_new();
    state->mode = 0777 & ~ingest->options->umask;
    state->uid = ingest->options->uid;
    state->gid = ingest->options->gid;
    file_add_path(ingest, file_new(ingest, state, true), "");
}

bool recover(Ingest *ingest, GError **error)
{
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) noted_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) strangers = g_ptr_array_new_with_free_func(g_free);
    Survey survey = {ingest, by_identity, by_id, noted_at, strangers};

    add_top(ingest);
    ingest->input_states = input_state_open(ingest->store, add_noted, &survey, error);
    g_autoptr(GPtrArray) histories =
        ingest->input_states ? histories_load(ingest->store, error) : NULL;
    if (!histories)
        return false;
    for (size_t i = 0; i < histories->len; i++)
        add_history(&survey, histories->pdata[i]);
    if (!survey_folder(&survey, "", error))
        return false;
    /* A saved state has only one of a file's hard links, so that one must come first. */
    for (int is_noted = 1; is_noted >= 0; is_noted--)
        for (size_t i = 0; i < strangers->len; i++)
            if (g_hash_table_contains(noted_at, strangers->pdata[i]) == is_noted)
                adopt(&survey, strangers->pdata[i]);
    if (!check_none_is_missing(&survey, error))
        return false;
    note_renames(&survey);
    examine_all(ingest);
    approvals_sweep(store_path(ingest->store));
    return store_sweep(ingest->store, error);
}
