#include "tiling.h"

#include "state.h"

#include <limits.h>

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

/* A launch leads by as many layers as its readers look ahead, and leaves a layer alone until
 * the readers of what it overwrites are past it. */
static void find_leads(const Chain *chain, int axis)
{
    for (size_t v = 0; v < chain->version_count; v++)
        chain->versions[v].lead = 0;
    for (Slot *slot = chain->slots; slot < chain->slots + chain->slot_count; slot++) {
        slot->write_lead = INT_MIN / 2;
        slot->read_lead = INT_MAX / 2;
    }
    for (size_t k = chain->count; k--;) {
        Launch *launch = chain->launches[k];
        long lead = 0;
        FOR_OPERANDS (operand, launch) {
            const Version *version = operand->field ? operand->field->version : NULL;
            if (version)
                lead = most(lead, version->slot->write_lead + operand->reach.lo[axis]);
            if (operand_writes(operand))
                lead = most(lead, version->lead);
            if (operand->previous)
                lead = most(lead, operand->previous->version->slot->write_lead);
        }
        launch->lead = (int)lead;
        FOR_OPERANDS (operand, launch) {
            const YlField *input = operand_writes(operand) ? operand->previous : operand->field;
            if (input) {
                Version *version = input->version;
                version->lead = (int)most(version->lead, lead + operand->reach.hi[axis]);
                version->slot->read_lead =
                    (int)least(version->slot->read_lead, lead - operand->reach.lo[axis]);
            }
            if (operand_writes(operand)) {
                Slot *slot = operand->field->version->slot;
                slot->write_lead = (int)most(slot->write_lead, lead);
                slot->read_lead = (int)least(slot->read_lead, lead);
            }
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
            if (chain->tileable_axes & axis_bit(a))
                extent = least(extent, tiling->tile_extents[a] + overlap.lo[a] + overlap.hi[a]);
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

/* Cuts the outer axes across the wave first, since short rows defeat vectors and prefetching. */
static bool cut_finer(Tiling *tiling, const Space *space)
{
    for (int l = 0; l < space->rank; l++) {
        int a = space->cuts[l].axis;
        long shortest = l == space->rank - 1 ? 384 : 32;
        if (a == YL_NO_AXIS || a == tiling->wave_axis || tiling->tile_extents[a] <= shortest)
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

static bool has_row_recurrence(const Chain *chain, int wave)
{
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        int last = launch->space.rank - 1;
        if (launch->kernel->loops[last].kind != YL_PARALLEL &&
            launch->space.cuts[last - 1].axis == wave)
            return true;
    }
    return false;
}

static bool streams(const Chain *chain)
{
    for (size_t v = 0; v < chain->version_count; v++)
        if (chain->versions[v].is_streamed)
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
    /* Vectors run across rows of a recurrence, and prefetching needs more than one row. */
    if (wave != YL_NO_AXIS &&
        (has_row_recurrence(chain, wave) || (last > 1 && space->cuts[last - 1].axis == wave)))
        tiling->step = round_up(tiling->step, 4);
}

/* What the wave goes back to, of the arrays that it overwrites in place. */
static size_t revisited_bytes(const Tiling *tiling)
{
    const Chain *chain = tiling->chain;
    size_t total = 0;
    for (const Slot *slot = chain->slots; slot < chain->slots + chain->slot_count; slot++) {
        int d = yl_space_dimension(slot->space, tiling->wave_axis);
        if (!slot->shared || slot->write_lead <= slot->read_lead || d < 0)
            continue;
        YlBox window = slot->space->box;
        window.hi[d] =
            least(window.hi[d], window.lo[d] + slot->write_lead - slot->read_lead + tiling->step);
        total += box_volume(&window, slot->space->rank) * slot->element_bytes;
    }
    return total;
}

static void choose_tiles(Tiling *tiling)
{
    const Chain *chain = tiling->chain;
    const YlEngine *engine = chain->engine;
    long work = 0;
    const Space *space = largest_space(chain, &work);
    tiling->threads = work / engine->ranks < YL_LEAST_THREADED_WORK ? 1 : engine->threads;
    int wave = YL_NO_AXIS;
    for (int l = 0; l < space->rank - 1 && hull_extent(tiling, wave) < 8; l++)
        if (hull_extent(tiling, space->cuts[l].axis) > hull_extent(tiling, wave))
            wave = space->cuts[l].axis;
    tiling->wave_axis = wave;
    if (wave != YL_NO_AXIS)
        find_leads(chain, wave);
    for (int a = 0; a < YL_MAX_RANK; a++)
        tiling->tile_extents[a] = hull_extent(tiling, a);
    size_t allowed = engine->tuning.tile_bytes[space->rank > 2];
    do {
        choose_step(tiling, space);
        tiling->buffer_bytes = buffer_bytes(tiling);
        tiling->fits_cache =
            tiling->buffer_bytes + (chain->is_one_tile ? revisited_bytes(tiling) : 0) <= allowed;
    } while (!tiling->fits_cache && !chain->is_one_tile && cut_finer(tiling, space));
}

Tiling yl_tiling_of(const Chain *chain)
{
    Tiling tiling = {.chain = chain, .fits_cache = true};
    find_hull(&tiling);
    if (!box_is_empty(&tiling.hull, YL_MAX_RANK))
        choose_tiles(&tiling);
    return tiling;
}
