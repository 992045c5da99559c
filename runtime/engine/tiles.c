/* Runs a planned chain. Within a tile the launches advance together along one axis, each a few
 * layers ahead of those that read it, so that what passes between them stays in the cache. */
#include "chain.h"
#include "state.h"

#include <limits.h>

typedef struct {
    const Chain *chain;
    int wave_axis; /* or YL_NO_AXIS */
    long step;     /* layers at a time */
    YlBox hull;    /* by axis; [0, 1) along those that are not tiled */
    long tile_extents[YL_MAX_RANK];
    int threads;
    size_t buffer_bytes, thread_bytes;
} Sweep;

/* A kernel's iterations, or a copy. */
typedef struct {
    const Launch *launch;
    const YlView *views;
    const Storage *to, *from;
    YlBox box;
    int wave; /* the dimension of `box` that advances */
    long lo, hi, lead;
} Task;

/* One thread's notes on the tile at hand, and its rolling buffers. */
typedef struct {
    YlBox *needs, *regions;
    Storage *slots;
    YlView *views;
    Task *tasks;
    size_t task_count;
    char *buffers;
} Desk;

static YlBox wanted_of(const Version *version)
{
    const Space *space = &version->field->space;
    return yl_space_block(space, &space->grid->here, &version->width);
}

static YlBox iterations_of_sink(const Launch *launch)
{
    const Space *space = &launch->space;
    return yl_space_is_first_copy(space) ? yl_space_block(space, &space->grid->here, NULL)
                                         : (YlBox){0};
}

static void cover_axes(Sweep *sweep, const Space *space, const YlBox *box)
{
    if (box_is_empty(box, space->rank))
        return;
    YlBox by_axis;
    for (int a = 0; a < YL_MAX_RANK; a++) {
        int d = sweep->chain->tileable_axes & axis_bit(a) ? yl_space_dimension(space, a) : -1;
        by_axis.lo[a] = d < 0 ? 0 : box->lo[d];
        by_axis.hi[a] = d < 0 ? 1 : box->hi[d];
    }
    box_cover(&sweep->hull, &by_axis, YL_MAX_RANK);
}

static YlBox within_tile(const Chain *chain, const Space *space, YlBox box, const YlBox *tile)
{
    for (int d = 0; d < space->rank; d++) {
        int a = space->cuts[d].axis;
        if (chain->tileable_axes & axis_bit(a)) {
            box.lo[d] = most(box.lo[d], tile->lo[a]);
            box.hi[d] = least(box.hi[d], tile->hi[a]);
        }
    }
    return box;
}

/* A result that stays where it was needs no visit outside what is written. */
static void find_hull(Sweep *sweep)
{
    const Chain *chain = sweep->chain;
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        if (launch->is_sink) {
            YlBox iterations = iterations_of_sink(launch);
            cover_axes(sweep, &launch->space, &iterations);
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
            cover_axes(sweep, &operand->field->space, &box);
        }
    }
}

/* A launch leads by as many layers as its readers look ahead, and leaves a layer alone until
 * the readers of what it overwrites are past it. */
