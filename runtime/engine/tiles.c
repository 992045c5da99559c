/* Runs a planned chain: cuts it into tiles, and lists the work of each. */
#include "state.h"
#include "wavefront.h"

/* One thread's notes on the tile at hand, and its rolling buffers. */
typedef struct {
    YlBox *needs, *regions;
    Storage *slots;
    YlView *views;
    Task *tasks;
    size_t task_count;
    char *buffers;
} Desk;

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

static size_t most_tasks(const Chain *chain)
{
    size_t tasks = chain->count;
    for (size_t v = 0; v < chain->version_count; v++)
        if (chain->versions[v].producer)
            tasks += 2 * chain->versions[v].field->space.rank + 1;
    return tasks;
}

/* Lays the desk out at `memory`, which may be NULL, and returns the bytes that it takes. */
static size_t set_desk(const Tiling *tiling, char *memory, Desk *desk)
{
    const Chain *chain = tiling->chain;
    size_t sizes[] = {chain->version_count * sizeof(YlBox), chain->count * sizeof(YlBox),
                      chain->slot_count * sizeof(Storage),  chain->operand_count * sizeof(YlView),
                      most_tasks(chain) * sizeof(Task),     tiling->buffer_bytes};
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
        desk->regions[k] = launch->is_sink
                               ? within_tile(chain, &launch->space, launch_block(launch), tile)
                               : (YlBox){0};
    }
    yl_chain_pull(chain, desk->needs, desk->regions);
}

static void lay_out_buffers(const Tiling *tiling, Desk *desk)
{
    const Chain *chain = tiling->chain;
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
        size_t bytes = yl_shape_buffer(tiling, &chain->slots[s], &storage->box, storage);
        storage->view.data = next;
        next += bytes;
    }
    if (next > desk->buffers + tiling->buffer_bytes)
        yl_abort("internal fault: a tile outgrew its buffers");
}

static const Storage *storage_of(const Chain *chain, const Desk *desk, const YlField *field)
{
    return field ? &desk->slots[field->version->slot - chain->slots] : NULL;
}

static void add_task(const Tiling *tiling, Desk *desk, const Space *space, const YlBox *box,
                     const Launch *launch, Task task)
{
    if (box_is_empty(box, space->rank))
        return;
    task.box = *box;
    yl_task_place(tiling, &task, space, launch);
    desk->tasks[desk->task_count++] = task;
}

/* Brings along the needed elements that the launch does not write. */
static void add_pass_through(const Tiling *tiling, Desk *desk, size_t k, const Operand *write)
{
    const Chain *chain = tiling->chain;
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
    int wave = yl_space_dimension(space, tiling->wave_axis);
    long mask = wave >= 0 && wave < space->rank - 1 ? copy.to->view.masks[wave] : -1;
    for (int p = box_minus(&need, &written, space->rank, pieces); p--;) {
        /* Nothing overwrites the zeros beside a pointwise field, so a ring gets them once. */
        if (!write->previous && mask >= 0 && !launch->is_strided &&
            pieces[p].lo[wave] >= written.lo[wave] && pieces[p].hi[wave] <= written.hi[wave])
            pieces[p].hi[wave] = least(pieces[p].hi[wave], pieces[p].lo[wave] + mask + 1);
        add_task(tiling, desk, space, &pieces[p], launch, copy);
    }
}

/* Halos arrive only in the storage that an input came with. */
static bool is_private(const Tiling *tiling, const Slot *slot, const Storage *storage)
{
    return yl_storage_is_padded(storage) &&
           (!slot->shared || (tiling->threads == 1 && (tiling->chain->engine->ranks == 1 ||
                                                       slot->holder->version->producer)));
}

static void list_tasks(const Tiling *tiling, Desk *desk, const YlBox *tile)
{
    const Chain *chain = tiling->chain;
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
            if (operand_writes(operand))
                view->is_private =
                    is_private(tiling, version->slot, storage_of(chain, desk, operand->field));
            view++;
            if (operand_writes(operand))
                add_pass_through(tiling, desk, k, operand);
        }
        add_task(tiling, desk, &launch->space, &desk->regions[k], launch, run);
        FOR_OPERANDS (operand, launch) {
            const YlField *field = operand->field;
            if (!operand_writes(operand) || !field->version->is_copied_out)
                continue;
            YlBox box = within_tile(chain, &field->space, wanted_of(field->version), tile);
            add_task(tiling, desk, &field->space, &box, launch,
                     (Task){.to = &field->storage,
                            .from = storage_of(chain, desk, field),
                            .is_streamed = field->version->is_streamed});
        }
    }
}

