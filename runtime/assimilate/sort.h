#pragma once

typedef struct {
    long key; /* not negative */
    long item;
} YlKeyed;

/* Sorts by key in linear time, and keeps the order of equal keys. */
void yl_sort_keyed(YlKeyed *entries, long count);

/* The first of the rising `values`, from `low` up to `high`, that is not below `wanted`; or `high`.
 * It takes least time when that is near `low`. */
static inline long yl_first_from(const long *values, long low, long high, long wanted)
{
    long stride = 1;
    for (; low + stride <= high && values[low + stride - 1] < wanted; stride *= 2)
        low += stride;
    for (high = low + stride - 1 < high ? low + stride - 1 : high; low < high;) {
        long middle = (low + high) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
