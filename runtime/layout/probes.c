#include "probes.h"

#include "engine/space.h"
#include "rates.h"
#include "rehearsal.h"

#include <stdlib.h>

static int largest_array(const YlProblem *problem)
{
    int largest = YL_NO_ARRAY;
    long volume = 0;
    for (int array = 0; array < problem->workload->array_count; array++) {
        YlBox box = yl_array_box(problem, array);
        if (box_volume(&box, problem->workload->arrays[array].rank) > volume) {
            volume = box_volume(&box, problem->workload->arrays[array].rank);
            largest = array;
        }
    }
    return largest;
}

/* The rank's block of an array, with a margin for each neighbour, summed over the stages. */
static double cells_of(const YlProblem *problem, const YlStage *stages, int count, int array,
                       int rank, long margin)
{
    YlBox box = yl_array_box(problem, array);
    double sum = 0;
    for (const YlStage *stage = stages; stage < stages + count; stage++) {
        Coordinates here = yl_coordinates_of(&(Grid){.shape = stage->grid}, rank);
        double cells = 1;
        for (int d = 0; d < problem->workload->arrays[array].rank; d++) {
            int axis = (int)stage->axes[array][d];
            if (axis == YL_NO_AXIS)
                continue;
            long ranks = stage->grid.ranks[axis], at = here.at[axis];
            long block = (at + 1) * box.hi[d] / ranks - at * box.hi[d] / ranks;
            cells *= (double)(block ? block + margin * (long)((at > 0) + (at + 1 < ranks)) : 0);
        }
        sum += cells;
    }
    return sum;
}

static double burden(const YlProblem *problem, const YlStage *stages, int count, int array,
                     int rank)
{
    enum { NEIGHBOUR_CELLS = 2 };
    return cells_of(problem, stages, count, array, rank, NEIGHBOUR_CELLS);
}

/* Of the ranks that follow the middle of some stage's grid, the one with most to do. */
static int busy_rank(const YlProblem *problem, const YlStage *stages, int count, int array)
{
    enum { TRIES = 8, STAGES_TRIED = 4 };
    int best = problem->ranks - 1;
    double greatest = 0;
    for (int s = 0; s < least(count, STAGES_TRIED); s++)
        for (int k = 0; k < TRIES * problem->axis_count; k++) {
            Grid grid = {.shape = stages[s].grid};
            Coordinates start = yl_coordinates_of(&grid, best);
            for (int axis = 0; axis < YL_MAX_RANK && k == 0; axis++)
                start.at[axis] = grid.shape.ranks[axis] / 2;
            int axis = k / TRIES;
            start.at[axis] = (grid.shape.ranks[axis] / 2 + k % TRIES) % grid.shape.ranks[axis];
            int rank = yl_rank_at(&grid, &start);
            double own = burden(problem, stages, count, array, rank);
            if (own > greatest) {
                greatest = own;
                best = rank;
            }
        }
    return best;
}

typedef struct {
    int rank;
    double burden, cells;
} Candidate;

static int lightest_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->burden != b->burden ? (a->burden < b->burden ? -1 : 1) : a->rank - b->rank;
}

static double unevenness_of(const Candidate *candidates, int count)
{
    double blocks = 0, sum = 0, squares = 0;
    for (const Candidate *own = candidates; own < candidates + count; own++) {
        blocks += own->cells > 0;
        sum += own->cells;
        squares += own->cells * own->cells;
    }
    return sum > 0 ? sqrt(greater(0, squares * blocks / (sum * sum) - 1)) : 0;
}

static Probes survey_node(const YlProblem *problem, const YlStage *stages, int count, int array,
                          int busy)
{
    enum { MOST_TRIES = 64 };
    const double noticeable = 0.97;
    int sharing = yl_ranks_per_node(problem), first = busy / sharing * sharing;
    if (sharing == problem->ranks)
        return (Probes){busy, busy, 0}; /* there is no link to share */
    int tries = (int)least(MOST_TRIES, least(sharing, problem->ranks - first));
    Candidate candidates[MOST_TRIES];
    for (int k = 0; k < tries; k++)
        candidates[k] = (Candidate){first + k, burden(problem, stages, count, array, first + k),
                                    cells_of(problem, stages, count, array, first + k, 0)};
    qsort(candidates, tries, sizeof *candidates, lightest_first);
    const Candidate *median = &candidates[tries / 2];
    double greatest = burden(problem, stages, count, array, busy);
    bool is_lighter = median->burden > 0 && median->burden < noticeable * greatest;
    return (Probes){busy, is_lighter ? median->rank : busy, unevenness_of(candidates, tries)};
}

/* Stages whose kernels seldom run have no say in the choice of a rank. */
Probes yl_choose_probes(const YlProblem *problem, const YlStage *stages, int count,
                        const int *stage_of_phase)
{
    const YlWorkload *workload = problem->workload;
    double runs[count], greatest = 0;
    memset(runs, 0, sizeof runs);
    for (const YlAction *action = workload->actions;
         action < workload->actions + workload->action_count; action++) {
        double *own = &runs[stage_of_phase[action->phase]];
        *own = greater(*own, action->kind == YL_ACT_LAUNCH ? problem->sizes[action->count] : 0);
        greatest = greater(greatest, *own);
    }
    YlStage busy[count];
    int kept = 0;
    for (int stage = 0; stage < count; stage++)
        if (runs[stage] * 4 >= greatest)
            busy[kept++] = stages[stage];
    int array = largest_array(problem);
    if (array == YL_NO_ARRAY)
        return (Probes){problem->ranks - 1, problem->ranks - 1, 0};
    return survey_node(problem, busy, kept, array, busy_rank(problem, busy, kept, array));
}
