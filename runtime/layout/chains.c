/* The price of parallel kernels that run together, over several passes of their loop. */
#include "pricing.h"

/* A border across the rows wastes the rest of its vectors and cache lines: about so many cells. */
enum { SHORT_ROW_CELLS = 12 };

static Role *role_of(const Chain *chain, int array)
{
    Role *role = &chain->roles[array];
    if (role->chain != chain->number)
        *role = (Role){.chain = chain->number};
    return role;
}

bool yl_can_chain(const Kernel *kernel)
{
    for (int l = 0; l < kernel->step->loop_count; l++)
        if (is_ordered(&kernel->step->loops[l]))
            return false;
    return kernel->step->kind == YL_STEP_KERNEL;
}

bool yl_join_chain(Chain *chain, const Kernel *kernel)
{
    const YlStep *step = kernel->step;
    int last_axis = step->loop_count ? kernel->axes[step->loop_count - 1] : YL_NO_AXIS, depth = 0;
    unsigned tileable = chain->tileable & kernel->spanned, outer = chain->outer;
    if (last_axis != YL_NO_AXIS && kernel->problem->axis_count > 1)
        outer &= ~(1U << last_axis);
    for (const YlUse *use = kernel->uses; use < kernel->uses + step->use_count; use++) {
        const Role *role = role_of(chain, use->array);
        if (role->is_written && (use->wraps || yl_is_far(kernel, use)))
            return false;
        for (int d = 0; d < shape_of(kernel->problem, use->array)->rank; d++) {
            int axis = (int)kernel->stage->axes[use->array][d];
            if (is_aligned(kernel, use, d))
                depth = (int)greater(depth, role->depth + greater(-use->low[d], use->high[d]));
            else if (role->is_written && axis != YL_NO_AXIS)
                tileable &= ~(1U << axis);
        }
    }
    if (chain->length && (chain->length == YL_MOST_LAUNCHES || kernel->stage != chain->stage ||

                          depth > YL_WIDEST_HALO || !(tileable & outer)))
        return false;
    for (const YlUse *use = kernel->uses; use < kernel->uses + step->use_count; use++) {
        Role *role = role_of(chain, use->array);
        role->is_read_far |= use->wraps || yl_is_far(kernel, use);
        role->bytes = greater(role->bytes, yl_reached_bytes(kernel, use));
        if (use->mode == YL_USE_WRITE) {
            role->is_written = true;
            role->is_temporary = use->is_temporary;
            role->depth = depth;
        }
    }
    chain->kernels[chain->length] = *kernel;
    if (!chain->length++ || kernel->points > chain->largest.points)
        chain->largest = *kernel;
    chain->stage = kernel->stage;
    chain->count = greater(chain->count, kernel->count);
    chain->tileable = tileable;
    chain->outer = outer;
    return true;
}

/* Pulls widths back through one pass. Gives each kernel's, and returns the widest of the inputs'.
 */
static Width pull_widths(const Chain *chain, const Kernel *kernels, Width *widths)
{
    Width deepest = {0};
    for (int k = chain->length - 1; k >= 0; k--) {
        const Kernel *kernel = &kernels[k];
        widths[k] = (Width){0};
        for (const YlUse *use = kernel->uses; use < kernel->uses + kernel->step->use_count; use++) {
            Role *role = role_of(chain, use->array);
            if (use->mode == YL_USE_WRITE) {
                yl_widen_by_use(&widths[k], &role->width, kernel, use);
                role->input = NULL;
            } else {
                yl_widen_by_use(&role->width, &widths[k], kernel, use);
                yl_widen_by_use(&deepest, &widths[k], kernel, use);
                role->input = use;
            }
        }
    }
    return deepest;
}

/* Another pass saves a trip through memory and a round of messages, but deepens the overlap. */
static double count_passes(const Chain *chain, const Width *deepest)
{
    const YlProblem *problem = chain->problem;
    const YlWorkload *workload = problem->workload;
    const YlStep *step = chain->largest.step;
    const YlTuning tuning = YL_TUNING;
    for (int s = chain->first; s < chain->end; s++)
        for (int u = 0; u < workload->steps[s].use_count; u++) {
            const Role *role =
                role_of(chain, workload->uses[workload->steps[s].first_use + u].array);
            if (role->is_written && role->is_read_far)
                return 1;
        }
    if (chain->first > step->control_first || chain->end < step->control_end)
        return 1;
    double cells = 1;
    for (int l = 0; l < step->loop_count; l++)
        cells *= chain->largest.trips[l];
    if (problem->ranks == 1 && cells <= (double)(problem->threads * tuning.cached_cells))
        return 1;
    double passes = lesser(problem->sizes[step->repeats], (double)tuning.passes);
    passes = lesser(passes, (double)YL_MOST_LAUNCHES / chain->length);
    for (int l = 0; l < step->loop_count; l++) {
        int axis = chain->largest.axes[l], threads = l ? 1 : problem->threads;
        double allowed = (double)tuning.depth[step->loop_count > 2];
        if (axis == YL_NO_AXIS || !(deepest->cells[0][axis] + deepest->cells[1][axis]))
            continue;
        if (ranks_of_loop(&chain->largest, l) * threads > 1)
            allowed =
                lesser(allowed, chain->largest.trips[l] / threads / (double)tuning.block_per_depth);
        passes =
            lesser(passes, allowed / greater(deepest->cells[0][axis], deepest->cells[1][axis]));
    }
    return greater(1, floor(passes));
}

