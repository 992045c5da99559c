/* Feng and Nance's dominant array: the reference whose owner runs an iteration. */
#pragma once

#include "layout/alignment.h"

/* Where a kernel leaves the choice free, gives it the home with the fewest remote accesses under
 * its phase's own alignment. Returns whether any changed, which leaves `workload` out of date. */
bool choose_homes(Context *context, const Arrays *arrays, const Workload *workload,
                  const Alignments *alignments);
