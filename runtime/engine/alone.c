/* Runs a launch that cannot join a chain: a recurrence, an ordered sum, or a strided store.
 * Along split axes, the first two flow through the ranks as a pipeline. */
#include "launch.h"
#include "state.h"

/* Whether an iteration could find this read's old value already overwritten. */
static bool is_hazard(const Launch *launch, const Operand *read, const Operand *write)
{
    YlBox reached = operand_image(launch, read, &launch->space.box);
    YlBox written = operand_image(launch, write, &launch->space.box);
    int rank = read->field->space.rank;
    if (!read->wraps && !box_meets(&reached, &written, rank))
        return false;
    if (read->variable != write->variable)
        return true;
    for (int d = 0; d < rank; d++) {
        const Index *a = &read->indices[d], *b = &write->indices[d];
        if (a->kind != b->kind || a->loop != b->loop || a->scale != b->scale || a->period ||
            a->divisor > 1)
            return true;
        const YlLoop *loop = a->kind == YL_ALONG ? &launch->kernel->loops[a->loop] : NULL;
        long ahead = !loop || loop->kind != YL_SERIAL ? 0
                     : loop->is_descending            ? -a->scale
                                                      : a->scale;
        if (written.hi[d] - written.lo[d] > 1 &&
            ((a->low < b->low && ahead >= 0) || (a->high > b->low && ahead <= 0)))
            return true;
    }
    return false;
}

static bool may_overwrite(const Launch *launch, const Operand *write)
{
    int held = 1;
    FOR_OPERANDS (read, launch) {
        if (read->mode != YL_READ || read->field != write->previous)
            continue;
        if (is_hazard(launch, read, write))
            return false;
        held++;
    }
    return write->previous->references == held;
}

static Demand carried_demand(const Launch *launch, const Operand *operand, const YlBox *box)
{
    Demand demand = {.field = operand->field, .space = launch->space};
    demand.space.box = *box;
    memcpy(demand.indices, operand->indices, sizeof demand.indices);
    for (int l = 0; l < launch->space.rank; l++) {
        const YlLoop *loop = &launch->kernel->loops[l];
        const Cut *cut = &launch->space.cuts[l];
        if (loop->kind != YL_PARALLEL && cut_is_split(cut))
            demand.flow[cut->axis] = loop->is_descending == (cut->scale < 0) ? 1 : -1;
    }
    return demand;
}

/* What this rank's iterations will read of the new value. */
static YlBox carried_need(const Launch *launch, const Operand *write)
{
    YlBox need = {0};
    FOR_OPERANDS (operand, launch)
        if (operand->mode == YL_CARRIED && operand->field == write->field) {
            Demand demand = carried_demand(launch, operand, &launch->space.box);
            YlBox own = yl_demand_need(&demand);
            box_cover(&need, &own, write->field->space.rank);
        }
    return need;
}

static void fetch_reads(YlEngine *engine, Launch *launch)
{
    FOR_OPERANDS (write, launch)
        if (write->previous && may_overwrite(launch, write)) {
            YlBox need = carried_need(launch, write);
            yl_field_make_room(engine, write->previous, &need);
        }
    FOR_OPERANDS (read, launch)
        if (read->mode == YL_READ && read->is_near && !read->field->is_zero) {
            YlBox block = yl_space_block(&launch->space, &launch->space.grid->here, NULL);
            YlBox need = operand_image(launch, read, &block), kept = read->field->storage.box;
            /* A subscript far out of bounds is under a guard, and gets a small copy instead. */
            if (!read->unaligned_axes && box_meets(&need, &kept, read->field->space.rank))
                yl_field_make_room(engine, read->field, &need);
        }
    FOR_OPERANDS (read, launch)
        if (read->mode == YL_READ)
            yl_fetch(engine, launch, read);
    yl_exchange_run(engine);
}

/* Starts the new value as the old one, in its memory if nobody else needs that. */
static void start_write(YlEngine *engine, const Launch *launch, const Operand *write)
{
    YlField *field = write->field, *old = write->previous;
    if (old && may_overwrite(launch, write)) {
        field->storage = old->storage;
        old->storage.memory = (Memory){0};
        return;
    }
    YlBox need = carried_need(launch, write), pieces[2 * YL_MAX_RANK];
    field->storage = yl_field_storage(engine, field, &need);
    YlBox written = operand_image(launch, write, &launch->space.box), block = yl_field_block(field);
    bool is_dense = !launch->is_strided && box_volume(&written, field->space.rank) ==
                                               box_volume(&launch->space.box, launch->space.rank);
    for (int l = 0; l < launch->space.rank; l++)
        is_dense &= launch->kernel->loops[l].kind == YL_PARALLEL || !old;
    if (!old)
        box_cover(&block, &need, field->space.rank);
    for (int k = box_minus(&block, is_dense ? &written : &(YlBox){0}, field->space.rank, pieces);
         k--;)
        yl_storage_copy(&field->storage, old ? &old->storage : NULL, &pieces[k]);
}

