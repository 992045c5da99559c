#include "rates.h"

#include <string.h>

int yl_ranks_per_node(const YlProblem *problem)
{
    const YlMachine *machine = problem->machine;
    double room = machine->ranks_per_node >= 1 ? machine->ranks_per_node
                                               : machine->cores_per_node / problem->threads;
    return (int)greater(1, lesser(room, problem->ranks));
}

double yl_memory_per_rank(const YlProblem *problem)
{
    return problem->machine->memory_bytes_per_node / yl_ranks_per_node(problem);
}

/* In a vector's loads. The compiler keeps a few registers for constants. */
static double spills(const YlMachine *machine, const YlWork *work)
{
    enum { LOADS_A_VALUE = 9 };
    return LOADS_A_VALUE * greater(0, work->registers - (machine->vector_bytes < 64 ? 12 : 28));
}

static double wait_seconds(const YlMachine *machine, const YlWork *work)
{
    const double usual_in_flight = 256;
    double lanes = work->is_scalar ? 1 : machine->vector_bytes / sizeof(double);
    return machine->serial_operation_seconds *
           greater(work->carried_operations,
                   work->stalls / lanes * usual_in_flight / machine->operations_in_flight);
}

static double cube(double value)
{
    return value * value * value;
}

/* Additions, loads and divisions have units of their own, so the busiest counts most. */
double yl_point_seconds(const YlMachine *machine, const YlWork *work)
{
    double slowdown = work->is_scalar ? machine->scalar_slowdown : 1;
    /* One division or call takes no longer than a vector of them. */
    double lone = lesser(slowdown, machine->vector_bytes / sizeof(double));
    double operations = work->operations + (machine->vector_bytes < 64) * work->emulations;
    double adds = slowdown * operations * machine->operation_seconds +
                  lone * work->calls * machine->call_seconds +
                  work->lone_calls * machine->lone_call_seconds;
    double loads =
        slowdown * ((work->accesses + spills(machine, work)) * machine->access_seconds +
                    work->shifts * machine->shift_seconds + work->picks * machine->pick_seconds);
    double divides = lone * work->divides * machine->divide_seconds;
    return cbrt(cube(adds) + cube(loads) + cube(divides) + cube(wait_seconds(machine, work))) +
           work->sums * machine->sum_seconds;
}

double yl_row_seconds(const YlMachine *machine, const YlKernel *kernel)
{
    return machine->row_seconds * (kernel->port_count + 2) / 4;
}

/* No cache is quite full or quite empty, so misses set in gradually. */
static double miss_share(double distance, double capacity, int steepness)
{
    double odds = __builtin_powi(distance / capacity, steepness);
    return odds / (1 + odds);
}

/* Not all of a window lies between two uses, so a core's own cache overflows the more gently. */
double yl_byte_seconds(const YlProblem *problem, double distance)
{
    const double first_cache_bytes = 32 << 10;
    const YlMachine *machine = problem->machine;
    double cores = (double)yl_ranks_per_node(problem) * problem->threads;
    double shared_bytes = machine->node_cache_bytes * machine->node_cache_share / cores;
    double past_first = miss_share(distance, first_cache_bytes, 3);
    double past_own = lesser(past_first, miss_share(distance, machine->core_cache_bytes, 2));
    double past_all =
        lesser(past_own, miss_share(distance, machine->core_cache_bytes + shared_bytes, 4));
    return (past_first - past_own) / machine->core_cache_bandwidth +
           (past_own - past_all) / machine->cache_bandwidth +
           past_all / lesser(machine->memory_bandwidth, machine->node_memory_bandwidth / cores);
}

/* The more a kernel computes beside its traffic, the better it fetches ahead. */
double yl_unhidden_traffic(const YlMachine *machine, double arithmetic, double traffic)
{
    double together = hypot(arithmetic, traffic);
    double exposed =
        (1 - machine->traffic_overlap) * (traffic < arithmetic ? traffic / arithmetic : 1);
    return together - arithmetic + exposed * (arithmetic + traffic - together);
}

double yl_tape_seconds(const YlProblem *problem, double bytes, double total)
{
    return bytes * problem->machine->tape_traffic * yl_byte_seconds(problem, total);
}

