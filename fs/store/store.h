/* The folder that holds all of a mount; docs/store.md describes it. Any thread may use a store. */
#pragma once

#include "base/db.h"
#include "store/paths.h"
#include "store/recent_bodies.h"

#define INPUT_STATE_NAME "notebook.db"

typedef struct Store Store;

/* The page caches of the catalogue's connections. A reader's is SQLite's default. */
enum { READER_CACHE_KIB = 2000, WRITER_CACHE_KIB = 16000 };

/* Creates the store if need be, takes its lock, and checks the catalogue. Waits for a daemon that
 * is winding down. */
Store *store_open(const char *path, GError **error);
/* For a command: opens a store that exists, whether or not a daemon has it. It makes no bodies. */
Store *store_attach(const char *path, GError **error);
/* Clears up after runs that were cut short. Call it before any run, and only once the rest of the
 * store has been found sound. */
bool store_sweep(Store *store, GError **error);
/* Tells the next daemon that this one serves no longer, and is worth waiting for. */
void store_wind_down(Store *store);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_path(const Store *store);
/* The file of watermark.h, and what watermarks_open() found. */
int store_watermarks(const Store *store);
bool store_is_exact(const Store *store);
/* Whether a run has been recorded in it. */
bool store_was_used(const Store *store);
/* The folder of the inputs. */
int store_inputs(const Store *store);
/* Makes durable the names in an input folder ("" is the top) and above it, and the input state. */
bool store_sync_names(Store *store, const char *folder, GError **error);

/* A connection to read the catalogue with. Giving it back reports what failed meanwhile. */
RtDb *store_borrow(Store *store);
bool store_give_back(Store *store, RtDb *db, GError **error);

/* Waits until nobody else looks at the sent keys in order to change them. Returns what to end the
 * turn with, or -1. */
int store_take_turn(Store *store, GError **error);
void store_end_turn(int turn);
bool store_is_short_of_space(const Store *store);

/* Begins the one transaction that may write. End it with one of the next two. */
RtDb *store_begin(Store *store);
bool store_commit(Store *store, GError **error);
void store_rollback(Store *store);
/* Runs a small transaction that must work on a full disk, and so may be tried twice. `change`
 * returns an errno to call it off, or 0. Returns that, or the failure's errno with `error` set. */
int store_change(Store *store, int (*change)(Store *, RtDb *, void *), void *data, GError **error);
/* Within a transaction: a number for a document, folder or batch, never given before. */
int64_t store_next_id(Store *store);

/* Large documents lie in numbered files. Failures set errno. */
int store_create_body(Store *store, int64_t *number);
int store_open_body(Store *store, int64_t number, int flags);
bool store_has_body(Store *store, int64_t number);
void store_remove_body(Store *store, int64_t number);
bool store_sync_body_names(Store *store);
RecentBodies *store_recent_bodies(Store *store);
/* For a backup: between these two, body_open_even_if_aside() finds every body that is in use by
 * the first. That returns their folder, or -1. */
int store_keep_bodies(Store *store);
void store_let_bodies_go(Store *store);
/* Within a transaction: removes the file after the commit, unless a document still uses it. */
void store_release_body(Store *store, int64_t number);

/* ENOSPC or EIO. */
int error_number(const GError *error);

/* Grows after each commit that changed the rejects. Any thread may ask. */
uint64_t store_rejects_version(const Store *store);
