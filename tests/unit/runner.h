#pragma once

#include <check.h>

/* Runs the tests as one suite, and returns the exit status. */
int run_tests(const char *name, TCase *tests);