static void find_leads(const Chain *chain, int axis)
{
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

static size_t shape_buffer(const Sweep *sweep, const Slot *slot, const YlBox *box, Storage *buffer)
{
    long window = 1;
    while (window < slot->write_lead - slot->read_lead + sweep->step)
        window *= 2;
    buffer->rank = slot->space->rank;
    buffer->element_bytes = slot->element_bytes;
    buffer->box = *box;
    int rolled = yl_space_dimension(slot->space, sweep->wave_axis);
    return round_up((long)yl_storage_shape(buffer, false, rolled, window), 64) + 64;
}

/* Enough for any tile of the sweep. */
static size_t buffer_bytes(const Sweep *sweep)
{
    const Chain *chain = sweep->chain;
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
                extent = least(extent, sweep->tile_extents[a] + overlap.lo[a] + overlap.hi[a]);
            /* The last dimension's padding depends on where the tile starts. */
            box.lo[d] = 0;
            box.hi[d] = extent + (d == space.rank - 1 ? 48 : 0);
        }
        Storage buffer;
        total += shape_buffer(sweep, slot, &box, &buffer);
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

static long hull_extent(const Sweep *sweep, int axis)
{
    return axis == YL_NO_AXIS ? 1 : sweep->hull.hi[axis] - sweep->hull.lo[axis];
}

/* Cuts the outer axes across the wave first, since short rows defeat vectors and prefetching. */
static bool cut_finer(Sweep *sweep, const Space *space)
{
    for (int l = 0; l < space->rank; l++) {
        int a = space->cuts[l].axis;
        long shortest = l == space->rank - 1 ? 384 : 32;
        if (a == YL_NO_AXIS || a == sweep->wave_axis || sweep->tile_extents[a] <= shortest)
            continue;
        sweep->tile_extents[a] = sweep->tile_extents[a] * 3 / 4;
        return true;
    }
    return false;
}

static void choose_step(Sweep *sweep, const Space *space)
{
    long cells = 1;
    for (int l = 0; l < space->rank; l++) {
        int a = space->cuts[l].axis;
        bool is_tiled = sweep->chain->tileable_axes & axis_bit(a);
        if (!is_tiled || a != sweep->wave_axis)
            cells *= is_tiled ? sweep->tile_extents[a] : space->box.hi[l] - space->box.lo[l];
    }
    sweep->step = sweep->chain->count == 1
                      ? most(1, 64 * sweep->chain->engine->tuning.step_cells / cells)
                      : (sweep->chain->engine->tuning.step_cells + cells - 1) / cells;
}

static void choose_tiles(Sweep *sweep)
{
    const Chain *chain = sweep->chain;
    const YlEngine *engine = chain->engine;
    long work = 0;
    const Space *space = largest_space(chain, &work);
    sweep->threads = work / engine->ranks < YL_LEAST_THREADED_WORK ? 1 : engine->threads;
    sweep->wave_axis = YL_NO_AXIS;
    for (int l = 0; l < space->rank - 1 && hull_extent(sweep, sweep->wave_axis) < 8; l++)
        if (hull_extent(sweep, space->cuts[l].axis) > hull_extent(sweep, sweep->wave_axis))
            sweep->wave_axis = space->cuts[l].axis;
    if (sweep->wave_axis != YL_NO_AXIS)
        find_leads(chain, sweep->wave_axis);
    for (int a = 0; a < YL_MAX_RANK; a++)
        sweep->tile_extents[a] = hull_extent(sweep, a);
    size_t allowed = engine->tuning.tile_bytes[space->rank > 2];
    do {
        choose_step(sweep, space);
        sweep->buffer_bytes = buffer_bytes(sweep);
    } while (sweep->buffer_bytes > allowed && cut_finer(sweep, space));
}

static size_t most_tasks(const Chain *chain)
{
    size_t tasks = chain->count;
    for (size_t v = 0; v < chain->version_count; v++)
        if (chain->versions[v].producer)
            tasks += 2 * chain->versions[v].field->space.rank + 1;
    return tasks;
}

/* Lays the desk out at `memory`, which may be NULL, and returns the bytes that it takes. */
static size_t set_desk(const Sweep *sweep, char *memory, Desk *desk)
{
    const Chain *chain = sweep->chain;
    size_t sizes[] = {chain->version_count * sizeof(YlBox), chain->count * sizeof(YlBox),
                      chain->slot_count * sizeof(Storage),  chain->operand_count * sizeof(YlView),
                      most_tasks(chain) * sizeof(Task),     sweep->buffer_bytes};
    void *parts[sizeof sizes / sizeof *sizes];
    size_t total = 0;
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        parts[k] = memory ? memory + total : NULL;
        total += round_up((long)sizes[k], 128);
    }
    *desk = (Desk){parts[0], parts[1], parts[2], parts[3], parts[4], 0, parts[5]};
    return total;
}

static void find_regions(const Chain *chain, Desk *desk, const YlBox *tile)
{
    for (size_t v = 0; v < chain->version_count; v++) {
        const Version *version = &chain->versions[v];
        desk->needs[v] = version->producer && version->is_live
                             ? within_tile(chain, &version->field->space, wanted_of(version), tile)
                             : (YlBox){0};
    }
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        desk->regions[k] =
            launch->is_sink ? within_tile(chain, &launch->space, iterations_of_sink(launch), tile)
                            : (YlBox){0};
    }
    yl_chain_pull(chain, desk->needs, desk->regions);
}

