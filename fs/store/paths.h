/* Paths below input/ and output/, in which the top is "". Free the results that are not const. */
#pragma once

/* "a/b" gives "a" and "b"; "b" gives "" and "b"; and back. */
char *path_folder(const char *path);
const char *path_name(const char *path);
char *path_join(const char *folder, const char *name);
