#include "bins.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { CHUNK = 2048, FOLDS = 3, HIGHEST_PLAIN_BIN = 51, LEAST_EXPONENT = -1074 };

static inline int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Adding this to a term rounds it to the bin's unit, and leaves the slice in the low bits. */
static inline double splitter(int bin)
{
    int64_t bits = (int64_t)(BIN_BITS * bin + 1) << 52 | 1L << 51;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void deposit(Bins *bins, int bin, int64_t units)
{
    units += bins->low[bin];
    bins->high[bin] += units >> BIN_BITS;
    bins->low[bin] = units & ((1L << BIN_BITS) - 1);
}

/* Returns false, and adds nothing, unless every term is under half a unit of the bin above. */
static bool slice(Bins *bins, const double *terms, long count, int top, int shift, bool is_sure)
{
    const double first = splitter(top), second = splitter(top - 1), third = splitter(top - 2);
    const uint64_t limit = (1UL << (BIN_BITS - 1)) - 1;
    const uint64_t lowest = bits_of(first) - limit, highest = bits_of(first) + limit;
    uint64_t a = 0, b = 0, c = 0, signs = 0;
#pragma omp simd reduction(+ : a, b, c) reduction(| : signs)
    for (long k = 0; k < count; k++) {
        double rest = terms[k], rounded = rest + first;
        a += bits_of(rounded);
        signs |= (bits_of(rounded) - lowest) | (highest - bits_of(rounded));
        rest -= rounded - first;
        rounded = rest + second;
        b += bits_of(rounded);
        rest -= rounded - second;
        c += bits_of(rest + third);
    }
    if (!is_sure && signs >> 63)
        return false;
    deposit(bins, top + shift, (int64_t)(a - (uint64_t)count * bits_of(first)));
    deposit(bins, top + shift - 1, (int64_t)(b - (uint64_t)count * bits_of(second)));
    deposit(bins, top + shift - 2, (int64_t)(c - (uint64_t)count * bits_of(third)));
    bins->leaders[top + shift] = 1;
    return true;
}

static void add_chunk(Bins *bins, const double *terms, long count)
{
    /* Nearly always the terms fit the highest bin so far, and one pass is enough. */
    if (bins->guess && slice(bins, terms, count, (int)bins->guess, 0, false))
        return;
    int exponent = 0;
    for (long k = 0; k < count; k++) {
        int own = (int)(bits_of(terms[k]) >> 52 & 0x7ff);
        exponent = own > exponent ? own : exponent;
    }
    int top = (exponent + 52) / BIN_BITS;
    if (exponent == 0x7ff) {
        for (long k = 0; k < count; k++) {
            bins->nans |= isnan(terms[k]) != 0;
            bins->plus_infinities |= terms[k] == INFINITY;
            bins->minus_infinities |= terms[k] == -INFINITY;
        }
    } else if (top <= HIGHEST_PLAIN_BIN) {
        bins->guess = top < FOLDS - 1 ? FOLDS - 1 : top;
        slice(bins, terms, count, (int)bins->guess, 0, true);
    } else {
        double scaled[CHUNK]; /* the splitter itself would overflow */
        for (long k = 0; k < count; k++)
            scaled[k] = ldexp(terms[k], -2 * BIN_BITS);
        slice(bins, scaled, count, top - 2, 2, true);
    }
}

void yl_bins_add(Bins *bins, const double *terms, long count)
{
    for (long at = 0; at < count; at += CHUNK)
        add_chunk(bins, terms + at, count - at < CHUNK ? count - at : CHUNK);
}

void yl_bins_merge(Bins *into, const Bins *other)
{
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        into->high[bin] += other->high[bin];
        deposit(into, bin, other->low[bin]);
        into->leaders[bin] |= other->leaders[bin];
    }
    into->nans |= other->nans;
    into->plus_infinities |= other->plus_infinities;
    into->minus_infinities |= other->minus_infinities;
}

double yl_bins_total(const Bins *bins)
{
    if (bins->nans || (bins->plus_infinities && bins->minus_infinities))
        return NAN;
    if (bins->plus_infinities || bins->minus_infinities)
        return bins->plus_infinities ? INFINITY : -INFINITY;
    int top = BIN_COUNT - 1;
    while (top > FOLDS - 1 && !bins->leaders[top])
        top--;
    __int128 slices[FOLDS];
    for (int k = 0; k < FOLDS; k++)
        slices[k] = (__int128)bins->high[top - k] * (1L << BIN_BITS) + bins->low[top - k];
    /* Exact down to the second bin, which leaves nothing for the last addition to cancel. */
    __int128 upper = slices[0] * (1L << BIN_BITS) + slices[1] + (slices[2] >> BIN_BITS);
    long lower = (long)(slices[2] & ((1L << BIN_BITS) - 1));
    return ldexp((double)upper + ldexp((double)lower, -BIN_BITS),
                 BIN_BITS * (top - 1) + LEAST_EXPONENT);
}
