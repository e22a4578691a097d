/* The numbered files of a store's folder `bodies`. Failures set errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

int body_open(int folder, int64_t number, int flags);
bool body_exists(int folder, int64_t number);
void body_remove(int folder, int64_t number);

/* A backup that is under way may still need a body that the store is done with. */
void body_set_aside(int folder, int64_t number);
int body_open_even_if_aside(int folder, int64_t number);
void bodies_remove_those_aside(int folder);
