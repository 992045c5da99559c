#include "tiling.h"

#include "state.h"

static void cover_axes(Tiling *tiling, const Space *space, const YlBox *box)
{
    if (box_is_empty(box, space->rank))
        return;
    YlBox by_axis;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int d = tiling->chain->tileable_axes & axis_bit(a) ? yl_space_dimension(space, a) : -1;
        by_axis.lo[a] = d < 0 ? 0 : box->lo[d];
        by_axis.hi[a] = d < 0 ? 1 : box->hi[d];
    }
    box_cover(&tiling->hull, &by_axis, YL_MAX_RANK);
}

/* A result that stays where it was needs no visit outside what is written. */
static void find_hull(Tiling *tiling)
{
    const Chain *chain = tiling->chain;
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        if (launch->is_sink) {
            YlBox iterations = launch_block(launch);
            cover_axes(tiling, &launch->space, &iterations);
        }
        FOR_OPERANDS (operand, launch) {
            if (!operand_writes(operand))
                continue;
            const Version *version = operand->field->version;
            bool stays = operand->previous && operand->previous->version->slot == version->slot;
            if (!version->is_live && !version->slot->shared)
                continue;
            YlBox box = wanted_of(version),
                  written = operand_image(launch, operand, &launch->needed);
            if (stays && version->slot->shared)
                box_clip(&box, &written, operand->field->space.rank);
            cover_axes(tiling, &operand->field->space, &box);
        }
    }
}

size_t yl_shape_buffer(const Tiling *tiling, const Slot *slot, const YlBox *box, Storage *buffer)
{
    long window = 1;
    while (window < slot->write_lead - slot->read_lead + tiling->step)
        window *= 2;
    buffer->rank = slot->space->rank;
    buffer->element_bytes = slot->element_bytes;
    buffer->box = *box;
    buffer->meter = NULL;
    int rolled = yl_space_dimension(slot->space, tiling->wave_axis);
    return round_up((long)yl_storage_shape(buffer, false, rolled, window), 64) + 64;
}

/* How far apart a skewed tile has the versions that share a slot. */
static long lag_spread(const Chain *chain, const Slot *slot, int axis)
{
    if (!(chain->skewed_axes & axis_bit(axis)) || !chain->is_skewed)
        return 0;
    long first = FAR, last = 0;
    for (const Version *v = chain->versions; v < chain->versions + chain->version_count; v++)
        if (v->slot == slot) {
            first = least(first, v->producer->lag.hi[axis]);
            last = most(last, v->producer->lag.hi[axis]);
        }
    return last - first;
}

/* Enough for any tile of the tiling. */
static size_t buffer_bytes(const Tiling *tiling)
{
    const Chain *chain = tiling->chain;
    size_t total = 0;
    YlBox largest[chain->slot_count + 1];
    memset(largest, 0, sizeof largest);
    for (const Version *v = chain->versions; v < chain->versions + chain->version_count; v++) {
        if (v->slot->shared)
            continue;
        const Space *space = &v->field->space;
        const Operand *write = v->producer->operands;
        while (write->field != v->field)
            write++;
        YlBox all = operand_image(v->producer, write, &v->producer->needed);
        box_cover(&all, &v->needed, space->rank);
        box_cover(&largest[v->slot - chain->slots], &all, space->rank);
    }
    Width overlap = {0};
    for (const Version *v = chain->versions; v < chain->versions + chain->version_count; v++)
        for (int a = 0; v->producer && a < YL_MAX_RANK; a++) {
            overlap.lo[a] = (int)most(overlap.lo[a], v->width.lo[a]);
            overlap.hi[a] = (int)most(overlap.hi[a], v->width.hi[a]);
        }
    for (size_t s = 0; s < chain->slot_count; s++) {
        const Slot *slot = &chain->slots[s];
        if (slot->shared)
            continue;
        Space space = *slot->space;
        space.box = largest[s];
        YlBox box = yl_space_block(&space, &space.grid->here, &overlap);
        for (int d = 0; d < space.rank; d++) {
            int a = space.cuts[d].axis;
            long extent = most(0, box.hi[d] - box.lo[d]);
            if (chain->tileable_axes & axis_bit(a) && extent > tiling->tile_extents[a])
                extent =
                    least(extent, tiling->tile_extents[a] + overlap.lo[a] + overlap.hi[a] +
                                      2L * chain->widest_seams[a] + lag_spread(chain, slot, a));
            /* The last dimension's padding depends on where the tile starts. */
            box.lo[d] = 0;
            box.hi[d] = extent + (d == space.rank - 1 ? 48 : 0);
        }
        Storage buffer;
        total += yl_shape_buffer(tiling, slot, &box, &buffer);
    }
    return total;
}

