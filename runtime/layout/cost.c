/* The estimator: seconds on the slowest rank, and bytes on the fullest. */
#include "yaolayout/cost.h"

#include <math.h>
#include <string.h>

double yl_cost_seconds(const YlCost *cost)
{
    double seconds = 0;
    for (int kind = 0; kind < YL_COST_COUNT; kind++)
        seconds += cost->seconds[kind];
    return seconds;
}

int yl_ranks_per_node(const YlProblem *problem)
{
    const YlMachine *machine = problem->machine;
    double room = machine->ranks_per_node >= 1 ? machine->ranks_per_node
                                               : machine->cores_per_node / problem->threads;
    return (int)fmax(1, fmin(room, problem->ranks));
}

double yl_memory_per_rank(const YlProblem *problem)
{
    return problem->machine->memory_bytes_per_node / yl_ranks_per_node(problem);
}

static int ranks_along(const YlStage *stage, int array, int d)
{
    int axis = (int)stage->axes[array][d];
    return axis == YL_NO_AXIS ? 1 : stage->grid.ranks[axis];
}

static double extent_of(const YlProblem *problem, int array, int d)
{
    return fmax(problem->sizes[problem->workload->shapes[array].extents[d]], 0);
}

static double block_bytes(const YlProblem *problem, const YlStage *stage, int array)
{
    const YlShape *shape = &problem->workload->shapes[array];
    double bytes = shape->element_bytes;
    for (int d = 0; d < shape->rank; d++)
        bytes *= ceil(extent_of(problem, array, d) / ranks_along(stage, array, d));
    return bytes;
}

static double transfer_seconds(const YlProblem *problem, double messages, double bytes)
{
    const YlMachine *machine = problem->machine;
    int sharing = yl_ranks_per_node(problem);
    bool is_local = problem->ranks <= sharing;
    return (is_local ? machine->node_latency_seconds : machine->network_latency_seconds) +
           messages * machine->message_seconds +
           bytes / (is_local ? machine->node_bandwidth : machine->network_bandwidth / sharing);
}

bool yl_needs_remap(const YlProblem *problem, int array, const YlStage *from, const YlStage *to)
{
    bool is_same_grid = memcmp(&from->grid, &to->grid, sizeof(YlGrid)) == 0;
    for (int d = 0; d < problem->workload->shapes[array].rank; d++) {
        bool is_split = ranks_along(from, array, d) > 1 || ranks_along(to, array, d) > 1;
        if (is_split && (!is_same_grid || from->axes[array][d] != to->axes[array][d]))
            return true;
    }
    return false;
}

double yl_remap_seconds(const YlProblem *problem, int array, const YlStage *from, const YlStage *to)
{
    if (!yl_needs_remap(problem, array, from, to))
        return 0;
    double peers = 1, bytes = block_bytes(problem, to, array);
    for (int d = 0; d < problem->workload->shapes[array].rank; d++)
        peers *= ceil((double)ranks_along(from, array, d) / ranks_along(to, array, d));
    return transfer_seconds(problem, peers, bytes) + 2 * bytes / problem->machine->memory_bandwidth;
}

double yl_stage_change_seconds(const YlProblem *problem)
{
    return problem->machine->launch_seconds;
}

static void price_kernel(const YlProblem *problem, const YlStage *stage, const YlStep *step,
                         YlCost *cost)
{
    const YlMachine *machine = problem->machine;
    double count = problem->sizes[step->count], points = 1, stages = 1;
    int axis_of_loop[YL_MAX_RANK], home = step->home.array;
    for (int l = 0; l < step->loop_count; l++) {
        double trips = problem->sizes[step->loops[l].trips];
        axis_of_loop[l] = YL_NO_AXIS;
        for (int d = 0; step->kind == YL_STEP_KERNEL && home != YL_NO_ARRAY &&
                        d < problem->workload->shapes[home].rank;
             d++)
            if (step->home.loops[d] == l && !step->loops[l].is_whole) {
                int ranks = ranks_along(stage, home, d);
                axis_of_loop[l] = (int)stage->axes[home][d];
                trips =
                    fmin(trips, ceil(extent_of(problem, home, d) / ranks / step->loops[l].step));
                stages += step->loops[l].is_serial || step->loops[l].is_reduction ? ranks - 1 : 0;
            }
        points *= trips;
    }
    double work = points / problem->threads *
                  (step->operations * machine->operation_seconds +
                   step->divides * machine->divide_seconds + step->calls * machine->call_seconds +
                   step->accesses * machine->access_seconds + step->sums * machine->sum_seconds);
    cost->seconds[YL_COST_ARITHMETIC] += count * work;
    cost->seconds[YL_COST_OVERHEAD] += count * machine->launch_seconds;
    cost->seconds[YL_COST_PIPELINES] +=
        count * 2 * sqrt(work * (stages - 1) * transfer_seconds(problem, 1, 0));
    for (int u = 0; u < step->use_count && step->kind == YL_STEP_KERNEL; u++) {
        const YlUse *use = &problem->workload->uses[step->first_use + u];
        double bytes = block_bytes(problem, stage, use->array);
        for (int d = 0; d < problem->workload->shapes[use->array].rank; d++) {
            int ranks = ranks_along(stage, use->array, d), loop = use->loops[d];
            if (ranks == 1 || use->mode != YL_USE_READ)
                continue;
            double plane = bytes / fmax(1, ceil(extent_of(problem, use->array, d) / ranks));
            if (loop < 0 || axis_of_loop[loop] != stage->axes[use->array][d])
                cost->seconds[YL_COST_FETCHES] +=
                    count *
                    transfer_seconds(problem, 1, loop == YL_FIXED_SUBSCRIPT ? plane : bytes);
            else if (use->low[d] || use->high[d])
                cost->seconds[YL_COST_HALOS] +=
                    count * transfer_seconds(problem, 2, plane * (use->high[d] - use->low[d]));
        }
    }
}

double yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                YlCost *costs)
{
    const YlWorkload *workload = problem->workload;
    memset(costs, 0, sizeof(YlCost) * (workload->phase_count + 1));
    for (int s = 0; s < workload->step_count; s++) {
        const YlStep *step = &workload->steps[s];
        if (step->kind <= YL_STEP_REPLICATED)
            price_kernel(problem, &stages[stage_of_phase[step->phase]], step, &costs[step->phase]);
        else
            costs[step->phase].seconds[YL_COST_COLLECTIVES] += problem->sizes[step->count] *
                                                               log2(problem->ranks) *
                                                               transfer_seconds(problem, 1, 0);
    }
    for (int k = 0; k < workload->flow_count; k++) {
        const YlFlow *flow = &workload->flows[k];
        costs[flow->to].seconds[YL_COST_REMAPS] +=
            problem->sizes[flow->count] * yl_remap_seconds(problem, flow->array,
                                                           &stages[stage_of_phase[flow->from]],
                                                           &stages[stage_of_phase[flow->to]]);
    }
    double seconds = 0;
    for (int phase = 0; phase <= workload->phase_count; phase++)
        seconds += yl_cost_seconds(&costs[phase]);
    return seconds;
}

double yl_peak_bytes(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase)
{
    double bytes = 0;
    for (int array = 0; array < problem->workload->array_count; array++)
        bytes += block_bytes(problem, &stages[stage_of_phase[0]], array);
    return bytes;
}
