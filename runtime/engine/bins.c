#include "bins.h"

#include <math.h>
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

/* Every term is under half a unit of the bin above `top`. */
static void slice(Bins *bins, const double *terms, long count, int top, int shift)
{
    const double first = splitter(top), second = splitter(top - 1), third = splitter(top - 2);
    uint64_t a = 0, b = 0, c = 0;
#pragma omp simd reduction(+ : a, b, c)
    for (long k = 0; k < count; k++) {
        double rest = terms[k], rounded = rest + first;
        a += bits_of(rounded);
        rest -= rounded - first;
        rounded = rest + second;
        b += bits_of(rounded);
        rest -= rounded - second;
        c += bits_of(rest + third);
    }
    deposit(bins, top + shift, (int64_t)(a - (uint64_t)count * bits_of(first)));
    deposit(bins, top + shift - 1, (int64_t)(b - (uint64_t)count * bits_of(second)));
    deposit(bins, top + shift - 2, (int64_t)(c - (uint64_t)count * bits_of(third)));
    bins->leaders[top + shift] = 1;
}

static void add_chunk(Bins *bins, const double *terms, long count)
{
    /* The exponent is in the upper half, and 32-bit maxima have vector instructions. */
    typedef int32_t __attribute__((may_alias)) Half;
    int32_t greatest = 0;
#pragma omp simd reduction(max : greatest)
    for (long k = 0; k < 2 * count; k++) {
        int32_t is_upper = (int32_t)(k & 1) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
        int32_t half = ((const Half *)terms)[k] & INT32_MAX & -is_upper;
        greatest = half > greatest ? half : greatest;
    }
    int exponent = greatest >> 20, top = (exponent + 52) / BIN_BITS;
    if (exponent == 0x7ff) {
        for (long k = 0; k < count; k++) {
            bins->nans |= isnan(terms[k]) != 0;
            bins->plus_infinities |= terms[k] == INFINITY;
            bins->minus_infinities |= terms[k] == -INFINITY;
        }
    } else if (top <= HIGHEST_PLAIN_BIN) {
        slice(bins, terms, count, top < FOLDS - 1 ? FOLDS - 1 : top, 0);
    } else {
        double scaled[CHUNK]; /* the splitter itself would overflow */
        for (long k = 0; k < count; k++)
            scaled[k] = ldexp(terms[k], -2 * BIN_BITS);
        slice(bins, scaled, count, top - 2, 2);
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
