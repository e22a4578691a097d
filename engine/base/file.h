/* Reads and writes that finish or fail, and files that leave no trace. Failures set errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

bool rt_write_all(int fd, const void *bytes, size_t size);
bool rt_pwrite_all(int fd, const void *bytes, size_t size, off_t offset);
/* A file that ends too soon is EIO. */
bool rt_pread_all(int fd, void *bytes, size_t size, off_t offset);
/* A file with no name, open to read and write; or -1. */
int rt_scratch_file(const char *folder);
