/* The estimator: seconds on the slowest rank, and bytes on the fullest. */
#include "pricing.h"

/* Scalar code does one element where the machine's figures are for a vector of them. */
enum { LANES = 3 };
enum { MOST_REPLAYS = 1000 };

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
    return (int)greater(1, lesser(room, problem->ranks));
}

double yl_memory_per_rank(const YlProblem *problem)
{
    return problem->machine->memory_bytes_per_node / yl_ranks_per_node(problem);
}

double yl_byte_seconds(const YlProblem *problem, double working_bytes, int threads)
{
    const YlMachine *machine = problem->machine;
    double sharing = yl_ranks_per_node(problem);
    double near = machine->core_cache_bytes * threads, far = machine->node_cache_bytes / sharing;
    double past_near = lesser(1, greater(0, working_bytes / near - 0.5));
    double past_far = lesser(past_near, greater(0, working_bytes / (near + far) - 0.5));
    return (past_near - past_far) / (machine->cache_bandwidth * threads) +
           past_far / lesser(machine->memory_bandwidth * threads,
                             machine->node_memory_bandwidth / sharing);
}

double yl_stage_change_seconds(const YlProblem *problem)
{
    return problem->machine->launch_seconds;
}

static Kernel place_kernel(const YlProblem *problem, const YlStage *stage, const YlStep *step)
{
    Kernel kernel = {problem,
                     stage,
                     step,
                     problem->workload->uses + step->first_use,
                     problem->sizes[step->count],
                     .points = 1};
    int home = step->home.array;
    bool is_split = step->kind == YL_STEP_KERNEL && home != YL_NO_ARRAY;
    for (int l = 0; l < step->loop_count; l++) {
        kernel.axes[l] = YL_NO_AXIS;
        kernel.trips[l] = problem->sizes[step->loops[l].trips];
    }
    for (int d = 0; is_split && d < shape_of(problem, home)->rank; d++) {
        int l = step->home.loops[d];
        if (l < 0 || step->loops[l].is_whole || stage->axes[home][d] == YL_NO_AXIS)
            continue;
        kernel.axes[l] = (int)stage->axes[home][d];
        kernel.spanned |= 1U << kernel.axes[l];
        kernel.trips[l] =
            lesser(kernel.trips[l], ceil(block_of(problem, stage, home, d) / step->loops[l].step));
    }
    for (int l = 0; l < step->loop_count; l++)
        kernel.points *= kernel.trips[l];
    return kernel;
}

static double point_seconds(const YlMachine *machine, const YlStep *step)
{
    double seconds = step->operations * machine->operation_seconds +
                     step->divides * machine->divide_seconds + step->calls * machine->call_seconds +
                     step->accesses * machine->access_seconds;
    const YlStepLoop *inner = &step->loops[step->loop_count ? step->loop_count - 1 : 0];
    if (is_ordered(inner))
        seconds =
            greater(LANES * seconds, step->carried_operations * machine->serial_operation_seconds);
    else if (inner->step > 1 || step->kind == YL_STEP_REPLICATED)
        seconds *= LANES;
    return seconds + step->sums * machine->sum_seconds +
           step->strided_accesses * machine->strided_access_seconds;
}

int yl_threads_for(const Kernel *kernel)
{
    double widest = 1;
    for (int l = 0; l < kernel->step->loop_count; l++)
        if (!is_ordered(&kernel->step->loops[l]) && kernel->step->kind == YL_STEP_KERNEL)
            widest = greater(widest, kernel->trips[l]);
    return kernel->points < YL_LEAST_THREADED_WORK ? 1
                                                   : (int)lesser(kernel->problem->threads, widest);
}

double yl_add_arithmetic(const Kernel *kernel, double points, double rows, YlCost *cost)
{
    const YlProblem *problem = kernel->problem;
    const YlStep *step = kernel->step;
    double each = point_seconds(problem->machine, step), threads = yl_threads_for(kernel);
    double fair = 1.0 / problem->ranks / problem->threads;
    for (int l = 0; l < step->loop_count; l++)
        fair *= problem->sizes[step->loops[l].trips];
    fair = lesser(fair, points / threads);
    double starts = rows * problem->machine->row_seconds * (step->use_count + step->sums + 2) / 4;
    cost->seconds[YL_COST_ARITHMETIC] += kernel->count * each * fair;
    cost->seconds[YL_COST_IMBALANCE] += kernel->count * each * (points / threads - fair);
    cost->seconds[YL_COST_OVERHEAD] += kernel->count * starts / threads;
    return (each * points + starts) / threads;
}

double yl_launch_seconds(const Kernel *kernel)
{
    const YlStep *step = kernel->step;
    return kernel->problem->machine->launch_seconds * (step->use_count + 4 * step->sums + 2) / 4;
}