static void lay_out_buffers(const Sweep *sweep, Desk *desk)
{
    const Chain *chain = sweep->chain;
    for (size_t s = 0; s < chain->slot_count; s++)
        desk->slots[s].box = (YlBox){0};
    for (size_t k = 0; k < chain->count; k++)
        FOR_OPERANDS (operand, chain->launches[k]) {
            if (!operand_writes(operand))
                continue;
            YlBox *box = &desk->slots[operand->field->version->slot - chain->slots].box;
            YlBox written = operand_image(chain->launches[k], operand, &desk->regions[k]);
            box_cover(box, &written, operand->field->space.rank);
            box_cover(box, &desk->needs[version_number(chain, operand->field)],
                      operand->field->space.rank);
        }
    char *next = desk->buffers;
    for (size_t s = 0; s < chain->slot_count; s++) {
        Storage *storage = &desk->slots[s];
        if (chain->slots[s].shared) {
            *storage = *chain->slots[s].shared;
            continue;
        }
        size_t bytes = shape_buffer(sweep, &chain->slots[s], &storage->box, storage);
        storage->view.data = next;
        next += bytes;
    }
    if (next > desk->buffers + sweep->buffer_bytes)
        yl_abort("internal fault: a tile outgrew its buffers");
}

static const Storage *storage_of(const Chain *chain, const Desk *desk, const YlField *field)
{
    return field ? &desk->slots[field->version->slot - chain->slots] : NULL;
}

static void add_task(const Sweep *sweep, Desk *desk, const Space *space, const YlBox *box,
                     const Launch *launch, Task task)
{
    if (box_is_empty(box, space->rank))
        return;
    task.box = *box;
    task.wave = (int)most(0, yl_space_dimension(space, sweep->wave_axis));
    task.lo = box->lo[task.wave];
    task.hi = box->hi[task.wave];
    task.lead = sweep->wave_axis == YL_NO_AXIS ? 0 : launch->lead;
    desk->tasks[desk->task_count++] = task;
}

/* Brings along the needed elements that the launch does not write. */
static void add_pass_through(const Sweep *sweep, Desk *desk, size_t k, const Operand *write)
{
    const Chain *chain = sweep->chain;
    const Launch *launch = chain->launches[k];
    const Space *space = &write->field->space;
    Task copy = {.to = storage_of(chain, desk, write->field),
                 .from = storage_of(chain, desk, write->previous)};
    if (copy.to == copy.from)
        return;
    YlBox need = desk->needs[version_number(chain, write->field)], pieces[2 * YL_MAX_RANK];
    YlBox written =
        launch->is_strided ? (YlBox){0} : operand_image(launch, write, &desk->regions[k]);
    YlBox domain = unrolled_box(chain, space);
    if (write->previous)
        box_clip(&need, &domain, space->rank);
    int wave = yl_space_dimension(space, sweep->wave_axis);
    long mask = wave >= 0 && wave < space->rank - 1 ? copy.to->view.masks[wave] : -1;
    for (int p = box_minus(&need, &written, space->rank, pieces); p--;) {
        /* Nothing overwrites the zeros beside a pointwise field, so a ring gets them once. */
        if (!write->previous && mask >= 0 && !launch->is_strided &&
            pieces[p].lo[wave] >= written.lo[wave] && pieces[p].hi[wave] <= written.hi[wave])
            pieces[p].hi[wave] = least(pieces[p].hi[wave], pieces[p].lo[wave] + mask + 1);
        add_task(sweep, desk, space, &pieces[p], launch, copy);
    }
}

static void list_tasks(const Sweep *sweep, Desk *desk, const YlBox *tile)
{
    const Chain *chain = sweep->chain;
    YlView *view = desk->views;
    desk->task_count = 0;
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        Task run = {.launch = launch, .views = view};
        FOR_OPERANDS (operand, launch) {
            const Version *version = operand->field ? operand->field->version : NULL;
            if (operand->source)
                *view = operand->source->view;
            else if (version)
                *view = version->producer ? storage_of(chain, desk, operand->field)->view
                                          : version->view;
            view++;
            if (operand_writes(operand))
                add_pass_through(sweep, desk, k, operand);
        }
        add_task(sweep, desk, &launch->space, &desk->regions[k], launch, run);
        FOR_OPERANDS (operand, launch) {
            const YlField *field = operand->field;
            if (!operand_writes(operand) || !field->version->is_copied_out)
                continue;
            YlBox box = within_tile(chain, &field->space, wanted_of(field->version), tile);
            add_task(sweep, desk, &field->space, &box, launch,
                     (Task){.to = &field->storage, .from = storage_of(chain, desk, field)});
        }
    }
}