/* The outermost parallel loop with at least `enough` iterations, else the longest, or -1.
 * A row counts for an eighth of its cells, since short rows waste vectors and traffic. */
static int loop_to_split(const Launch *launch, const YlBox *box, long enough)
{
    enum { ROW_DISCOUNT = 8 };
    int best = -1;
    long longest = 0;
    for (int l = 0; l < launch->space.rank && longest < enough; l++) {
        long cells = box->hi[l] - box->lo[l];
        long length = l + 1 < launch->space.rank ? cells : (cells - 1) / ROW_DISCOUNT + 1;
        if (launch->kernel->loops[l].kind == YL_PARALLEL && cells > 1 && length > longest) {
            best = l;
            longest = length;
        }
    }
    return best;
}

static void run_box(const YlEngine *engine, const Launch *launch, const YlView *views, YlBox box)
{
    int loop = loop_to_split(launch, &box, 4L * engine->threads);
    bool is_serial = engine->threads == 1 || loop < 0 ||
                     box_volume(&box, launch->space.rank) < YL_LEAST_THREADED_WORK;
    if (engine->meter) {
        YlBox part = is_serial ? box : box_part(&box, loop, engine->threads - 1, engine->threads);
        bool is_dry = yl_meter_tile(engine->meter, is_serial ? 1 : engine->threads, 0,
                                    (Wave){.axis = YL_NO_AXIS});
        yl_meter_kernel(engine->meter, launch, &part, views, 1);
        if (is_dry)
            return;
    }
    if (is_serial) {
        if (launch_align(launch, &box))
            launch->kernel->body(&box, views, launch->scalars);
        return;
    }
#pragma omp parallel for num_threads(engine->threads)
    for (int thread = 0; thread < engine->threads; thread++) {
        YlBox part = box_part(&box, loop, thread, engine->threads);
        if (launch_align(launch, &part))
            launch->kernel->body(&part, views, launch->scalars);
    }
}

/* The split axis along which a store revisits its elements, as an ordered sum does. */
static int revisited_axis(const Launch *launch, const YlField *field)
{
    for (int l = 0; l < launch->space.rank; l++) {
        const Cut *cut = &launch->space.cuts[l];
        if (launch->kernel->loops[l].kind != YL_PARALLEL && cut_is_split(cut) &&
            yl_space_dimension(&field->space, cut->axis) < 0)
            return cut->axis;
    }
    return YL_NO_AXIS;
}

/* Each rank hands its running values to the next along the axis. */
static void add_hand_over(YlEngine *engine, const Launch *launch, const Operand *write,
                          const YlBox *strip, int axis)
{
    const Grid *grid = launch->space.grid;
    int rank = write->field->space.rank, flow = carried_demand(launch, write, strip).flow[axis];
    YlBox values = operand_image(launch, write, strip), block = yl_field_block(write->field);
    box_clip(&values, &block, rank);
    for (int side = -1; side <= 1 && !box_is_empty(&values, rank); side += 2) {
        Coordinates peer = grid->here;
        peer.at[axis] += side * flow;
        if (peer.at[axis] >= 0 && peer.at[axis] < grid->shape.ranks[axis])
            yl_traffic_add(side < 0 ? &engine->exchange.in : &engine->exchange.out,
                           yl_rank_at(grid, &peer), &write->field->storage, &values);
    }
}

static void run_strip(YlEngine *engine, const Launch *launch, const YlView *views,
                      const YlBox *strip, YlBox block)
{
    FOR_OPERANDS (operand, launch) {
        int axis = operand->field ? revisited_axis(launch, operand->field) : YL_NO_AXIS;
        if (operand->mode == YL_WRITE && axis != YL_NO_AXIS)
            add_hand_over(engine, launch, operand, strip, axis);
        if (operand->mode == YL_CARRIED && axis == YL_NO_AXIS) {
            Demand demand = carried_demand(launch, operand, strip);
            yl_exchange_add(engine, &demand, &operand->field->storage);
        }
    }
    yl_exchange_receive(engine);
    box_clip(&block, strip, launch->space.rank);
    run_box(engine, launch, views, block);
    yl_exchange_send(engine);
}

