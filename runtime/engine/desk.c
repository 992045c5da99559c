#include "desk.h"

#include "state.h"
#include "wavefront.h"

typedef struct {
    const Tile *tile;
    YlBox *needs, *regions;
    Storage *slots, *next_seam;
    YlView *views;
    Task *tasks;
    size_t task_count;
    char *buffers;
} Desk;

static size_t most_seams(const Chain *chain)
{
    return 4 * (size_t)__builtin_popcount(chain->skewed_axes) * chain->version_count;
}

static size_t most_tasks(const Chain *chain)
{
    size_t tasks = chain->count + chain->version_count + most_seams(chain);
    for (size_t v = 0; v < chain->version_count; v++)
        if (chain->versions[v].producer)
            tasks += 2 * chain->versions[v].field->space.rank + 1;
    return tasks;
}

/* Lays the desk out at `memory`, which may be NULL, and returns the bytes that it takes. */
static size_t set_desk(const Tiling *tiling, char *memory, Desk *desk)
{
    const Chain *chain = tiling->chain;
    size_t sizes[] = {chain->version_count * sizeof(YlBox),
                      chain->count * sizeof(YlBox),
                      chain->slot_count * sizeof(Storage),
                      most_seams(chain) * sizeof(Storage),
                      chain->operand_count * sizeof(YlView),
                      most_tasks(chain) * sizeof(Task),
                      tiling->buffer_bytes};
    void *parts[sizeof sizes / sizeof *sizes];
    size_t total = 0;
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        parts[k] = memory ? memory + total : NULL;
        total += round_up((long)sizes[k], 128);
    }
    *desk = (Desk){NULL, parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], 0, parts[6]};
    return total;
}

/* The part of a version that this tile computes, rather than finds in seams. */
static YlBox made_here(const Chain *chain, const Desk *desk, const YlField *field)
{
    const Version *version = field->version;
    return chain->is_skewed
               ? yl_within_edges(desk->tile, version->producer, &field->space, version->on_rank)
               : desk->needs[version_number(chain, field)];
}

static void find_skewed_regions(const Chain *chain, Desk *desk)
{
    for (size_t k = 0; k < chain->count; k++) {
        const Launch *launch = chain->launches[k];
        desk->regions[k] = yl_within_edges(desk->tile, launch, &launch->space, launch->on_rank);
        FOR_OPERANDS (write, launch)
            if (operand_writes(write))
                desk->needs[version_number(chain, write->field)] =
                    made_here(chain, desk, write->field);
        FOR_OPERANDS (operand, launch) {
            const YlField *input = operand_writes(operand) ? operand->previous : operand->field;
            if (!input || input->version->slot->shared || !desk->tile->edge_count)
                continue;
            YlBox used;
            if (!operand_writes(operand))
                used = operand_image(launch, operand, &desk->regions[k]);
            else if (!yl_passes_through(chain, launch, operand,
                                        &desk->needs[version_number(chain, operand->field)], &used))
                continue;
            box_clip(&used, &input->version->on_rank, input->space.rank);
            box_cover(&desk->needs[version_number(chain, input)], &used, input->space.rank);
        }
    }
}

/* Returns the bytes that they take, which may be far fewer than the desk has room for. */
static size_t lay_out_buffers(const Tiling *tiling, Desk *desk)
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
    return next - desk->buffers;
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
    YlBox need = made_here(chain, desk, write->field), pieces[2 * YL_MAX_RANK];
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

static void add_seam_copies(const Tiling *tiling, Desk *desk, const YlField *field)
{
    const Chain *chain = tiling->chain;
    const Version *version = field->version;
    const Storage *buffer = storage_of(chain, desk, field);
    YlBox rest = desk->needs[version_number(chain, field)], made = made_here(chain, desk, field);
    const Tile *tile = desk->tile;
    for (const Edge *edge = tile->edges; edge < tile->edges + tile->edge_count; edge++) {
        if (!version->seam_widths[edge->axis])
            continue;
        Storage *seam = desk->next_seam++;
        yl_shape_seam(version, edge, seam);
        bool receives = edge_receives(edge);
        YlBox box = receives ? rest : made;
        box_clip(&box, &seam->box, seam->rank);
        add_task(tiling, desk, &field->space, &box, version->producer,
                 receives ? (Task){.to = buffer, .from = seam}
                          : (Task){.to = seam, .from = buffer});
        /* Corners come from the earliest edge, whose seam is complete. */
        int d = yl_space_dimension(&field->space, edge->axis);
        if (receives && edge->is_lower)
            rest.lo[d] = most(rest.lo[d], seam->box.hi[d]);
        else if (receives)
            rest.hi[d] = least(rest.hi[d], seam->box.lo[d]);
    }
}

static void add_copy_out(const Tiling *tiling, Desk *desk, const YlField *field)
{
    const Chain *chain = tiling->chain;
    const Version *version = field->version;
    YlBox box = chain->is_skewed
                    ? made_here(chain, desk, field)
                    : within_tile(chain, &field->space, wanted_of(version), &desk->tile->box);
    add_task(tiling, desk, &field->space, &box, version->producer,
             (Task){.to = &field->storage,
                    .from = storage_of(chain, desk, field),
                    .is_streamed = version->is_streamed});
}