static void run_tile(const Sweep *sweep, Desk *desk, const YlBox *tile)
{
    find_regions(sweep->chain, desk, tile);
    lay_out_buffers(sweep, desk);
    list_tasks(sweep, desk, tile);
    Task *end = desk->tasks + desk->task_count;
    long first = FAR, last = -FAR, step = sweep->wave_axis == YL_NO_AXIS ? FAR : sweep->step;
    for (const Task *task = desk->tasks; task < end; task++) {
        first = least(first, task->lo - task->lead);
        last = most(last, task->hi - task->lead);
    }
    for (long front = first; front < last; front += step)
        for (Task *task = desk->tasks; task < end; task++) {
            long lo = most(task->lo, front + task->lead);
            long hi = least(task->hi, front + task->lead + step);
            if (lo >= hi)
                continue;
            task->box.lo[task->wave] = lo;
            task->box.hi[task->wave] = hi;
            if (!task->launch)
                yl_storage_copy(task->to, task->from, &task->box);
            else if (!task->launch->is_strided || launch_align(task->launch, &task->box))
                task->launch->kernel->body(&task->box, task->views, task->launch->scalars);
        }
}

/* Threads take slabs along the longest axis, the wave's if it is long enough. */
static int axis_for_threads(const Sweep *sweep, const YlBox *box)
{
    int best = 0, wave = sweep->wave_axis;
    if (wave != YL_NO_AXIS && box->hi[wave] - box->lo[wave] >= 8L * sweep->threads)
        return wave;
    for (int a = 1; a < YL_MAX_RANK; a++)
        if (box->hi[a] - box->lo[a] > box->hi[best] - box->lo[best])
            best = a;
    return best;
}

static void run_slab(const Sweep *sweep, const YlBox *box, int thread)
{
    YlBox slab = box_part(box, axis_for_threads(sweep, box), thread, sweep->threads), pieces = {0};
    if (box_is_empty(&slab, YL_MAX_RANK))
        return;
    Desk desk;
    set_desk(sweep, sweep->chain->engine->tiles.data + thread * sweep->thread_bytes, &desk);
    for (int a = 0; a < YL_MAX_RANK; a++)
        pieces.hi[a] = (slab.hi[a] - slab.lo[a] - 1) / sweep->tile_extents[a] + 1;
    FOR_POINTS (piece, &pieces, YL_MAX_RANK) {
        YlBox tile = slab;
        for (int a = 0; a < YL_MAX_RANK; a++)
            if (pieces.hi[a] > 1)
                tile = box_part(&tile, a, piece[a], pieces.hi[a]);
        run_tile(sweep, &desk, &tile);
    }
}

static void run_boxes(const Sweep *sweep, const YlBox *boxes, int count)
{
    if (sweep->threads == 1 || !count) {
        for (int k = 0; k < count; k++)
            run_slab(sweep, &boxes[k], 0);
        return;
    }
#pragma omp parallel for num_threads(sweep->threads)
    for (int thread = 0; thread < sweep->threads; thread++)
        for (int k = 0; k < count; k++)
            run_slab(sweep, &boxes[k], thread);
}

void yl_chain_execute(Chain *chain)
{
    YlEngine *engine = chain->engine;
    Sweep sweep = {.chain = chain};
    find_hull(&sweep);
    if (box_is_empty(&sweep.hull, YL_MAX_RANK)) {
        yl_exchange_end(engine);
        return;
    }
    choose_tiles(&sweep);
    sweep.thread_bytes = set_desk(&sweep, NULL, &(Desk){0});
    yl_pool_reserve(&engine->pool, &engine->tiles, sweep.threads * sweep.thread_bytes);

    YlBox inner = chain->inner, border[2 * YL_MAX_RANK];
    box_clip(&inner, &sweep.hull, YL_MAX_RANK);
    if (engine->waits_first) {
        yl_exchange_end(engine);
        inner = sweep.hull;
    }
    run_boxes(&sweep, &inner, !box_is_empty(&inner, YL_MAX_RANK));
    yl_exchange_end(engine);
    run_boxes(&sweep, border, box_minus(&sweep.hull, &inner, YL_MAX_RANK, border));
}