static const Space *largest_space(const Chain *chain, long *work)
{
    const Launch *largest = chain->launches[0];
    long greatest = 0;
    for (size_t k = 0; k < chain->count; k++) {
        long volume = box_volume(&chain->launches[k]->needed, chain->launches[k]->space.rank);
        *work += volume;
        if (volume > greatest) {
            greatest = volume;
            largest = chain->launches[k];
        }
    }
    return &largest->space;
}

static long hull_extent(const Tiling *tiling, int axis)
{
    return axis == YL_NO_AXIS ? 1 : tiling->hull.hi[axis] - tiling->hull.lo[axis];
}

/* The axes along which a good part of the work has its rows. The largest launch may have another,
 * if it only gathers a vector's components. */
static unsigned row_axes(const Chain *chain)
{
    double work[YL_MAX_RANK] = {0}, total = 0;
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        int axis = launch->space.cuts[launch->space.rank - 1].axis;
        double own =
            (double)box_volume(&launch->needed, launch->space.rank) * launch->kernel->port_count;
        total += own;
        if (axis != YL_NO_AXIS)
            work[axis] += own;
    }
    unsigned axes = 0;
    for (int a = 0; a < YL_MAX_RANK; a++)
        axes |= work[a] * 4 > total ? axis_bit(a) : 0;
    return axes;
}

/* Cuts the outer axes across the wave first, since short rows defeat vectors and prefetching. */
static bool cut_finer(Tiling *tiling, const Space *space)
{
    unsigned rows = row_axes(tiling->chain);
    for (int l = 0; l < space->rank; l++) {
        int a = space->cuts[l].axis;
        long shortest = l == space->rank - 1 || rows & axis_bit(a) ? 384 : 16;
        if (a == YL_NO_AXIS || a == tiling->wave_axis || tiling->tile_extents[a] <= shortest)
            continue;
        Chain *chain = tiling->chain;
        if (chain->is_skewed)
            yl_skew_along(chain, a);
        /* A tile finds its seam in the one before. */
        if (tiling->tile_extents[a] <= 3L * chain->widest_seams[a] + 1)
            continue;
        tiling->tile_extents[a] = tiling->tile_extents[a] * 3 / 4;
        return true;
    }
    return false;
}

static long tile_extent(const Tiling *tiling, const Space *space, int l)
{
    int a = space->cuts[l].axis;
    return tiling->chain->tileable_axes & axis_bit(a) ? tiling->tile_extents[a]
                                                      : space->box.hi[l] - space->box.lo[l];
}

/* Vectors run across the rows of a recurrence. */
static long rows_together(const Chain *chain, int wave)
{
    long rows = 1;
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        int last = launch->space.rank - 1;
        if (launch->kernel->loops[last].kind != YL_PARALLEL &&
            launch->space.cuts[last - 1].axis == wave)
            rows = most(rows, most(4, launch_vector_rows(launch)));
    }
    return rows;
}

static bool streams(const Chain *chain)
{
    for (size_t v = 0; v < chain->version_count; v++)
        if (chain->versions[v].is_streamed && chain->versions[v].is_copied_out)
            return true;
    return false;
}

static void choose_step(Tiling *tiling, const Space *space)
{
    const Chain *chain = tiling->chain;
    const YlTuning *tuning = &chain->engine->tuning;
    int wave = tiling->wave_axis, last = space->rank - 1;
    long cells = 1;
    for (int l = 0; l <= last; l++)
        if (wave == YL_NO_AXIS || space->cuts[l].axis != wave)
            cells *= tile_extent(tiling, space, l);
    long wanted =
        chain->count == 1 && !streams(chain) ? 64 * tuning->step_cells : tuning->step_cells;
    tiling->step = wave == YL_NO_AXIS ? FAR : (wanted + cells - 1) / cells;
    if (wave == YL_NO_AXIS)
        return;
    long rows = rows_together(chain, wave);
    /* Prefetching needs more than one row. */
    if (last > 1 && space->cuts[last - 1].axis == wave)
        rows = most(rows, 4);
    tiling->step = round_up(tiling->step, rows);
}

