/* A rehearsal plays a workload's actions on a dry engine, as one rank would. So chains, tiles,
 * halos, pipelines, remaps and memory are priced as the engine really schedules them. */
#pragma once

#include "waits.h"

enum { MOST_RIVALS = MOST_PLAYERS - 2 }; /* beside the probes */

typedef struct {
    double bytes;
    int rivals[MOST_RIVALS], rival_count; /* ranks that may be slower */
    double events;
    Timeline timeline; /* for the caller to free */
} Verdict;

/* Adds to `costs`, one a phase from 0. */
Verdict yl_rehearse(const YlProblem *problem, const YlLayout *layout, const YlGrid *grids, int rank,
                    YlCost *costs);
/* The array's extents, cut down if there would be too many elements to count. */
YlBox yl_array_box(const YlProblem *problem, int array);