/* Returns whether the engine is dry. */
static bool meter_tile(const Tiling *tiling, const Desk *desk)
{
    Meter *meter = tiling->chain->engine->meter;
    bool is_dry = yl_meter_tile(meter, tiling->threads, tiling->buffer_bytes);
    for (const Task *task = desk->tasks; task < desk->tasks + desk->task_count; task++)
        if (task->launch)
            yl_meter_kernel(meter, task->launch, &task->box, task->views,
                            1 + (task->hi - task->lo - 1) / tiling->step);
        else
            yl_meter_move(meter, task->to, task->from, &task->box);
    return is_dry;
}

static void run_tile(const Tiling *tiling, Desk *desk, const YlBox *tile)
{
    find_regions(tiling->chain, desk, tile);
    lay_out_buffers(tiling, desk);
    list_tasks(tiling, desk, tile);
    if (!tiling->chain->engine->meter || !meter_tile(tiling, desk))
        yl_tasks_run(tiling, desk->tasks, desk->task_count);
}

/* Threads take slabs along the longest axis, the wave's if it is long enough. */
static int axis_for_threads(const Tiling *tiling, const YlBox *box)
{
    int best = 0, wave = tiling->wave_axis;
    if (wave != YL_NO_AXIS && box->hi[wave] - box->lo[wave] >= 8L * tiling->threads)
        return wave;
    for (int a = 1; a < YL_MAX_RANK; a++)
        if (box->hi[a] - box->lo[a] > box->hi[best] - box->lo[best])
            best = a;
    return best;
}

static void run_slab(const Tiling *tiling, const YlBox *box, int thread)
{
    YlBox slab = box_part(box, axis_for_threads(tiling, box), thread, tiling->threads),
          pieces = {0};
    if (box_is_empty(&slab, YL_MAX_RANK))
        return;
    Desk desk;
    set_desk(tiling, tiling->chain->engine->tiles.data + thread * tiling->thread_bytes, &desk);
    for (int a = 0; a < YL_MAX_RANK; a++)
        pieces.hi[a] = (slab.hi[a] - slab.lo[a] - 1) / tiling->tile_extents[a] + 1;
    Meter *meter = tiling->chain->engine->meter;
    long count = box_volume(&pieces, YL_MAX_RANK), done = 0;
    FOR_POINTS (piece, &pieces, YL_MAX_RANK) {
        YlBox tile = slab;
        for (int a = 0; a < YL_MAX_RANK; a++)
            if (pieces.hi[a] > 1)
                tile = box_part(&tile, a, piece[a], pieces.hi[a]);
        bool is_sample = meter && done++ && yl_meter_sample(meter, (double)count - 1);
        run_tile(tiling, &desk, &tile);
        if (is_sample) {
            yl_meter_sample(meter, 1);
            return;
        }
    }
}

static void run_boxes(const Tiling *tiling, const YlBox *boxes, int count)
{
    if (tiling->threads == 1 || !count || tiling->chain->engine->pool.is_dry) {
        for (int k = 0; k < count; k++)
            run_slab(tiling, &boxes[k], tiling->threads / 2);
        return;
    }
#pragma omp parallel for num_threads(tiling->threads)
    for (int thread = 0; thread < tiling->threads; thread++)
        for (int k = 0; k < count; k++)
            run_slab(tiling, &boxes[k], thread);
}

void yl_tiles_run(Tiling tiling)
{
    const Chain *chain = tiling.chain;
    YlEngine *engine = chain->engine;
    if (box_is_empty(&tiling.hull, YL_MAX_RANK)) {
        yl_exchange_end(engine);
        return;
    }
    tiling.thread_bytes = set_desk(&tiling, NULL, &(Desk){0});
    tiling.thread_bytes -=
        engine->pool.is_dry ? tiling.buffer_bytes / 128 * 128 : 0; /* they come last */
    yl_pool_reserve(&engine->pool, &engine->tiles, tiling.threads * tiling.thread_bytes);

    YlBox inner = chain->inner, border[2 * YL_MAX_RANK];
    box_clip(&inner, &tiling.hull, YL_MAX_RANK);
    if (engine->waits_first) {
        yl_exchange_end(engine);
        inner = tiling.hull;
    }
    run_boxes(&tiling, &inner, !box_is_empty(&inner, YL_MAX_RANK));
    yl_exchange_end(engine);
    run_boxes(&tiling, border, box_minus(&tiling.hull, &inner, YL_MAX_RANK, border));
}