/* Whether the rest of a row that it writes is the tile's too. Halos arrive only in the storage
 * that an input came with. */
static bool is_private(const Tiling *tiling, const Slot *slot, const Storage *storage)
{
    const Cut *row = &slot->space->cuts[slot->space->rank - 1];
    bool has_rivals =
        tiling->threads > 1 && (!tiling->chain->is_skewed || row->axis == tiling->thread_axis);
    bool has_halo = cut_is_split(row) && !slot->holder->version->producer;
    return yl_storage_is_padded(storage) && (!slot->shared || (!has_rivals && !has_halo));
}

/* Whether it writes the padded rows of a version from end to end. */
static bool has_whole_rows(const Chain *chain, const Desk *desk, const Launch *launch,
                           const YlField *field)
{
    int last = field->space.rank - 1;
    YlBox made = made_here(chain, desk, field);
    return yl_storage_is_padded(&field->storage) && made.lo[last] <= launch->on_rank.lo[last] &&
           made.hi[last] >= launch->on_rank.hi[last];
}

static bool is_cold(const Tiling *tiling, const Version *version)
{
    const YlField *field = version->field;
    long cached_cells = tiling->threads * tiling->chain->engine->tuning.cached_cells;
    return !field->is_zero && !version->is_streamed && version->slot->shared == &field->storage &&
           (field->is_cold || box_volume(&field->storage.box, field->space.rank) > cached_cells);
}

static void add_prefetches(const Tiling *tiling, Desk *desk)
{
    const Chain *chain = tiling->chain;
    bool is_listed[chain->version_count];
    memset(is_listed, 0, sizeof is_listed);
    for (size_t k = 0; k < chain->count; k++)
        FOR_OPERANDS (operand, chain->launches[k]) {
            const Version *version = operand->field ? operand->field->version : NULL;
            if (!version || operand->source || operand->unaligned_axes ||
                !is_cold(tiling, version) || is_listed[version - chain->versions])
                continue;
            is_listed[version - chain->versions] = true;
            const Space *space = &operand->field->space;
            int wave = yl_space_dimension(space, tiling->wave_axis);
            YlBox box = operand_image(chain->launches[k], operand, &desk->regions[k]);
            if (wave < 0 || wave == space->rank - 1 || box_is_empty(&box, space->rank))
                continue;
            add_task(
                tiling, desk, space, &box, chain->launches[k],
                (Task){.from = &operand->field->storage, .is_streamed = operand->field->is_cold});
            desk->tasks[desk->task_count - 1].lead += operand->reach.hi[tiling->wave_axis];
        }
}

static void list_tasks(const Tiling *tiling, Desk *desk)
{
    const Chain *chain = tiling->chain;
    YlView *view = desk->views;
    if (tiling->wave_axis != YL_NO_AXIS)
        add_prefetches(tiling, desk);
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
            if (operand_writes(operand) && version->is_streamed && version->slot->shared)
                view->is_streamed = has_whole_rows(chain, desk, launch, operand->field);
            view++;
            if (operand_writes(operand))
                add_pass_through(tiling, desk, k, operand);
        }
        add_task(tiling, desk, &launch->space, &desk->regions[k], launch, run);
        FOR_OPERANDS (write, launch) {
            if (!operand_writes(write) || write->field->version->slot->shared)
                continue;
            add_seam_copies(tiling, desk, write->field);
            if (write->field->version->is_copied_out)
                add_copy_out(tiling, desk, write->field);
        }
    }
}

/* Returns whether the engine is dry. */
static bool meter_tile(const Tiling *tiling, const Desk *desk, size_t buffer_bytes)
{
    Meter *meter = tiling->chain->engine->meter;
    Wave wave = {tiling->wave_axis, tiling->step, tiling->chain->slot_count,
                 .window = (double)(buffer_bytes + tiling->revisited_bytes)};
    bool is_dry = yl_meter_tile(meter, tiling->threads, tiling->buffer_bytes, wave);
    for (const Task *task = desk->tasks; task < desk->tasks + desk->task_count; task++) {
        long slices = 1 + (task->hi - task->lo - 1) / tiling->step;
        if (task->launch)
            yl_meter_kernel(meter, task->launch, &task->box, task->views, slices);
        else if (task->to)
            yl_meter_move(meter, task->to, task->from, &task->box, slices);
    }
    return is_dry;
}

size_t yl_desk_bytes(const Tiling *tiling, bool has_buffers)
{
    return set_desk(tiling, NULL, &(Desk){0}) -
           (has_buffers ? 0 : tiling->buffer_bytes / 128 * 128);
}

void yl_tile_run(const Tiling *tiling, char *memory, const Tile *tile)
{
    const Chain *chain = tiling->chain;
    Desk desk;
    set_desk(tiling, memory, &desk);
    desk.tile = tile;
    if (chain->is_skewed)
        find_skewed_regions(chain, &desk);
    else
        yl_chain_pull_tile(chain, &tile->box, desk.needs, desk.regions);
    size_t buffer_bytes = lay_out_buffers(tiling, &desk);
    list_tasks(tiling, &desk);
    if (!chain->engine->meter || !meter_tile(tiling, &desk, buffer_bytes))
        yl_tasks_run(tiling, desk.tasks, desk.task_count);
}
