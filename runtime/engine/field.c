#include "field.h"

#include "exchange.h"
#include "state.h"

#include <stdlib.h>

size_t yl_type_size(YlType type)
{
    return type == YL_INT || type == YL_UINT || type == YL_FLOAT ? 4 : 8;
}

/* Staggered and padded arrays differ by a few cells, and must be cut at the same places. Another
 * axis has rulers of its own, since the last rank takes all that lies beyond one. */
static long ruler_for(YlEngine *engine, const Grid *grid, int axis, long extent)
{
    for (size_t k = 0; k < engine->ruler_count; k++) {
        const Ruler *ruler = &engine->rulers[k];
        if (ruler->grid == grid && ruler->axis == axis &&
            labs(ruler->length - extent) <= most(2, least(extent / 4, 16)))
            return ruler->length;
    }
    RESERVE(engine->rulers, engine->ruler_capacity, engine->ruler_count + 1);
    engine->rulers[engine->ruler_count++] = (Ruler){grid, axis, most(extent, 1)};
    return most(extent, 1);
}

Space yl_stage_space(YlEngine *engine, int stage, int array, int rank, const YlBox *box)
{
    const YlLayout *layout = engine->layout;
    Space space = {.grid = engine->stage_grids[stage], .rank = rank, .box = *box};
    int aligned_as = engine->grids[stage].shape.aligned_as;
    int row = (aligned_as ? aligned_as - 1 : stage) * layout->array_count + array;
    YlPlanes planes = layout->planes ? layout->planes[row] : (YlPlanes){0};
    for (int a = 0; (planes.first | planes.last) >> a; a++)
        if ((planes.first | planes.last) >> a & 1 && space.grid->shape.ranks[a] > 1)
            space.only[a] = planes.first >> a & 1 ? 1 : space.grid->shape.ranks[a];
    for (int d = 0; d < rank; d++) {
        Cut *cut = &space.cuts[d];
        *cut = UNCUT;
        cut->axis = (int)layout->axes[row][d];
        if (cut->axis != YL_NO_AXIS && space.grid->shape.ranks[cut->axis] > 1)
            cut->ruler = ruler_for(engine, space.grid, cut->axis, box->hi[d]);
    }
    return space;
}

YlField *yl_field_on(YlEngine *engine, const Space *space, YlType type)
{
    YlField *field = engine->spare_fields;
    if (field)
        engine->spare_fields = field->next_spare;
    else
        field = yl_allocate(sizeof *field);
    *field = (YlField){.references = 1, .type = type, .space = *space, .is_zero = true};
    return field;
}

YlField *yl_field_new(YlEngine *engine, int array, YlType type, int rank, const long *extents)
{
    YlBox box = {0};
    for (int d = 0; d < rank; d++)
        box.hi[d] = most(0, extents[d]);
    Space space = yl_stage_space(engine, engine->layout->first_stage[array], array, rank, &box);
    return yl_field_on(engine, &space, type);
}

YlField *yl_field_share(YlField *field)
{
    field->references++;
    return field;
}

void yl_field_restore(YlEngine *engine, YlField *field)
{
    if (field->renumbered)
        engine->mesh->restore(engine, field);
}

void yl_field_release(YlEngine *engine, YlField *field)
{
    if (!field || --field->references)
        return;
    if (field->renumbered)
        engine->mesh->forget(engine, field);
    yl_pool_give(&engine->pool, &field->storage.memory);
    field->next_spare = engine->spare_fields;
    engine->spare_fields = field;
}

void yl_assign(YlEngine *engine, YlField **field, YlField *value)
{
    yl_field_release(engine, *field);
    *field = value;
}

void yl_declare(YlEngine *engine, YlField **field, int array, YlType type, int rank,
                const long *extents)
{
    double elements = 1;
    for (int d = 0; d < rank; d++)
        elements *= (double)most(0, extents[d]);
    if (elements > 0x1p56 && !engine->pool.is_dry) /* its bytes would overflow */
        yl_abort("out of memory: an array would have %.3g elements", elements);
    yl_assign(engine, field, yl_field_new(engine, array, type, rank, extents));
}

void yl_declare_like(YlEngine *engine, YlField **field, const YlField *model)
{
    yl_assign(engine, field, yl_field_on(engine, &model->space, model->type));
}

void yl_clear(YlEngine *engine, YlField **field)
{
    if (*field && !(*field)->is_zero)
        yl_assign(engine, field, yl_field_on(engine, &(*field)->space, (*field)->type));
}

void yl_swap(YlField **a, YlField **b)
{
    YlField *first = *a;
    *a = *b;
    *b = first;
}

YlBox yl_field_block(const YlField *field)
{
    return yl_space_block(&field->space, &field->space.grid->here, NULL);
}

static YlBox block_with_margin(const YlEngine *engine, const YlField *field)
{
    const Space *space = &field->space;
    Space padded = *space;
    Width margin = {0};
    for (int d = 0; d < space->rank; d++) {
        int axis = space->cuts[d].axis;
        if (axis == YL_NO_AXIS || space->box.hi[d] - space->box.lo[d] == 1)
            continue;
        margin.lo[axis] = engine->margin.lo[axis];
        margin.hi[axis] = engine->margin.hi[axis];
        padded.box.lo[d] -= engine->overhang[axis];
        padded.box.hi[d] += engine->overhang[axis];
    }
    return yl_space_block(&padded, &space->grid->here, &margin);
}