/* Within a node, messages travel side by side as far as no processor has to copy them. */
double yl_flight_seconds(const YlProblem *problem, Load load)
{
    const YlMachine *machine = problem->machine;
    double local_bytes = load.bytes - load.remote_bytes;
    double longest = load.longest ? load.longest : load.bytes / greater(load.messages, 1);
    double in_turn = local_bytes - machine->node_overlap * greater(0, local_bytes - longest);
    double local = machine->node_latency_seconds + in_turn / machine->node_bandwidth;
    double remote = machine->network_latency_seconds +
                    load.remote_bytes * yl_ranks_per_node(problem) / machine->network_bandwidth;
    return greater(local_bytes > 0 ? local : 0, load.remote_bytes > 0 ? remote : 0);
}

double yl_transfer_seconds(const YlProblem *problem, Load load)
{
    return load.messages * problem->machine->message_seconds +
           4 * load.bytes * yl_byte_seconds(problem, 4 * load.bytes) +
           yl_flight_seconds(problem, load);
}

/* In each round between nodes, all the ranks of a node send through its link. */
double yl_collective_seconds(const YlProblem *problem, double bytes)
{
    const YlMachine *machine = problem->machine;
    double sharing = yl_ranks_per_node(problem);
    double rounds = ceil(log2(problem->ranks)), local = ceil(log2(sharing));
    return rounds * machine->message_seconds +
           local * (machine->node_latency_seconds + bytes / machine->node_bandwidth) +
           (rounds - local) *
               (machine->network_latency_seconds + bytes * sharing / machine->network_bandwidth);
}

double yl_stage_change_seconds(const YlProblem *problem)
{
    return problem->machine->launch_seconds;
}

/* With s strips, a pipeline of p stages takes (s + p - 1) (work / s + delay). */
double yl_strip_count(const YlProblem *problem, const YlKernel *kernel, double stages,
                      double points, double cut_rows)
{
    const YlMachine *machine = problem->machine;
    double latency = remote_share(problem) > 0 ? machine->network_latency_seconds
                                               : machine->node_latency_seconds;
    double point_bytes = (double)kernel->port_count * sizeof(double);
    double byte = yl_byte_seconds(problem, points * point_bytes / problem->threads);
    double restart =
        yl_row_seconds(machine, kernel) + kernel->port_count * machine->gap_bytes * byte;
    double delay = machine->message_seconds + machine->launch_seconds + latency / 4 +
                   cut_rows * restart / problem->threads;
    double point = hypot(yl_point_seconds(machine, &kernel->work), point_bytes * byte);
    double fill = (stages - 1) * points * point;
    return greater(1, round(sqrt(fill / problem->threads / greater(delay, 1e-9))));
}

static int ranks_along(const YlStage *stage, int array, int d)
{
    int axis = (int)stage->axes[array][d];
    return axis == YL_NO_AXIS ? 1 : stage->grid.ranks[axis];
}

static double block_of(const YlProblem *problem, const YlStage *stage, int array, int d)
{
    double extent = problem->sizes[problem->workload->arrays[array].extents[d]];
    return ceil(greater(extent, 1) / ranks_along(stage, array, d));
}

bool yl_needs_remap(const YlProblem *problem, int array, const YlStage *from, const YlStage *to)
{
    for (int d = 0; d < problem->workload->arrays[array].rank; d++)
        if ((ranks_along(from, array, d) > 1 || ranks_along(to, array, d) > 1) &&
            (from->axes[array][d] != to->axes[array][d] ||
             memcmp(from->grid.ranks, to->grid.ranks, sizeof to->grid.ranks) != 0))
            return true;
    return false;
}

double yl_remap_seconds(const YlProblem *problem, int array, const YlStage *from, const YlStage *to)
{
    if (!yl_needs_remap(problem, array, from, to))
        return 0;
    const YlArray *shape = &problem->workload->arrays[array];
    double peers = 1, bytes = (double)yl_type_size(shape->type), row_bytes = 1;
    for (int d = 0; d < shape->rank; d++) {
        double before = block_of(problem, from, array, d), after = block_of(problem, to, array, d);
        peers *= ceil(after / before - 0.05);
        row_bytes = lesser(before, after) * (double)yl_type_size(shape->type);
        bytes *= after;
    }
    Load load = {greater(peers, 1), bytes * (1 - 1.0 / problem->ranks),
                 bytes * remote_share(problem), 0};
    return problem->machine->launch_seconds + yl_transfer_seconds(problem, load) +
           2 * bytes / row_bytes * problem->machine->row_seconds;
}
