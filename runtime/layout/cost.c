/* The estimator: seconds on the slowest rank, and bytes on the fullest. */
#include "engine/memory.h"
#include "engine/space.h"
#include "rates.h"
#include "rehearsal.h"

#include <stdlib.h>

double yl_cost_seconds(const YlCost *cost)
{
    double seconds = 0;
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        seconds += cost->seconds[kind];
    return seconds;
}

void yl_cost_add(YlCost *sum, const YlCost *cost, double times)
{
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        sum->seconds[kind] += times * cost->seconds[kind];
    sum->hidden_seconds += times * cost->hidden_seconds;
    sum->tape_bytes += times * cost->tape_bytes;
    sum->extra_bytes = greater(sum->extra_bytes, cost->extra_bytes);
}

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

/* The rank's block of an array, with a few cells for each neighbour, summed over the stages. */
static double burden(const YlProblem *problem, const YlStage *stages, int count, int array,
                     int rank)
{
    enum { NEIGHBOUR_CELLS = 2 };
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
            cells *=
                (double)(block ? block + NEIGHBOUR_CELLS * (long)((at > 0) + (at + 1 < ranks)) : 0);
        }
        sum += cells;
    }
    return sum;
}

/* Of the ranks that follow the middle of some stage's grid, the one with most to do. */
static int busy_rank(const YlProblem *problem, const YlStage *stages, int count)
{
    enum { TRIES = 8, STAGES_TRIED = 4 };
    int array = largest_array(problem), best = problem->ranks - 1;
    double greatest = 0;
    for (int s = 0; s < least(count, STAGES_TRIED) && array != YL_NO_ARRAY; s++)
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

/* Stages whose kernels seldom run have no say in the choice of a rank. */
static int probe_rank(const YlProblem *problem, const YlStage *stages, int count,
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
    return busy_rank(problem, busy, kept);
}

/* Applies the machine's scales. Returns the bytes that the costs hold beside the engine's pool. */
static double settle_costs(const YlProblem *problem, YlCost *costs)
{
    const YlMachine *machine = problem->machine;
    YlCost total = {0};
    for (YlCost *cost = costs; cost <= costs + problem->workload->phase_count; cost++) {
        for (int kind = 0; kind < YL_COST_COUNT; kind++)
            cost->seconds[kind] =
                greater(0, cost->seconds[kind]) *
                (kind < YL_COST_HALOS ? machine->compute_scale : machine->communication_scale);
        yl_cost_add(&total, cost, 1);
    }
    return total.extra_bytes + total.tape_bytes;
}

/* Remaps hold all ranks back, so each stage takes as long as its own slowest. */
static void keep_slower_stages(const YlLayout *layout, YlCost *costs, const YlCost *others)
{
    int phases = layout->workload->phase_count + 1;
    double lead[layout->stage_count];
    memset(lead, 0, sizeof lead);
    for (int phase = 0; phase < phases; phase++)
        lead[layout->stage_of_phase[phase]] +=
            yl_cost_seconds(&others[phase]) - yl_cost_seconds(&costs[phase]);
    for (int phase = 0; phase < phases; phase++)
        if (lead[layout->stage_of_phase[phase]] > 0)
            costs[phase] = others[phase];
}

static YlEstimate price_layout(const YlProblem *problem, const YlLayout *layout,
                               const YlGrid *grids, int rank, YlCost *costs)
{
    size_t phases = problem->workload->phase_count + 1;
    memset(costs, 0, phases * sizeof(YlCost));
    Verdict verdicts[1 + MOST_RIVALS] = {yl_rehearse(problem, layout, grids, rank, costs)};
    Timeline timelines[1 + MOST_RIVALS] = {verdicts->timeline};
    int rivals = verdicts->rival_count;
    YlCost *others = yl_allocate(MOST_RIVALS * phases * sizeof(YlCost));
    for (int k = 0; k < rivals; k++) {
        verdicts[1 + k] =
            yl_rehearse(problem, layout, grids, verdicts->rivals[k], others + k * phases);
        timelines[1 + k] = verdicts[1 + k].timeline;
    }
    yl_follow_waits(timelines, 1 + rivals);
    YlEstimate estimate = {0};
    for (int k = 0; k <= rivals; k++) {
        YlCost *own = k ? others + (k - 1) * phases : costs;
        estimate.bytes = greater(estimate.bytes, verdicts[k].bytes + settle_costs(problem, own));
        estimate.effort += verdicts[k].events;
        keep_slower_stages(layout, costs, own);
        yl_timeline_free(&timelines[k]);
    }
    free(others);
    for (size_t phase = 0; phase < phases; phase++)
        estimate.seconds += yl_cost_seconds(&costs[phase]);
    return estimate;
}

YlEstimate yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                    YlCost *costs)
{
    const YlWorkload *workload = problem->workload;
    size_t arrays = workload->array_count;
    int count = 0;
    for (int phase = 0; phase <= workload->phase_count; phase++)
        count = (int)most(count, stage_of_phase[phase] + 1);
    signed char(*axes)[YL_MAX_RANK] = yl_allocate(count * arrays * sizeof *axes);
    YlPlanes *planes = yl_allocate(count * arrays * sizeof *planes);
    YlGrid *grids = yl_allocate(count * sizeof *grids);
    int *first_stage = yl_allocate(arrays * sizeof(int));
    for (int stage = 0; stage < count; stage++) {
        memcpy(axes + stage * arrays, stages[stage].axes, arrays * sizeof *axes);
        if (stages[stage].planes)
            memcpy(planes + stage * arrays, stages[stage].planes, arrays * sizeof *planes);
        grids[stage] = stages[stage].grid;
    }
    for (size_t array = 0; array < arrays; array++)
        first_stage[array] = stage_of_phase[workload->arrays[array].first_phase];
    YlLayout layout = {.axis_count = problem->axis_count,
                       .array_count = workload->array_count,
                       .stage_count = count,
                       .stage_of_phase = stage_of_phase,
                       .first_stage = first_stage,
                       .axes = (const signed char(*)[YL_MAX_RANK])axes,
                       .planes = planes,
                       .workload = workload,
                       .machine = problem->machine};
    YlEstimate estimate = price_layout(problem, &layout, grids,
                                       probe_rank(problem, stages, count, stage_of_phase), costs);
    free(first_stage);
    free(grids);
    free(planes);
    free(axes);
    return estimate;
}
