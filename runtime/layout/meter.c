#include "meter.h"

#include "engine/chain.h"
#include "engine/state.h"
#include "guesses.h"
#include "traffic.h"

/* In launches of a kernel with four ports. */
#define TILE_SETUP 0.25
#define PIECE_SETUP 0.55
#define SLICE_SETUP 0.015
#define COPY_SETUP 0.1
#define CHAIN_SETUP 0.9
#define PAIR_SETUP 0.008 /* for each two launches of a chain */
/* The messages that a cold start of MPI is worth. */
#define COLD_MESSAGES 8

Meter *yl_meter_new(const YlProblem *problem, int rank, bool is_dry)
{
    Meter *meter = yl_allocate(sizeof *meter);
    meter->problem = *problem;
    meter->is_dry = is_dry;
    meter->rank = meter->timeline.rank = rank;
    meter->weight = meter->runs = meter->scale = meter->threads = 1;
    return meter;
}

/* Lets a simulation's clock catch up. The platform's processors do 1e9 operations a second. */
static void pay(Meter *meter)
{
#ifdef YL_SIMULATED
    if (!meter->is_dry && meter->clock > meter->paid)
        smpi_execute_flops((meter->clock - meter->paid) * meter->problem.machine->compute_scale *
                           1e9);
#endif
    meter->paid = meter->clock;
}

static void charge(Meter *meter, const Launch *launch, YlCostKind kind, double seconds)
{
    meter->clock += seconds;
    if (meter->is_dry)
        launch->account.costs[launch->account.phase].seconds[kind] +=
            seconds * launch->account.weight;
}

/* A long computation pushes the engine's and MPI's own data out of the core's cache. */
static double coldness(const Meter *meter, double last_used_at)
{
    const YlMachine *machine = meter->problem.machine;
    double idle = meter->clock - last_used_at;
    return idle / (idle + 4 * machine->core_cache_bytes / machine->cache_bandwidth);
}

static double launch_seconds(const Meter *meter, const Launch *launch)
{
    return meter->problem.machine->launch_seconds * launch->kernel->port_count / 4;
}

void yl_meter_launch(YlEngine *engine, Launch *launch)
{
    Meter *meter = engine->meter;
    meter->queue = &engine->queue;
    if (launch->kernel->phase || !meter->grid) {
        meter->phase = launch->kernel->phase;
        meter->grid = &engine->stage_grids[engine->layout->stage_of_phase[meter->phase]]->shape;
    }
    launch->account =
        (Account){meter->costs, meter->phase, meter->weight, meter->runs,
                  .point_seconds = yl_point_seconds(meter->problem.machine, &launch->kernel->work)};
    charge(meter, launch, YL_COST_OVERHEAD, launch_seconds(meter, launch));
}

bool yl_meter_sample(Meter *meter, double count)
{
    meter->scale = meter->is_dry ? count : 1;
    return meter->is_dry;
}

bool yl_meter_strip(Meter *meter, const Launch *launch, double count)
{
    meter->is_piped = yl_is_pipeline(launch);
    meter->strip_began = meter->strip_arrived = meter->clock;
    return yl_meter_sample(meter, count);
}

bool yl_meter_tile(Meter *meter, int threads, size_t buffer_bytes, Wave wave)
{
    meter->tile++;
    meter->is_in_tile = true;
    meter->threads = threads;
    meter->wave = wave;
    meter->scratch_bytes = greater(meter->scratch_bytes, (double)buffer_bytes * threads);
    double barrier = threads > 1 ? meter->problem.machine->barrier_seconds : 0;
    meter->clock += barrier * (meter->is_piped ? meter->scale : 1);
    meter->compute_seconds += barrier * (meter->is_piped ? meter->scale : 1);
    return meter->is_dry;
}

static double iterations(const Launch *launch, const YlBox *box, int l)
{
    return ceil((double)most(0, box->hi[l] - box->lo[l]) / launch->kernel->loops[l].step);
}

