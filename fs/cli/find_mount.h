/* Checks that a folder is a live rowtree mount, for the commands that talk to one. */
#pragma once

#include "cli/commands.h"
#include "mount/mountinfo.h"
#include "store/store.h"

/* Finds the mount at a folder as the user typed it. Unless that is one of rowtree's, alive or dead,
 * it prints why and returns NULL. Free the path. */
char *find_mount(const char *folder, Mounted *mounted);

/* An ioctl() on the mount's top folder. Returns its result, or -1 with an error. `answer` may be
 * NULL.
 */
int ask_mount(const char *path, unsigned long request, MountAnswer *answer, GError **error);

/* The store in this folder, or of the mount on it. */
Store *find_store(const char *folder, GError **error);
/* Tells the daemon that has the store, if any, that a command has changed it. */
void tell_daemon(const Store *store);
