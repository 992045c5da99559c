/* One iteration at a time of projected L-BFGS, or of Gauss-Newton. All of it is collective. */
#pragma once

#include "assimilate/objective.h"

enum { YL_MOST_PAIRS = 10 };

/* A step, and the change of the gradient over it. */
typedef struct {
    YlValue *step, *change;
} YlPair;

typedef struct {
    YlObjective *objective;
    YlPoint best;
    int pair_count;
    YlPair pairs[YL_MOST_PAIRS]; /* oldest first */
    long iterations;
    double *history; /* J at the first guess and after each iteration */
} YlMinimiser;

/* Takes over `first`. */
YlMinimiser yl_minimiser_new(YlObjective *objective, YlPoint first);
void yl_minimiser_end(YlMinimiser *minimiser);

/* Leaves out what bounds hold in place. */
double yl_gradient_norm(const YlMinimiser *minimiser);

/* Each returns false if it finds no lower point. The inner iterations of the second do not try to
 * bring the gradient's norm far below `goal`. */
bool yl_lbfgs_iterate(YlMinimiser *minimiser);
bool yl_gauss_newton_iterate(YlMinimiser *minimiser, double goal);
