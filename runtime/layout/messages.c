/* The price of moving cells between ranks: halos, fetches, remaps and collectives. */
#include "pricing.h"

double yl_node_span(const YlProblem *problem, const YlGrid *grid, int axis)
{
    double span = yl_ranks_per_node(problem);
    for (int inner = axis + 1; inner < problem->axis_count; inner++)
        span /= grid->ranks[inner];
    return lesser(greater(span, 1), grid->ranks[axis]);
}

double yl_packing_seconds(const YlProblem *problem, Traffic traffic)
{
    const YlMachine *machine = problem->machine;
    return traffic.messages * machine->message_seconds + traffic.rows * machine->row_seconds +
           2 * traffic.bytes / machine->cache_bandwidth;
}

double yl_flight_seconds(const YlProblem *problem, Traffic traffic)
{
    const YlMachine *machine = problem->machine;
    double local_bytes = traffic.bytes - traffic.remote_bytes;
    double local = machine->node_latency_seconds + local_bytes / machine->node_bandwidth;
    double remote = machine->network_latency_seconds +
                    traffic.remote_bytes * yl_ranks_per_node(problem) / machine->network_bandwidth;
    return greater(local_bytes > 0 ? local : 0, traffic.remote_bytes > 0 ? remote : 0);
}

double yl_transfer_seconds(const YlProblem *problem, Traffic traffic)
{
    return yl_packing_seconds(problem, traffic) + yl_flight_seconds(problem, traffic);
}

double yl_collective_seconds(const YlProblem *problem)
{
    const YlMachine *machine = problem->machine;
    double rounds = ceil(log2(problem->ranks)), local = ceil(log2(yl_ranks_per_node(problem)));
    return rounds * machine->message_seconds + local * machine->node_latency_seconds +
           (rounds - local) * machine->network_latency_seconds;
}

