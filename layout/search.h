/* From candidate alignments and every BLOCK distribution to the best schemes. */
#pragma once

#include "layout/scheme.h"

enum { BEST_SCHEMES = 8, MOST_STATIC_SCHEMES = 100 };

typedef struct {
    GPtrArray *schemes; /* the best, and every static one unless they are too many; unsorted */
    GPtrArray *statics; /* all that were priced and meet the pins */
    long distributions;
    bool is_exact, is_late;
    const Pin *unmet; /* if so, there are no schemes */
} Search;

Search search_schemes(const SearchSpace *space);
