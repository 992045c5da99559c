/* The coordinates of one set, of which each rank holds a block. */
#pragma once

#include "mesh/partition.h"

enum { YL_MOST_COORDINATES = 3 };

typedef struct {
    int set, dimensions;
    long size, first, count; /* the set's, and the block's */
    double *along[YL_MOST_COORDINATES];
} YlPoints;

/* Reads block `block` of `blocks` from the last of `files` that has the variables. `names` are as
 * in "x,y", or empty for the usual ones. */
bool yl_read_points(const char *const *files, const char *names, const YlTopology *topology,
                    int block, int blocks, YlPoints *points, char *fault);
void yl_points_free(YlPoints *points);

/* Makes each value the sum, or the greatest, of those of all blocks. */
typedef void YlCombiner(double *values, long count, bool is_sum, void *context);

/* Recursive coordinate bisection. Returns the block's owners. `combine` is NULL for one block. */
int *yl_bisect(const YlPoints *points, int parts, YlCombiner *combine, void *context);
