/* Random damage to a text, for the parsers' fuzz tests. */
#pragma once

#include <glib.h>

long fuzz_setting(const char *name, long usual); /* from the environment */
/* A new string, with a few words or lines swapped or cut, or `scraps` (NULL-terminated) put in. */
GString *damaged(const char *original, long seed, const char *const *scraps);