Storage yl_field_storage(YlEngine *engine, const YlField *field, const YlBox *needed)
{
    const Space *space = &field->space;
    YlBox box = block_with_margin(engine, field);
    if (needed)
        box_cover(&box, needed, space->rank);
    return yl_storage_new(&engine->pool, space->rank, yl_type_size(field->type), &box);
}

/* Fields made from now on get room for a halo like this one. */
static void learn_margins(YlEngine *engine, const YlField *field, const YlBox *needed)
{
    const Space *space = &field->space;
    YlBox block = yl_field_block(field);
    if (!box_meets(&block, needed, space->rank))
        return;
    for (int d = 0; d < space->rank; d++) {
        int a = space->cuts[d].axis;
        if (a == YL_NO_AXIS)
            continue;
        long below = block.lo[d] - needed->lo[d], above = needed->hi[d] - block.hi[d];
        long beyond = most(space->box.lo[d] - needed->lo[d], needed->hi[d] - space->box.hi[d]);
        engine->margin.lo[a] = (int)most(engine->margin.lo[a], least(below, YL_WIDEST_HALO));
        engine->margin.hi[a] = (int)most(engine->margin.hi[a], least(above, YL_WIDEST_HALO));
        engine->overhang[a] = (int)most(engine->overhang[a], least(beyond, YL_WIDEST_HALO));
    }
}

void yl_field_make_room(YlEngine *engine, YlField *field, const YlBox *needed)
{
    int rank = field->space.rank;
    Storage old = field->storage;
    if (!field->is_zero && (!needed || box_holds(&old.box, needed, rank)))
        return;
    YlBox wanted = old.box;
    if (needed) {
        box_cover(&wanted, needed, rank);
        learn_margins(engine, field, needed);
    }
    field->storage = yl_field_storage(engine, field, &wanted);
    yl_storage_copy(&field->storage, &old, field->is_zero ? &field->storage.box : &old.box);
    YlBox usual = block_with_margin(engine, field);
    if (box_holds(&old.box, &usual, rank))
        yl_pool_give(&engine->pool, &old.memory);
    else
        yl_pool_drop(&engine->pool, &old.memory);
    field->is_zero = false;
}

YlView yl_zero_view(YlEngine *engine, const YlField *field, const YlBox *needed)
{
    int last = field->space.rank - 1;
    size_t bytes = most(1, needed->hi[last] - needed->lo[last]) * sizeof(double);
    if (engine->zeros.bytes < bytes && !engine->pool.is_dry) {
        /* Views of the old row are still in use, so it stays until the engine goes. */
        RESERVE(engine->retired, engine->retired_capacity, engine->retired_count + 1);
        engine->retired[engine->retired_count++] = engine->zeros;
        engine->zeros = yl_pool_take(&engine->pool, 2 * bytes);
        memset(engine->zeros.data, 0, engine->zeros.bytes);
    }
    return (YlView){.data = engine->zeros.data, .origin = -needed->lo[last]};
}

void yl_field_remap(YlEngine *engine, YlField *field, const Space *space)
{
    yl_field_restore(engine, field);
    if (field->is_zero || yl_space_same_owners(&field->space, space)) {
        field->space = *space;
        field->valid = (Ghosts){0};
        return;
    }
    YlField moved = *field;
    moved.space = *space;
    moved.storage = yl_field_storage(engine, &moved, NULL);
    moved.valid = (Ghosts){0};
    Demand demand = yl_demand_for(field, space);
    yl_exchange_add(engine, &demand, &moved.storage);
    yl_exchange_run(engine);
    if (engine->meter)
        yl_meter_remapped(engine->meter);
    yl_pool_give(&engine->pool, &field->storage.memory);
    *field = moved;
}

YlBlock yl_field_elements(const YlField *field)
{
    int rank = field->space.rank;
    YlBlock block = {.box = yl_field_block(field),
                     .is_first_copy = yl_space_is_first_copy(&field->space)};
    if (box_is_empty(&block.box, rank))
        block.box = (YlBox){0};
    else
        block.data = storage_at(&field->storage, block.box.lo);
    for (int d = 0; d < rank; d++)
        block.strides[d] = d < rank - 1 ? field->storage.view.strides[d] : 1;
    return block;
}

YlBlock yl_field_read(YlEngine *engine, YlField *field)
{
    yl_engine_finish(engine);
    yl_field_restore(engine, field);
    yl_field_make_room(engine, field, NULL);
    return yl_field_elements(field);
}

YlBlock yl_field_write(YlEngine *engine, YlField **field)
{
    yl_engine_finish(engine);
    YlField *old = *field;
    yl_field_restore(engine, old);
    if (old->renumbered && old->references == 1)
        engine->mesh->forget(engine, old);
    if (old->references > 1) {
        *field = yl_field_on(engine, &old->space, old->type);
        yl_field_make_room(engine, *field, NULL);
        YlBox block = yl_field_block(old);
        yl_storage_copy(&(*field)->storage, &old->storage, &block);
        yl_field_release(engine, old);
    }
    (*field)->valid = (Ghosts){0};
    return yl_field_read(engine, *field);
}

void yl_field_home(YlEngine *engine, YlField **field, int array)
{
    const Space *now = &(*field)->space;
    Space home =
        yl_stage_space(engine, engine->layout->first_stage[array], array, now->rank, &now->box);
    if (yl_space_same_owners(now, &home))
        return;
    yl_engine_finish(engine);
    yl_field_remap(engine, *field, &home);
}