static double points_in(const Launch *launch, const YlBox *box)
{
    double points = 1;
    for (int l = 0; l < launch->space.rank; l++)
        points *= iterations(launch, box, l);
    return points;
}

/* The lanes that the vectors at a row's ends, or across the last rows, leave idle. */
static double idle_lanes(const YlMachine *machine, const Launch *launch, const YlBox *box,
                         int inner, double points)
{
    const YlWork *work = &launch->kernel->work;
    long widening = (long)machine->vector_bytes / 32;
    int outer = moving_loop(launch, inner);
    if (work->rows && outer >= 0) {
        long rows = box->hi[outer] - box->lo[outer];
        return points * (double)(round_up(rows, work->rows * widening) - rows) / (double)rows;
    }
    double rows = inner < 0 ? 0 : points / iterations(launch, box, inner);
    return rows * 1.5 * (double)(work->lanes * widening);
}

void yl_meter_kernel(Meter *meter, const Launch *launch, const YlBox *box, const YlView *views,
                     long slices)
{
    const YlMachine *machine = meter->problem.machine;
    const YlKernel *kernel = launch->kernel;
    double points = points_in(launch, box);
    meter->events += kernel->port_count;
    if (points == 0)
        return;
    int inner = moving_loop(launch, launch->space.rank);
    double each = launch->account.point_seconds;
    double rows = inner < 0 ? 1 : points / iterations(launch, box, inner);
    double starts = rows * yl_row_seconds(machine, kernel) +
                    each * idle_lanes(machine, launch, box, inner, points);
    double arithmetic = points * each;
    double traffic = yl_unhidden_traffic(machine, arithmetic,
                                         yl_kernel_traffic(meter, launch, box, views, slices));
    double setup = launch_seconds(meter, launch) * TILE_SETUP +
                   machine->launch_seconds * SLICE_SETUP * (double)slices;
    charge(meter, launch, YL_COST_IMBALANCE, meter->scale * arithmetic);
    charge(meter, launch, YL_COST_MEMORY, meter->scale * traffic);
    charge(meter, launch, YL_COST_OVERHEAD, meter->scale * (starts + setup));
    ((Launch *)launch)->account.points += meter->scale * points;
}

static double copy_seconds(Meter *meter, const Storage *to, const Storage *from, const YlBox *box)
{
    const YlMachine *machine = meter->problem.machine;
    int rank = to ? to->rank : from->rank;
    meter->events++;
    double seconds =
        COPY_SETUP * machine->launch_seconds + row_count(box, rank) * machine->row_seconds +
        (double)box_volume(box, rank) * machine->access_seconds +
        yl_copy_traffic(meter, from, box, false) + yl_copy_traffic(meter, to, box, true);
    meter->clock += meter->scale * seconds;
    return meter->scale * seconds;
}

void yl_meter_move(Meter *meter, const Storage *to, const Storage *from, const YlBox *box,
                   long slices)
{
    meter->compute_seconds += copy_seconds(meter, to, from, box);
    meter->compute_seconds +=
        meter->scale * (double)slices * 2 * SLICE_SETUP * meter->problem.machine->launch_seconds;
}

static void leave_tile(Meter *meter)
{
    meter->is_in_tile = false;
    meter->threads = 1;
    meter->scale = meter->is_piped ? meter->scale : 1;
    meter->tile++;
}

bool yl_meter_copy(Meter *meter, const Storage *to, const Storage *from, const YlBox *box)
{
    /* Unpacking is priced with its message. Making room for a halo is done once, as set-up. */
    bool has_source = from && from->view.data;
    if (meter->is_in_tile || (has_source && (!from->meter || box == &from->box)))
        return meter->is_dry;
    meter->tile++;
    yl_meter_move(meter, to, from, box, 1);
    return meter->is_dry;
}

void yl_meter_demand(Meter *meter, const Demand *demand, bool has_pieces)
{
    if (!meter->is_dry)
        return;
    if (has_pieces)
        yl_load_link(meter, demand);
    yl_spot_senders(meter, demand);
}