/* With s strips, a pipeline of p stages takes (s + p - 1) (work / s + delay). */
double yl_strip_count(const YlProblem *problem, int phase, double stages, double points)
{
    const YlMachine *machine = problem->machine;
    double latency = remote_share(problem) > 0 ? machine->network_latency_seconds
                                               : machine->node_latency_seconds;
    double delay = machine->message_seconds + machine->launch_seconds;
    double each = 0;
    for (int s = 0; stages > 1 && s < problem->workload->step_count; s++)
        if (problem->workload->steps[s].phase == phase)
            each = greater(each, point_seconds(machine, &problem->workload->steps[s]));
    double fill = (stages - 1) * points * each / problem->threads;
    return greater(1, round(sqrt(fill / greater(delay + latency / 4, 1e-9))));
}

static void add_pipeline(const Kernel *kernel, double work, YlCost *cost)
{
    const YlProblem *problem = kernel->problem;
    const YlMachine *machine = problem->machine;
    const YlStep *step = kernel->step;
    double stages = 1, crossings = 0, face = 0, length = 1, carried = 0;
    int cut = -1; /* the loop that is cut into strips */
    for (int l = 0; l < step->loop_count; l++) {
        int ranks = ranks_of_loop(kernel, l);
        if (is_ordered(&step->loops[l]) && ranks > 1) {
            stages += ranks - 1;
            crossings +=
                ceil(ranks / yl_node_span(problem, &kernel->stage->grid, kernel->axes[l])) - 1;
            face += kernel->points / greater(kernel->trips[l], 1);
        } else if (!is_ordered(&step->loops[l]) && length < 64 && kernel->trips[l] > length) {
            length = kernel->trips[l];
            cut = l;
        }
    }
    if (stages == 1)
        return;
    for (const YlUse *use = kernel->uses; use < kernel->uses + step->use_count; use++)
        carried += use->mode == YL_USE_CARRIED ? shape_of(problem, use->array)->element_bytes : 0;
    double strips = lesser(length, yl_strip_count(problem, step->phase, stages, kernel->points));
    double bytes = face * greater(carried, 1) / strips;
    double rows = cut == step->loop_count - 1 ? kernel->points / length : face / strips;
    double delay =
        yl_packing_seconds(problem, (Traffic){1, bytes, 2 * rows, 0}) + machine->launch_seconds;
    double near = yl_flight_seconds(problem, (Traffic){1, bytes, 0, 0});
    double far = yl_flight_seconds(problem, (Traffic){1, bytes, 0, bytes});
    /* A rank waits for its last strip to leave before it sends the next. */
    double beat = greater(work / strips + delay, crossings ? far : near);
    cost->seconds[YL_COST_PIPELINES] +=
        kernel->count * ((strips - 1) * beat + stages * (work / strips + delay) - work +
                         crossings * far + (stages - 1 - crossings) * near);
}

static void price_alone(const Kernel *kernel, double working_bytes, YlCost *cost)
{
    const YlProblem *problem = kernel->problem;
    const YlStep *step = kernel->step;
    double row = step->loop_count ? greater(kernel->trips[step->loop_count - 1], 1) : 1, bytes = 0;
    double work = yl_add_arithmetic(kernel, kernel->points, kernel->points / row, cost);
    Traffic halos = {0};
    for (const YlUse *use = kernel->uses; use < kernel->uses + step->use_count; use++) {
        Width width = {0};
        bytes += use->mode == YL_USE_CARRIED ? 0 : yl_reached_bytes(kernel, use);
        yl_widen_by_use(&width, &(Width){0}, kernel, use);
        if (use->mode == YL_USE_READ && !yl_is_far(kernel, use))
            yl_add_halo(problem, kernel->stage, use, &width, &halos);
    }
    double waits = bytes * yl_byte_seconds(problem, working_bytes, yl_threads_for(kernel));
    waits = greater(
        waits - work * is_ordered(&step->loops[step->loop_count - (step->loop_count > 0)]), 0);
    cost->seconds[YL_COST_MEMORY] += kernel->count * waits;
    if (step->kind == YL_STEP_REPLICATED)
        return;
    cost->seconds[YL_COST_OVERHEAD] +=
        kernel->count * (yl_launch_seconds(kernel) +
                         (yl_threads_for(kernel) > 1) * problem->machine->barrier_seconds);
    cost->seconds[YL_COST_HALOS] += kernel->count * yl_transfer_seconds(problem, halos);
    yl_add_fetches(kernel, cost);
    add_pipeline(kernel, work + waits, cost);
}

