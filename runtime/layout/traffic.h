/* The seconds that the elements of a kernel or a copy take to reach the core. */
#pragma once

#include "meter.h"

static inline double row_count(const YlBox *box, int rank)
{
    return (double)box_volume(box, rank - 1);
}

/* The innermost loop below `end` with more than one iteration, or -1. */
static inline int moving_loop(const Launch *launch, int end)
{
    const YlBox *box = &launch->space.box;
    while (--end >= 0 && box->hi[end] - box->lo[end] <= 1) {
    }
    return end;
}

double yl_kernel_traffic(Meter *meter, const Launch *launch, const YlBox *box, const YlView *views,
                         long slices);
double yl_copy_traffic(Meter *meter, const Storage *storage, const YlBox *box, bool is_written);