/* Where vectors run across the rows, a strip takes whole vectors of them. */
static long strip_grain(const Launch *launch, int loop)
{
    return loop == launch->space.rank - 2 ? most(1, launch_vector_rows(launch)) : 1;
}

static long grains_along(const Launch *launch, const YlBox *line, int loop)
{
    return loop < 0 ? 1
                    : most(0, line->hi[loop] - line->lo[loop] - 1) / strip_grain(launch, loop) + 1;
}

static YlBox strip_of(const Launch *launch, YlBox line, int loop, long number, long strips)
{
    if (loop < 0)
        return line;
    long grains = grains_along(launch, &line, loop), grain = strip_grain(launch, loop);
    line.hi[loop] = least(line.hi[loop], line.lo[loop] + grains * (number + 1) / strips * grain);
    line.lo[loop] += grains * number / strips * grain;
    return line;
}

/* A dry engine plays one strip, as thick as most. The very first is of the thin kind. */
static long usual_strip(long grains, long strips)
{
    return grains % strips * 2 > strips;
}

/* More strips fill the pipeline sooner, and each costs a message, and may shorten the rows. */
static long strip_count(const YlEngine *engine, const Launch *launch, const YlBox *line, int loop)
{
    if (loop < 0)
        return 1;
    long stages = 1;
    for (int l = 0; l < launch->space.rank; l++)
        if (launch->kernel->loops[l].kind != YL_PARALLEL && cut_is_split(&launch->space.cuts[l]))
            stages *= launch->space.grid->shape.ranks[launch->space.cuts[l].axis];
    long extent = most(1, line->hi[loop] - line->lo[loop]);
    double cells = (double)box_volume(line, launch->space.rank) / (double)stages;
    double cut_rows = loop == launch->space.rank - 1 ? cells / (double)extent : 0;
    YlProblem problem = {engine->layout->workload, engine->layout->machine, .ranks = engine->ranks,
                         .threads = engine->threads};
    double strips = yl_strip_count(&problem, launch->kernel, (double)stages, cells, cut_rows);
    return (long)fmin(strips, (double)grains_along(launch, line, loop));
}

void yl_run_alone(YlEngine *engine, Launch *launch)
{
    const Space *space = &launch->space;
    launch->needed = space->box;
    fetch_reads(engine, launch);
    YlView views[launch->kernel->port_count];
    FOR_OPERANDS (operand, launch) {
        if (operand_writes(operand))
            start_write(engine, launch, operand);
        if (operand->field)
            views[operand - launch->operands] =
                operand->source ? operand->source->view : operand->field->storage.view;
    }

    /* The ranks of one pipeline share their parallel iterations, and cut them alike. */
    Space unsplit = *space;
    for (int l = 0; l < space->rank; l++)
        if (launch->kernel->loops[l].kind != YL_PARALLEL)
            unsplit.cuts[l] = UNCUT;
    YlBox line = yl_space_block(&unsplit, &space->grid->here, NULL);
    int loop = loop_to_split(launch, &line, 64);
    long strips = strip_count(engine, launch, &line, loop);
    long first = engine->pool.is_dry ? usual_strip(grains_along(launch, &line, loop), strips) : 0;
    for (long s = first; s < strips && !box_is_empty(&line, space->rank); s++) {
        YlBox strip = strip_of(launch, line, loop, s, strips);
        double like_it =
            (double)box_volume(&line, space->rank) / (double)box_volume(&strip, space->rank);
        bool is_sample = engine->meter && yl_meter_strip(engine->meter, launch, like_it);
        run_strip(engine, launch, views, &strip, launch_block(launch));
        if (is_sample)
            break;
    }
    yl_exchange_end(engine);
    if (engine->meter)
        yl_meter_ran(engine->meter, &launch, 1);

    FOR_OPERANDS (operand, launch) {
        int axis = operand->mode == YL_WRITE ? revisited_axis(launch, operand->field) : YL_NO_AXIS;
        if (axis == YL_NO_AXIS)
            continue;
        bool ends_last = carried_demand(launch, operand, &line).flow[axis] > 0;
        operand->field->space.only[axis] = ends_last ? space->grid->shape.ranks[axis] : 1;
    }
}
