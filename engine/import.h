/* `rowtree import`: turns a job of Talend Studio into one of rowtree. It only reads the Java. */
#pragma once

#include <glib.h>

/* The job's text. Free it. `target` names the output component, and may be NULL. `unsettled`
 * receives a message for each thing that has no counterpart; if there is any, the job does not
 * load. Fails with RT_ERROR_JOB if the file is no Talend job, or lacks that target. */
char *rt_import_job(const char *path, const char *target, GStrv *unsettled, GError **error);
/* The same for a file that is in memory. */
char *rt_import_text(const char *path, GBytes *text, const char *target, GStrv *unsettled,
                     GError **error);
