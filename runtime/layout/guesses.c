#include "guesses.h"

#include "rates.h"

enum { MOST_REPLAYS = 1000 };

static double bytes_in(const YlField *field, const YlBox *box)
{
    return (double)box_volume(box, field->space.rank) * (double)yl_type_size(field->type);
}

void yl_guess_whole(const YlProblem *problem, const YlField *field, double count, YlCost *cost)
{
    YlBox block = yl_field_block(field);
    double whole = bytes_in(field, &field->space.box), own = greater(bytes_in(field, &block), 1);
    double sent = greater(whole - own, 0);
    Load load = {lesser(ceil(sent / own), problem->ranks - 1), sent, sent * remote_share(problem),
                 0};
    cost->seconds[YL_COST_FETCHES] += count * yl_transfer_seconds(problem, load);
    cost->seconds[YL_COST_MEMORY] += count * 2 * whole * yl_byte_seconds(problem, whole);
    cost->extra_bytes += whole;
}

/* Iterations over a grid that is split like the array, as in a look down a column or upstream,
 * mostly name elements nearby. Returns how many neighbours a rank then has, or -1. */
static int neighbours_asked(const Space *where, const Space *array)
{
    int neighbours = 0;
    for (int d = 0; d < array->rank; d++) {
        if (cut_is_split(&array->cuts[d]) && yl_space_dimension(where, array->cuts[d].axis) < 0)
            return -1;
        neighbours += cut_is_split(&array->cuts[d]);
    }
    return where->rank > 1 ? neighbours : -1;
}

/* A lone rank makes one pass over its requests. Others also count them, and pack, sort and serve
 * those that go elsewhere. */
double yl_request_seconds(const YlProblem *problem, const YlField *where, const YlField *array)
{
    YlBox block = yl_field_block(where);
    double share = problem->ranks == 1                                   ? 0.06
                   : neighbours_asked(&where->space, &array->space) >= 0 ? 0.08
                                                                         : 1;
    return share * (double)box_volume(&block, where->space.rank) *
           problem->machine->request_seconds;
}

/* The ranks tell each other how many requests to expect, send them, and may answer. */
void yl_guess_indirect(const YlProblem *problem, const YlField *where, const YlField *array,
                       bool is_answered, double count, YlCost *cost)
{
    enum { REQUEST_BYTES = 24, NEAR_PER_FAR = 8 };
    YlBox block = yl_field_block(where);
    double requests = greater(1, (double)box_volume(&block, where->space.rank));
    int neighbours = neighbours_asked(&where->space, &array->space);
    double bytes = requests * REQUEST_BYTES, sent = bytes / (neighbours < 0 ? 1 : NEAR_PER_FAR);
    Load load = {lesser(neighbours < 0 ? problem->ranks - 1 : neighbours, requests),
                 sent * (1 - 1.0 / problem->ranks), sent * remote_share(problem), 0};
    cost->seconds[YL_COST_OVERHEAD] += count * yl_request_seconds(problem, where, array);
    cost->seconds[YL_COST_COLLECTIVES] += count * yl_collective_seconds(problem, 0);
    cost->seconds[YL_COST_FETCHES] +=
        count * (1 + is_answered) * yl_transfer_seconds(problem, load);
    cost->extra_bytes = greater(cost->extra_bytes, 2 * bytes);
}

/* Every rank learns the places, and then the values. */
void yl_guess_points(const YlProblem *problem, const YlField *where, double count, YlCost *cost)
{
    double points = (double)box_volume(&where->space.box, where->space.rank);
    cost->seconds[YL_COST_OVERHEAD] += count * points * problem->machine->request_seconds;
    cost->seconds[YL_COST_COLLECTIVES] += count * 2 * yl_collective_seconds(problem, 0);
}

void yl_guess_slabs(const YlProblem *problem, const YlField *field, double count, YlCost *cost)
{
    double bytes = bytes_in(field, &field->space.box) / problem->ranks;
    Load load = {problem->ranks - 1, bytes * (1 - 1.0 / problem->ranks),
                 bytes * remote_share(problem), 0};
    cost->seconds[YL_COST_REMAPS] += count * 2 * yl_transfer_seconds(problem, load);
    cost->extra_bytes += bytes;
}

void yl_guess_mapped(const YlProblem *problem, const YlField *values, const YlField *array,
                     int dimension, double count, YlCost *cost)
{
    /* All ranks share a set, whatever the grid. One that says otherwise pays for a remap. */
    int axis = array->space.cuts[dimension].axis;
    double bytes = bytes_in(array, &array->space.box) / problem->ranks;
    if (axis != YL_NO_AXIS && array->space.grid->shape.ranks[axis] < problem->ranks)
        cost->seconds[YL_COST_REMAPS] +=
            count * yl_transfer_seconds(problem, (Load){problem->ranks - 1, bytes,
                                                        bytes * remote_share(problem), 0});
    cost->seconds[YL_COST_MEMORY] +=
        count * (double)box_volume(&values->space.box, values->space.rank) *
        problem->machine->indirect_access_seconds / (problem->ranks * problem->threads);
}

/* How often a pass is run again, on average, if `ratio` tapes' worth are to be reversed. With k
 * states, r more sweeps reach (k + r choose r) of them. */
static double repeats(double ratio, double states)
{
    double reach = 1, total = 0;
    for (int sweeps = 1; reach < ratio && sweeps < MOST_REPLAYS; sweeps++) {
        total += ratio - reach;
        reach *= (states + sweeps) / sweeps;
    }
    return total / ratio;
}

void yl_guess_replays(const YlProblem *problem, double trips, double held, YlCost *first)
{
    const double libraries = 64 << 20;
    YlCost *end = first + problem->workload->phase_count + 1;
    double tape = 0;
    for (const YlCost *cost = first; cost < end; cost++)
        tape += cost->tape_bytes;
    double state = greater(held / 4, tape / trips);
    double budget = (yl_memory_per_rank(problem) - held) / 2;
    double room = greater(budget - lesser(budget / 4, greater(libraries, state)), 2 * tape / trips);
    if (tape <= room)
        return;
    double sweeps = repeats(2 * tape / room, greater(1, floor(room / 2 / state)));
    for (YlCost *cost = first; cost < end; cost++) {
        /* The tape is written only once. */
        double taping = lesser(cost->seconds[YL_COST_MEMORY],
                               cost->tape_bytes * yl_byte_seconds(problem, tape) *
                                   (1 + problem->machine->store_traffic));
        cost->tape_bytes *= room / tape;
        for (int kind = 0; kind < YL_COST_COUNT; kind++)
            cost->seconds[kind] +=
                sweeps * (cost->seconds[kind] - (kind == YL_COST_MEMORY) * taping);
    }
}
