/* Logs what becomes of the files below a folder, and what of it is synced, if $FAULT_LOG names a
 * folder for that. From the log, outbox/disk.py builds what a power cut might have left. */
#pragma once

void disk_log_start(const char *folder);

void disk_log_write(int fd);
void disk_log_sync(int fd);
void disk_log_sync_all(void);

/* These go around a change of names. The second takes what the first returned. */
int disk_log_before_naming(void);
void disk_log_after_naming(int locked);