static void price_whole_arrays(const Kernel *kernel, YlCost *cost)
{
    const YlProblem *problem = kernel->problem;
    double whole_bytes = 0;
    for (const YlUse *use = kernel->uses; use < kernel->uses + kernel->step->use_count; use++) {
        double block = block_bytes(problem, kernel->stage, use->array);
        double whole = yl_reached_bytes(kernel, use);
        if (kernel->step->kind == YL_STEP_TAPE) {
            cost->seconds[YL_COST_MEMORY] +=
                kernel->count * 3 * block *
                yl_byte_seconds(problem, kernel->count * block, problem->threads);
            cost->tape_bytes += kernel->count * block;
            continue;
        }
        double sent = greater(whole - block, 0);
        Traffic traffic = {ceil(sent / block), sent, 0, sent * remote_share(problem)};
        cost->seconds[YL_COST_FETCHES] += kernel->count * yl_transfer_seconds(problem, traffic);
        cost->seconds[YL_COST_MEMORY] +=
            kernel->count * 2 * whole * yl_byte_seconds(problem, whole, 1);
        whole_bytes += whole + sent;
    }
    cost->extra_bytes = greater(cost->extra_bytes, whole_bytes);
}

/* Each element sends a request to an owner, whom it takes three passes to find, sort and answer. */
static void price_indirect(const Kernel *kernel, YlCost *cost)
{
    enum { REQUEST_BYTES = 24, REQUEST_OPERATIONS = 40 };
    const YlProblem *problem = kernel->problem;
    int array = kernel->uses->array;
    double requests =
        block_bytes(problem, kernel->stage, array) / shape_of(problem, array)->element_bytes;
    double bytes = requests * REQUEST_BYTES, sent = bytes * (1 - 1.0 / problem->ranks);
    Traffic traffic = {problem->ranks - 1, sent, 0, bytes * remote_share(problem)};
    cost->seconds[YL_COST_OVERHEAD] +=
        kernel->count * requests * REQUEST_OPERATIONS * problem->machine->serial_operation_seconds;
    cost->seconds[YL_COST_FETCHES] += kernel->count * 2 * yl_transfer_seconds(problem, traffic);
    cost->extra_bytes = greater(cost->extra_bytes, 2 * bytes);
}

/* What the innermost serial loop around a step goes through in one trip. */
static double working_bytes(const Chain *chain, const YlStep *step)
{
    const YlProblem *problem = chain->problem;
    const YlWorkload *workload = problem->workload;
    double reached[workload->array_count + 1], bytes = 0;
    memset(reached, 0, sizeof reached);
    for (int s = step->control_first; s < step->control_end; s++) {
        const YlStep *inner = &workload->steps[s];
        Kernel kernel =
            place_kernel(problem, &chain->stages[chain->stage_of_phase[inner->phase]], inner);
        for (int u = 0; u < inner->use_count && inner->kind <= YL_STEP_REPLICATED; u++) {
            int array = kernel.uses[u].array;
            bool is_stored = shape_of(problem, array)->dead > shape_of(problem, array)->born;
            double more =
                greater(0, is_stored * yl_reached_bytes(&kernel, &kernel.uses[u]) - reached[array]);
            reached[array] += more;
            bytes += more;
        }
    }
    return bytes;
}

/* The most that the arrays alive at one time hold. */
static double array_bytes(const YlProblem *problem, const YlStage *stages,
                          const int *stage_of_phase)
{
    const YlWorkload *workload = problem->workload;
    double changes[workload->step_count + 2], bytes = 0, peak = 0;
    memset(changes, 0, sizeof changes);
    int stage_count = 0;
    for (int phase = 0; phase <= workload->phase_count; phase++)
        stage_count = (int)greater(stage_count, stage_of_phase[phase] + 1);
    for (int array = 0; array < workload->array_count; array++) {
        const YlShape *shape = &workload->shapes[array];
        double block = 0;
        for (int stage = 0; stage < stage_count; stage++)
            block = greater(block, block_bytes(problem, &stages[stage], array));
        changes[shape->born] += block;
        changes[(int)lesser(shape->dead, workload->step_count + 1)] -= block;
    }
    for (int s = 0; s <= workload->step_count; s++)
        peak = greater(peak, bytes += changes[s]);
    return peak;
}

/* The tape may take half of the free memory. Beyond that, half of its room goes to k checkpoints,
 * and r more sweeps of what has been priced so far stretch the rest (k + r choose r) times. */
