/* A square root U of a Gaussian correlation that does not cross invalid cells.
 *
 * U smooths along one axis after another, each time within runs of valid cells. A pass mixes
 * cells that the earlier passes left independent, so dividing by the norm of its own weights
 * keeps the variance at exactly 1, whatever the mask. */
#pragma once

#include "assimilate/blocks.h"

typedef struct {
    long reach;          /* 0 along an axis that is left alone */
    double *inner, *end; /* weights by distance; `end` is added for an array's first and last */
    YlValue scale;       /* 1 / the norm of each cell's weights; NaN where it is invalid */
} YlPass;

typedef struct {
    const YlProblem *problem;
    int parameter;
    const YlOwner *owners;
    YlPass passes[YL_MAX_RANK];
} YlCorrelation;

/* All collective. `lengths` has one entry an axis, in cells; `valid` holds 1 or 0. */
YlCorrelation *yl_correlation_new(const YlProblem *problem, int parameter, const double *lengths,
                                  YlValue *valid);
void yl_correlation_end(YlCorrelation *correlation);
/* Replaces `value`, which is finite, with U or its transpose times it. */
void yl_correlate(YlCorrelation *correlation, YlValue *value, bool is_transposed);