/* What the wave goes back to, of the arrays that are not in rolling buffers. */
static size_t revisited_bytes(const Tiling *tiling)
{
    const Chain *chain = tiling->chain;
    size_t total = 0;
    for (const Version *v = chain->versions; v < chain->versions + chain->version_count; v++) {
        const Slot *slot = v->slot;
        if (slot->shared != &v->field->storage || v->field->is_zero)
            continue;
        long layers = most(slot->write_lead, v->lead) - slot->read_lead, cells = 1;
        for (int d = 0; d < slot->space->rank; d++) {
            /* Of an array that time indexes, a launch reaches one record. */
            long extent = slot->space->cuts[d].axis == YL_NO_AXIS
                              ? most(0, v->needed.hi[d] - v->needed.lo[d])
                              : tile_extent(tiling, slot->space, d);
            cells *= slot->space->cuts[d].axis == tiling->wave_axis
                         ? least(extent, layers + tiling->step)
                         : extent;
        }
        total += layers > 0 ? cells * slot->element_bytes : 0;
    }
    return total;
}

/* The longest axis, or the wave's if it is long enough. */
int yl_thread_axis(const Tiling *tiling, const YlBox *box)
{
    int best = 0, wave = tiling->wave_axis;
    if (wave != YL_NO_AXIS && box->hi[wave] - box->lo[wave] >= 8L * tiling->threads)
        return wave;
    for (int a = 1; a < YL_MAX_RANK; a++)
        if (box->hi[a] - box->lo[a] > box->hi[best] - box->lo[best])
            best = a;
    return best;
}

/* False if the threads' slabs are too thin for that. */
static bool skew_for_ranks_and_threads(const Tiling *tiling)
{
    Chain *chain = tiling->chain;
    const YlGrid *shape = &chain->launches[0]->space.grid->shape;
    for (int a = 0; a < YL_MAX_RANK; a++)
        if (shape->ranks[a] > 1 && chain->tileable_axes & axis_bit(a))
            yl_skew_along(chain, a);
    int axis = tiling->thread_axis;
    if (tiling->threads == 1)
        return true;
    if (hull_extent(tiling, axis) < tiling->threads)
        return false;
    yl_skew_along(chain, axis);
    return hull_extent(tiling, axis) / tiling->threads >= chain->lag.lo[axis] + chain->lag.hi[axis];
}

static void choose_extents(Tiling *tiling, const Space *space)
{
    const Chain *chain = tiling->chain;
    for (int a = 0; a < YL_MAX_RANK; a++)
        tiling->tile_extents[a] = hull_extent(tiling, a);
    size_t allowed = chain->engine->tuning.tile_bytes[space->rank > 2], used;
    unsigned known_axes = ~0U;
    bool is_finer;
    do {
        if (tiling->wave_axis != YL_NO_AXIS && known_axes != chain->skewed_axes)
            yl_find_leads(chain, tiling->wave_axis, true);
        known_axes = chain->skewed_axes;
        choose_step(tiling, space);
        used = tiling->buffer_bytes = buffer_bytes(tiling);
        used += chain->is_skewed && tiling->wave_axis != YL_NO_AXIS ? revisited_bytes(tiling) : 0;
        is_finer = used > allowed && cut_finer(tiling, space);
    } while (is_finer || known_axes != chain->skewed_axes);
}

Tiling yl_tiling_of(Chain *chain)
{
    const YlEngine *engine = chain->engine;
    Tiling tiling = {.chain = chain, .wave_axis = YL_NO_AXIS};
    find_hull(&tiling);
    if (box_is_empty(&tiling.hull, YL_MAX_RANK))
        return tiling;
    long work = 0;
    const Space *space = largest_space(chain, &work);
    tiling.threads = work / engine->ranks < YL_LEAST_THREADED_WORK ? 1 : engine->threads;
    for (int l = 0; l < space->rank - 1 && hull_extent(&tiling, tiling.wave_axis) < 8; l++)
        if (hull_extent(&tiling, space->cuts[l].axis) > hull_extent(&tiling, tiling.wave_axis))
            tiling.wave_axis = space->cuts[l].axis;
    tiling.thread_axis = yl_thread_axis(&tiling, &tiling.hull);
    if (chain->is_skewed && !skew_for_ranks_and_threads(&tiling)) {
        chain->is_skewed = false;
        yl_chain_choose_slots(chain);
        return yl_tiling_of(chain);
    }
    choose_extents(&tiling, space);
    if (engine->meter && tiling.wave_axis != YL_NO_AXIS)
        tiling.revisited_bytes = revisited_bytes(&tiling);
    return tiling;
}
