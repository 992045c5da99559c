#include "yaolayout/slabs.h"

#include "state.h"

#include <stdlib.h>

YlDeal yl_deal(const YlEngine *engine, long first, long last)
{
    long count = most(0, last - first + 1);
    return (YlDeal){first, count, first + engine->rank * count / engine->ranks,
                    first + (engine->rank + 1) * count / engine->ranks - 1, engine->threads};
}

/* The end ranks also take the elements that no pass touches. */
static Space slab_space(const YlEngine *engine, const YlField *field, const YlDeal *deal,
                        int dimension, long offset, Grid *line)
{
    *line = (Grid){.shape = field->space.grid->shape, .here = {{engine->rank}}};
    Space space = {.grid = line, .rank = field->space.rank, .box = field->space.box};
    for (int k = 0; k < YL_MAX_RANK; k++) {
        line->shape.ranks[k] = k ? 1 : engine->ranks;
        space.cuts[k] = UNCUT;
    }
    space.cuts[dimension] =
        (Cut){0, engine->ranks > 1 ? most(1, deal->count) : 0, 1, -deal->first - offset};
    return space;
}

YlWhole yl_slab_begin(YlEngine *engine, YlField *field, const YlDeal *deal, int dimension,
                      long offset)
{
    yl_field_restore(engine, field);
    if (field->is_pending)
        yl_engine_finish(engine);
    Grid line;
    Space space = slab_space(engine, field, deal, dimension, offset, &line);
    YlBox box = yl_space_block(&space, &line.here, NULL);
    size_t element_bytes = yl_type_size(field->type),
           bytes = box_volume(&box, space.rank) * element_bytes;
    YlWhole slab = {.data = yl_allocate(bytes), .bytes = bytes};
    for (int d = 0; d < space.rank; d++) {
        slab.starts[d] = box.lo[d];
        slab.extents[d] = most(0, box.hi[d] - box.lo[d]);
    }
    if (field->is_zero) {
        memset(slab.data, 0, bytes);
        return slab;
    }
    Storage packed = yl_storage_packed(slab.data, space.rank, element_bytes, &box);
    Demand demand = yl_demand_for(field, &space);
    yl_exchange_add(engine, &demand, &packed);
    yl_exchange_run(engine);
    return slab;
}

void yl_slab_end(YlEngine *engine, YlWhole *slab, YlField **field, const YlDeal *deal,
                 int dimension, long offset)
{
    Grid line;
    YlField source = {.type = (*field)->type,
                      .space = slab_space(engine, *field, deal, dimension, offset, &line)};
    YlBox box = yl_field_block(&source);
    source.storage =
        yl_storage_packed(slab->data, source.space.rank, yl_type_size(source.type), &box);
    YlField *result = yl_field_on(engine, &(*field)->space, source.type);
    result->storage = yl_field_storage(engine, result, NULL);
    result->is_zero = false;
    Demand demand = yl_demand_for(&source, &result->space);
    yl_exchange_add(engine, &demand, &result->storage);
    yl_exchange_run(engine);
    yl_assign(engine, field, result);
    yl_whole_end(engine, slab, NULL);
}

void yl_pad_tape(YlEngine *engine, YlTape *tape)
{
    if (tape->is_off)
        return;
    unsigned long longest = tape->used;
    yl_check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_UNSIGNED_LONG, MPI_MAX, engine->comm));
    size_t padding = longest - tape->used;
    if (longest > tape->capacity)
        yl_tape_grow(tape, padding);
    tape->used = longest;
    yl_push(tape, &padding, sizeof padding);
}

void yl_unpad_tape(YlTape *tape)
{
    size_t padding;
    yl_pop(tape, &padding, sizeof padding);
    tape->used -= padding;
}