static void add_replays(const Chain *chain, double held_bytes)
{
    const YlProblem *problem = chain->problem;
    YlCost *end = chain->costs + problem->workload->phase_count + 1;
    double tape = 0, trips = greater(problem->sizes[problem->workload->replay_trips], 1);
    for (const YlCost *cost = chain->costs; cost < end; cost++)
        tape += cost->tape_bytes;
    double room = greater((yl_memory_per_rank(problem) - held_bytes) / 2, 2 * tape / trips);
    if (tape <= room)
        return;
    double states = greater(1, floor(room / 2 / greater(held_bytes / 2, tape / trips)));
    double reach = room / 2;
    int sweeps = 0;
    while (reach < tape && sweeps < MOST_REPLAYS) {
        sweeps++;
        reach *= (states + sweeps) / sweeps;
    }
    for (YlCost *cost = chain->costs; cost < end; cost++) {
        cost->tape_bytes *= room / tape;
        for (int kind = 0; kind < YL_COST_COUNT; kind++)
            cost->seconds[kind] *= 1 + sweeps;
    }
}

static void price_steps(Chain *chain, double held_bytes)
{
    const YlProblem *problem = chain->problem;
    const YlWorkload *workload = problem->workload;
    yl_end_chain(chain, 0);
    for (int s = 0; s < workload->step_count; s++) {
        const YlStep *step = &workload->steps[s];
        /* A statement outside the phases follows its arrays. */
        const YlStage *stage = !step->phase && chain->stage
                                   ? chain->stage
                                   : &chain->stages[chain->stage_of_phase[step->phase]];
        Kernel kernel = place_kernel(problem, stage, step);
        YlCost *cost = &chain->costs[step->phase];
        if (step->kind == YL_STEP_KERNEL && chain->stage && stage != chain->stage)
            cost->seconds[YL_COST_REMAPS] += lesser(kernel.count, problem->sizes[step[-1].count]) *
                                             yl_stage_change_seconds(problem);
        if (s == 0 || step->control_first != step[-1].control_first ||
            step->control_end != step[-1].control_end) {
            yl_end_chain(chain, s);
            chain->working_bytes = step->control_end ? working_bytes(chain, step) : held_bytes;
        }
        if (s && s == workload->replay_end)
            add_replays(chain, held_bytes);
        if (yl_can_chain(&kernel)) {
            if (!yl_join_chain(chain, &kernel)) {
                yl_end_chain(chain, s);
                yl_join_chain(chain, &kernel);
            }
            continue;
        }
        if (step->kind != YL_STEP_TAPE &&
            (kernel.count > chain->count / 4 || step->kind == YL_STEP_KERNEL)) {
            yl_end_chain(chain, s);
            chain->first = s + 1;
            chain->stage = step->kind == YL_STEP_KERNEL ? stage : chain->stage;
        }
        if (step->kind == YL_STEP_COLLECTIVE)
            cost->seconds[YL_COST_COLLECTIVES] += kernel.count * yl_collective_seconds(problem);
        else if (step->kind == YL_STEP_INDIRECT)
            price_indirect(&kernel, cost);
        else if (step->kind == YL_STEP_GATHER || step->kind == YL_STEP_TAPE)
            price_whole_arrays(&kernel, cost);
        else
            price_alone(&kernel, chain->working_bytes, cost);
    }
    yl_end_chain(chain, workload->step_count);
}

YlEstimate yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                    YlCost *costs)
{
    const YlWorkload *workload = problem->workload;
    const YlMachine *machine = problem->machine;
    Role roles[workload->array_count + 1];
    memset(roles, 0, sizeof roles);
    memset(costs, 0, sizeof(YlCost) * (workload->phase_count + 1));
    Chain chain = {problem, stages, stage_of_phase, costs, roles, .number = 0};
    double held_bytes = array_bytes(problem, stages, stage_of_phase);
    price_steps(&chain, held_bytes);
    for (const YlFlow *flow = workload->flows; flow < workload->flows + workload->flow_count;
         flow++) {
        const YlStage *from = &stages[stage_of_phase[flow->from]],
                      *to = &stages[stage_of_phase[flow->to]];
        double seconds = from == to ? 0 : yl_remap_seconds(problem, flow->array, from, to);
        YlCost *cost = &costs[flow->to];
        cost->seconds[YL_COST_REMAPS] += problem->sizes[flow->count] * seconds;
        if (seconds > 0)
            cost->extra_bytes =
                greater(cost->extra_bytes, 3 * block_bytes(problem, to, flow->array));
    }
    YlEstimate estimate = {0};
    double extra = 0, tape = 0;
    for (YlCost *cost = costs; cost <= costs + workload->phase_count; cost++) {
        for (int kind = 0; kind < YL_COST_COUNT; kind++)
            cost->seconds[kind] *=
                kind < YL_COST_HALOS ? machine->compute_scale : machine->communication_scale;
        estimate.seconds += yl_cost_seconds(cost);
        extra = greater(extra, cost->extra_bytes);
        tape += cost->tape_bytes;
    }
    estimate.bytes = held_bytes + extra + tape;
    return estimate;
}
