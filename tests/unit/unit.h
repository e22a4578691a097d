#pragma once

#include <check.h>

/* Each test program defines this. */
void add_tests(TCase *tests);