bool yl_meter_post(Meter *meter, const Traffic *traffic, bool is_sent)
{
    const YlMachine *machine = meter->problem.machine;
    Load load = {0};
    double packed = 0, message = 0, cold = coldness(meter, meter->posted_at);
    int sharing = yl_ranks_per_node(&meter->problem);
    leave_tile(meter);
    for (const Piece *piece = traffic->pieces; piece < traffic->pieces + traffic->count; piece++) {
        const Storage *storage = piece->storage;
        double bytes =
            (double)box_volume(&piece->box, storage->rank) * (double)storage->element_bytes;
        bool is_direct = bytes >= LEAST_DIRECT_BYTES;
        bool is_new = is_direct || piece == traffic->pieces || piece[-1].peer != piece->peer;
        load.messages += is_new;
        message = bytes + (is_new ? 0 : message);
        load.longest = greater(load.longest, message);
        load.bytes += bytes;
        load.remote_bytes += piece->peer / sharing == meter->rank / sharing ? 0 : bytes;
        if (!is_sent && !meter->is_piped && meter->grid)
            yl_meter_couple(meter, piece);
        packed += is_direct ? 0 : bytes;
        meter->tile++;
        meter->message_seconds +=
            copy_seconds(meter, is_sent ? NULL : storage, is_sent ? storage : NULL, &piece->box);
    }
    double messages = load.messages + (meter->is_piped ? 0 : COLD_MESSAGES * cold);
    double seconds =
        meter->scale * (messages * machine->message_seconds / 2 +
                        (double)traffic->count * PIECE_SETUP * machine->launch_seconds);
    meter->message_seconds += seconds;
    meter->clock += seconds;
    meter->meeting.leaves_node |= load.remote_bytes > 0;
    load.remote_bytes /= sharing;
    meter->meeting.lone_flight =
        greater(meter->meeting.lone_flight, yl_flight_seconds(&meter->problem, load));
    load.remote_bytes = greater(load.remote_bytes, meter->link_bytes[is_sent] / sharing);
    meter->loads[is_sent] = load;
    if (!meter->is_piped)
        *(is_sent ? &meter->meeting.targets : &meter->meeting.sources) =
            yl_peers_of(traffic, meter->rank);
    meter->buffer_bytes[is_sent] = greater(meter->buffer_bytes[is_sent], packed);
    meter->posted_at = meter->clock;
    meter->strip_arrived = is_sent ? meter->strip_arrived : meter->clock;
    pay(meter);
    return meter->is_dry;
}

static Load take_load(Meter *meter)
{
    Load in = meter->loads[0], out = meter->loads[1];
    meter->loads[0] = meter->loads[1] = (Load){0};
    meter->link_bytes[0] = meter->link_bytes[1] = 0;
    return yl_flight_seconds(&meter->problem, in) > yl_flight_seconds(&meter->problem, out) ? in
                                                                                            : out;
}

void yl_meter_wait(Meter *meter)
{
    const YlMachine *machine = meter->problem.machine;
    leave_tile(meter);
    pay(meter);
    if (meter->is_piped)
        return;
    Load load = take_load(meter);
    if (!load.bytes && !load.remote_bytes)
        return;
    Meeting *meeting = &meter->meeting;
    meeting->has_messages = true;
    meeting->posted_at = meter->posted_at;
    meeting->waited_at = meter->clock;
    meeting->flight = yl_flight_seconds(&meter->problem, load);
    meeting->overlap = load.remote_bytes > 0 ? machine->network_overlap : machine->node_overlap;
    meeting->is_eager = load.longest < YL_EAGER_BYTES;
    double wait = yl_meeting_wait(meeting);
    meter->message_seconds += wait;
    meter->hidden_seconds += meeting->flight - wait;
}

static void end_meeting(Meter *meter, MeetingKind kind)
{
    Meeting *meeting = &meter->meeting;
    if (kind != MEET_PEERS || !meeting->has_messages)
        *meeting = (Meeting){kind, .posted_at = meter->clock, .waited_at = meter->clock};
    if (meter->is_dry)
        yl_timeline_add(&meter->timeline, meeting);
    *meeting = (Meeting){0};
}

