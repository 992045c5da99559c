/* The ranks that the estimator plays first, chosen by the size of their blocks. */
#pragma once

#include "yaolayout/cost.h"

typedef struct {
    int busy;          /* near the middle of the grid, with a block as thick as any there */
    int usual;         /* like most on its node; the same rank, unless they have less to do */
    double unevenness; /* of the blocks on that node: their standard deviation over their mean */
} Probes;

Probes yl_choose_probes(const YlProblem *problem, const YlStage *stages, int count,
                        const int *stage_of_phase);
