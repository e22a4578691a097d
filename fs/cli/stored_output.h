/* convert --store: the store that the runs commit to, and the moves from there to the -o folder. */
#pragma once

#include "rowtree.h"
#include "store/store.h"

/* Also ends the moves that an earlier call began. */
Store *stored_output_open(const char *path, RtJob *job, const char *job_path, GStrv params,
                          GError **error);
/* Moves all the documents that wait, and prints their paths. */
bool stored_output_move(Store *store, RtJob *job, const char *folder, GError **error);
