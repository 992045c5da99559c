#pragma once

#include "jobs/results.h"

/* Collective. Checks that the results are finite, prints the scalars, and writes them all to
 * --out as NetCDF-4: from rank 0, a slab at a time. */
void yl_deliver(YlInputs *inputs, YlResults *results);