static Width deepened(Width width, const Width *deepest, int passes)
{
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < YL_MAX_RANK; axis++)
            width.cells[side][axis] += passes * deepest->cells[side][axis];
    return width;
}

/* The rank's edges, the cuts between inner region and border, threads and cache tiles each make
 * the kernel repeat its width. Returns the seconds of one run. */
static double price_link(const Chain *chain, const Kernel *kernel, const Width *width,
                         const Width *deepest, double passes)
{
    const YlStep *step = kernel->step;
    YlCost *cost = &chain->costs[step->phase];
    double points = 1, rows = 1, tiles = 1;
    for (int l = 0; l < step->loop_count; l++) {
        int axis = kernel->axes[l];
        double trips = kernel->trips[l], sides = 0, cells = 0;
        if (axis != YL_NO_AXIS && !step->loops[l].is_pinned && trips > 0) {
            sides = yl_halo_sides(deepest, &kernel->stage->grid, axis, false, &cells);
            double overlap = width->cells[0][axis] + width->cells[1][axis] +
                             (passes - 1) / 2 * (deepest->cells[0][axis] + deepest->cells[1][axis]);
            double cuts = l ? 0 : yl_threads_for(kernel) - 1;
            if (l == 1 && step->loop_count > 2)
                cuts = floor(kernel->points / kernel->trips[0] / YL_TILE_PLANE_CELLS);
            trips += overlap * (1.5 * sides + cuts) / step->loops[l].step;
            trips += l + 1 == step->loop_count ? sides * SHORT_ROW_CELLS : 0;
        }
        rows = points * (1 + sides);
        points *= trips;
        tiles += sides;
    }
    cost->seconds[YL_COST_OVERHEAD] += kernel->count * yl_launch_seconds(kernel) * (3 + tiles) / 4;
    return yl_add_arithmetic(kernel, points, rows, cost) * kernel->count /
           greater(chain->count, 1e-30);
}

/* What one run of the chain moves, once for each array. */
typedef struct {
    double memory_bytes, second_copies;
    Traffic halos;
} Movement;

static void add_movement(const Chain *chain, const YlUse *use, const Width *deepest, double passes,
                         Movement *movement)
{
    Role *role = role_of(chain, use->array);
    bool is_kept = role->is_written && !role->is_temporary;
    bool is_moved = is_kept && memcmp(deepest, &(Width){0}, sizeof *deepest) != 0;
    movement->memory_bytes += role->bytes * ((role->input != NULL) + is_kept + is_moved);
    movement->second_copies += is_moved ? role->bytes : 0;
    if (role->bytes > 0 && role->input && !role->input->is_constant) {
        Width width = deepened(role->width, deepest, (int)passes - 1);
        yl_add_halo(chain->problem, chain->stage, role->input, &width, &movement->halos);
    }
    role->bytes = 0;
}

/* What the kernels have in common is shared out by their work. */
static void price_chain(const Chain *chain, const Kernel *kernels)
{
    const YlProblem *problem = chain->problem;
    const YlMachine *machine = problem->machine;
    Width widths[chain->length], deepest = pull_widths(chain, kernels, widths);
    double passes = count_passes(chain, &deepest), works[chain->length], work = 1e-30, inner = 1;
    Movement movement = {0};
    for (int k = 0; k < chain->length; k++) {
        const Kernel *kernel = &kernels[k];
        work += works[k] = price_link(chain, kernel, &widths[k], &deepest, passes);
        inner *= !yl_add_fetches(kernel, &chain->costs[kernel->step->phase]);
        for (int u = 0; u < kernel->step->use_count; u++)
            add_movement(chain, &kernel->uses[u], &deepest, passes, &movement);
    }
    for (int l = 0; l < chain->largest.step->loop_count; l++) {
        double cells = 0;
        if (chain->largest.axes[l] != YL_NO_AXIS)
            yl_halo_sides(&deepest, &chain->stage->grid, chain->largest.axes[l], false, &cells);
        inner *= greater(0, 1 - passes * cells / greater(chain->largest.trips[l], 1));
    }
    int threads = yl_threads_for(&chain->largest);
    double waits = movement.memory_bytes * yl_byte_seconds(problem, chain->working_bytes, threads);
    double overlap =
        movement.halos.remote_bytes > 0 ? machine->network_overlap : machine->node_overlap;
    double hidden = overlap * lesser(yl_flight_seconds(problem, movement.halos),
                                     inner * (work * passes + waits));
    for (int k = 0; k < chain->length; k++) {
        YlCost *cost = &chain->costs[kernels[k].step->phase];
        double runs = chain->count / passes * works[k] / work;
        cost->seconds[YL_COST_MEMORY] += runs * waits;
        cost->seconds[YL_COST_OVERHEAD] += runs * 2 * (threads > 1) * machine->barrier_seconds;
        cost->seconds[YL_COST_HALOS] +=
            runs * (yl_transfer_seconds(problem, movement.halos) - hidden);
        cost->hidden_seconds += runs * hidden;
        cost->extra_bytes =
            greater(cost->extra_bytes, movement.second_copies + 3 * movement.halos.bytes);
    }
}

void yl_end_chain(Chain *chain, int end)
{
    chain->end = end;
    if (chain->length)
        price_chain(chain, chain->kernels);
    chain->number++;
    chain->first = end;
    chain->length = 0;
    chain->count = 0;
    chain->tileable = chain->outer = ~0U;
}
