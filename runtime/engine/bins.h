/* A sum that does not depend on the order of its terms.
 *
 * Each term is cut into slices at fixed places, 40 bits apart, and the slices of each bin are
 * added exactly. The total is that of the three bins from the largest term down, so it errs by
 * under 2^-80 of that term for each term added. */
#pragma once

#include <stdint.h>

enum { BIN_BITS = 40, BIN_COUNT = 54 };

/* Bins combine by adding all of their integers, once they are carried. */
typedef struct Bins {
    int64_t low[BIN_COUNT], high[BIN_COUNT]; /* in units of the bin, and 2^40 times those */
    int64_t leaders[BIN_COUNT];              /* nonzero if some term began in this bin */
    int64_t nans, plus_infinities, minus_infinities;
    int64_t guess; /* a bin that has led, or 0; it has no part in the total */
} Bins;

enum { BINS_INTEGERS = sizeof(Bins) / sizeof(int64_t) };

void yl_bins_add(Bins *bins, const double *terms, long count);
/* The same, but sooner for short rows. */
void yl_bins_add_rows(Bins *bins, const double *const *rows, long row_count, long length);
void yl_bins_merge(Bins *into, const Bins *other);
double yl_bins_total(const Bins *bins);