void yl_meter_meet_all(Meter *meter, int phase)
{
    yl_timeline_claim(&meter->timeline, meter->costs, phase, YL_COST_IMBALANCE, meter->weight);
    end_meeting(meter, MEET_ALL);
}

void yl_meter_tape(Meter *meter, double bytes, double total)
{
    meter->clock += meter->is_dry ? 0 : yl_tape_seconds(&meter->problem, bytes, total);
}

void yl_meter_collective(Meter *meter)
{
    meter->clock += ceil(log2(meter->problem.ranks)) * meter->problem.machine->message_seconds;
    pay(meter);
}

void yl_meter_requests(Meter *meter, const YlField *where, const YlField *array)
{
    meter->clock += yl_request_seconds(&meter->problem, where, array);
    yl_meter_collective(meter);
}

/* Work up to an even share counts as arithmetic, and the rest stays as imbalance. */
static void close_account(Meter *meter, const Launch *launch)
{
    const Account *account = &launch->account;
    double fair =
        points_in(launch, &launch->needed) / meter->problem.ranks / meter->problem.threads;
    double seconds = lesser(fair, account->points) * account->point_seconds * account->weight;
    account->costs[account->phase].seconds[YL_COST_ARITHMETIC] += seconds;
    account->costs[account->phase].seconds[YL_COST_IMBALANCE] -= seconds;
    yl_spot_iterations(meter, launch);
}

static void end_run(Meter *meter, MeetingKind kind)
{
    end_meeting(meter, kind);
    meter->compute_seconds = meter->message_seconds = meter->hidden_seconds = 0;
    meter->is_piped = false;
    meter->run++;
    leave_tile(meter);
    pay(meter);
}

static double size_of(const Launch *launch)
{
    return (1 + points_in(launch, &launch->needed)) * launch->kernel->port_count;
}

void yl_meter_ran(Meter *meter, Launch *const *launches, size_t count)
{
    YlCostKind kind = meter->is_piped ? YL_COST_PIPELINES : YL_COST_HALOS;
    const Queue *queue = meter->queue;
    double total = 0;
    meter->flushes += queue->count && queue->launches[queue->count - 1] == launches[count - 1];
    if (meter->is_piped)
        meter->message_seconds += yl_pipeline_seconds(meter, launches[0], take_load(meter));
    charge(meter, launches[0], YL_COST_OVERHEAD,
           (CHAIN_SETUP * (1 + coldness(meter, meter->ran_at)) +
            PAIR_SETUP * (double)(count * count)) *
               meter->problem.machine->launch_seconds);
    meter->ran_at = meter->clock;
    for (size_t k = 0; k < count && meter->is_dry; k++) {
        total += size_of(launches[k]);
        FOR_OPERANDS (operand, launches[k])
            if (operand->mode == YL_READ && !operand->is_near && !meter->is_piped)
                kind = YL_COST_FETCHES;
    }
    for (size_t k = 0; k < count && total > 0; k++) {
        const Account *account = &launches[k]->account;
        double share = account->weight * size_of(launches[k]) / total;
        account->costs[account->phase].seconds[YL_COST_MEMORY] += share * meter->compute_seconds;
        account->costs[account->phase].seconds[kind] += share * meter->message_seconds;
        account->costs[account->phase].hidden_seconds += share * meter->hidden_seconds;
        if (meter->meeting.has_messages)
            yl_timeline_claim(&meter->timeline, account->costs, account->phase, kind, share);
        close_account(meter, launches[k]);
    }
    end_run(meter, MEET_PEERS);
}

void yl_meter_remapped(Meter *meter)
{
    if (meter->is_dry)
        meter->costs[meter->phase].seconds[YL_COST_REMAPS] +=
            meter->weight * (meter->compute_seconds + meter->message_seconds);
    yl_meter_synchronise(meter);
    end_run(meter, MEET_ALL); /* with no claim: each stage takes its slowest rank anyway */
}