bool yl_needs_remap(const YlProblem *problem, int array, const YlStage *from, const YlStage *to)
{
    bool is_same_grid = memcmp(&from->grid, &to->grid, sizeof(YlGrid)) == 0;
    for (int d = 0; d < shape_of(problem, array)->rank; d++) {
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
    double peers = 1, bytes = block_bytes(problem, to, array), row_bytes = 1;
    for (int d = 0; d < shape_of(problem, array)->rank; d++) {
        double before = block_of(problem, from, array, d), after = block_of(problem, to, array, d);
        peers *= ceil(after / before - 0.05);
        row_bytes = lesser(before, after) * shape_of(problem, array)->element_bytes;
    }
    peers = greater(peers, 1);
    double sent = bytes * (1 - 1.0 / problem->ranks);
    Traffic traffic = {peers, sent, 2 * bytes / row_bytes, bytes * remote_share(problem)};
    return problem->machine->launch_seconds + yl_transfer_seconds(problem, traffic) +
           (2 * bytes + 2 * sent) * yl_byte_seconds(problem, 4 * bytes, 1);
}

bool yl_is_far(const Kernel *kernel, const YlUse *use)
{
    for (int d = 0; d < shape_of(kernel->problem, use->array)->rank; d++)
        if (ranks_along(kernel->stage, use->array, d) > 1 && !is_aligned(kernel, use, d))
            return true;
    return false;
}

static double reached_cells(const Kernel *kernel, const YlUse *use, int d)
{
    int l = use->loops[d];
    double extent = extent_of(kernel->problem, use->array, d);
    if (l < 0)
        return l == YL_FIXED_SUBSCRIPT ? 1 : extent;
    return lesser(extent, greater(kernel->trips[l], 1) * kernel->step->loops[l].step);
}

double yl_reached_bytes(const Kernel *kernel, const YlUse *use)
{
    const YlShape *shape = shape_of(kernel->problem, use->array);
    double bytes = shape->element_bytes;
    for (int d = 0; d < shape->rank; d++)
        bytes *= reached_cells(kernel, use, d);
    return bytes;
}

/* A far reference gets a copy of its box. Where few ranks own what many want, they set the pace. */
static void add_fetch(const Kernel *kernel, const YlUse *use, YlCost *cost)
{
    const YlProblem *problem = kernel->problem;
    const YlGrid *grid = &kernel->stage->grid;
    double owners = 1, fan_out = 1, nearby = 1, kept = 1, row_cells = 1;
    for (int d = 0; d < shape_of(problem, use->array)->rank; d++) {
        int ranks = ranks_along(kernel->stage, use->array, d);
        double block = block_of(problem, kernel->stage, use->array, d);
        double cells = reached_cells(kernel, use, d);
        row_cells = lesser(cells, block);
        if (ranks == 1 || is_aligned(kernel, use, d))
            continue;
        int axis = (int)kernel->stage->axes[use->array][d];
        owners *= lesser(ranks, ceil(cells / block - 0.05 * (cells > block)));
        nearby *= yl_node_span(problem, grid, axis) / ranks;
        kept /= ranks;
        double wanting = use->loops[d] == YL_FIXED_SUBSCRIPT ? ranks : 1;
        for (int l = 0; l < kernel->step->loop_count; l++)
            wanting = kernel->axes[l] == axis && kernel->step->loops[l].is_pinned ? 1 : wanting;
        fan_out *= wanting;
    }
    double bytes = yl_reached_bytes(kernel, use);
    double sent = bytes * fan_out * (owners * fan_out > 1 ? 1 - kept : 1);
    double rows = bytes / row_cells / shape_of(problem, use->array)->element_bytes;
    Traffic traffic = {owners * fan_out, sent, rows * (1 + fan_out),
                       lesser(sent, bytes * (1 - nearby))};
    double copies = (2 * bytes + 2 * sent) * yl_byte_seconds(problem, 4 * bytes, 1);
    cost->seconds[YL_COST_FETCHES] +=
        kernel->count * (yl_transfer_seconds(problem, traffic) + copies);
    cost->extra_bytes = greater(cost->extra_bytes, bytes + 2 * sent);
}

bool yl_add_fetches(const Kernel *kernel, YlCost *cost)
{
    bool has_any = false;
    for (const YlUse *use = kernel->uses; use < kernel->uses + kernel->step->use_count; use++)
        if (use->mode != YL_USE_CARRIED && yl_is_far(kernel, use)) {
            add_fetch(kernel, use, cost);
            has_any = true;
        }
    return has_any;
}

void yl_widen_by_use(Width *width, const Width *base, const Kernel *kernel, const YlUse *use)
{
    for (int d = 0; d < shape_of(kernel->problem, use->array)->rank; d++) {
        int axis = (int)kernel->stage->axes[use->array][d];
        for (int side = 0; side < 2 && is_aligned(kernel, use, d); side++) {
            int reach = side ? use->high[d] : -use->low[d];
            int cells = base->cells[side][axis] + (reach > 0 ? reach : 0);
            width->cells[side][axis] = (int)greater(width->cells[side][axis], cells);
        }
    }
}

double yl_halo_sides(const Width *width, const YlGrid *grid, int axis, bool wraps, double *cells)
{
    double below = width->cells[0][axis], above = width->cells[1][axis];
    bool has_both = grid->ranks[axis] > 2 || wraps;
    *cells = grid->ranks[axis] == 1 ? 0 : has_both ? below + above : greater(below, above);
    return lesser((below > 0) + (above > 0), grid->ranks[axis] - 1);
}

void yl_add_halo(const YlProblem *problem, const YlStage *stage, const YlUse *use,
                 const Width *width, Traffic *traffic)
{
    const YlShape *shape = shape_of(problem, use->array);
    double bytes = block_bytes(problem, stage, use->array), peers = 1;
    double row_bytes = shape->element_bytes * block_of(problem, stage, use->array, shape->rank - 1);
    for (int d = 0; d < shape->rank; d++) {
        int axis = (int)stage->axes[use->array][d];
        double block = block_of(problem, stage, use->array, d), cells = 0;
        if (axis == YL_NO_AXIS) {
            bytes /= use->loops[d] == YL_FIXED_SUBSCRIPT ? block : 1;
            continue;
        }
        double sides = yl_halo_sides(width, &stage->grid, axis, use->wraps >> d & 1, &cells);
        double face = bytes * cells / block, span = yl_node_span(problem, &stage->grid, axis);
        peers *= 1 + greater(sides, lesser(ceil(cells / block), stage->grid.ranks[axis] - 1));
        traffic->bytes += face;
        traffic->remote_bytes += span < stage->grid.ranks[axis] ? face / span : 0;
        traffic->rows += 2 * (d + 1 < shape->rank ? face : bytes * sides) / row_bytes;
        bytes += face;
    }
    traffic->messages = greater(traffic->messages, peers - 1);
}
