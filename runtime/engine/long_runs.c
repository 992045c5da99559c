/* What streams and restarts need of the engine's insides. */
#include "state.h"
#include "tables.h"
#include "yaolayout/pacer.h"
#include "yaolayout/streams.h"

#include <math.h>

static void pack_rows(Storage *storage)
{
    void *data = storage->view.data;
    yl_storage_shape(storage, true, NOT_ROLLED, 0);
    storage->view.data = data;
}

/* A chain keeps all of its windows, so they may take only a share of the memory. If the model fits
 * in the cache, it gains nothing by waiting for more, and they would have left the cache by the
 * time that it ran. Among ranks, waiting saves messages. */
void yl_use_up_windows(YlEngine *engine, double next_bytes, bool is_read)
{
    enum { ALWAYS_ALLOWED = 8 << 20 };
    Queue *queue = &engine->queue;
    double share = next_bytes / engine->ranks;
    bool is_cached =
        engine->ranks == 1 && engine->pool.busy_bytes <= (size_t)engine->tuning.streamed_bytes;
    if ((is_read && is_cached) ||
        queue->window_bytes + share > fmax(ALWAYS_ALLOWED, engine->memory / 4))
        yl_engine_finish(engine);
    queue->window_bytes = (queue->count ? queue->window_bytes : 0) + share;
}

YlField *yl_field_over(YlEngine *engine, int array, YlType type, int rank, const YlBox *box,
                       bool is_window, YlBlock *block)
{
    Space space = yl_stage_space(engine, engine->layout->first_stage[array], array, rank, box);
    YlField *field = yl_field_on(engine, &space, type);
    if (block) {
        engine->pool.skips_touch = engine->threads == 1;
        field->storage = yl_field_storage(engine, field, NULL);
        engine->pool.skips_touch = false;
        field->is_zero = false;
        /* A window is read into and used once, so padding its rows would cost more than it gains.
         */
        if (is_window)
            pack_rows(&field->storage);
        *block = yl_field_elements(field);
    }
    return field;
}

YlBlock yl_field_elements_now(YlEngine *engine, YlField *field)
{
    yl_field_restore(engine, field);
    if (field->is_pending)
        yl_engine_finish(engine);
    return yl_field_elements(field);
}

YlBlock yl_field_outline(const YlField *field)
{
    YlBlock block = {.is_first_copy = yl_space_is_first_copy(&field->space)};
    YlBox box = yl_field_block(field);
    if (!box_is_empty(&box, field->space.rank))
        block.box = box;
    return block;
}

YlBox yl_field_box(const YlField *field)
{
    return field->space.box;
}

bool yl_field_is_zero(const YlField *field)
{
    return field->is_zero;
}

bool yl_field_is_pending(const YlField *field)
{
    return field->is_pending;
}

YlPacer **yl_engine_pacer(YlEngine *engine)
{
    return &engine->pacer;
}

/* Turns places in the whole array into places in a window of it. */
static void move_places(YlEngine *engine, YlField **where, const Space *whole, const YlBox *window,
                        int d)
{
    long inner = 1;
    for (int e = d + 1; e < whole->rank; e++)
        inner *= whole->box.hi[e];
    long layer = inner * whole->box.hi[d], first = inner * window->lo[d];
    long skipped = layer - inner * (window->hi[d] - window->lo[d]);
    YlBox block = yl_field_write(engine, where).box;
    int last = (*where)->space.rank - 1;
    if (box_is_empty(&block, last + 1))
        return;
    FOR_POINTS (row, &block, last) {
        long *places = storage_at(&(*where)->storage, row);
        for (long k = 0; k < block.hi[last] - block.lo[last]; k++)
            if (places[k])
                places[k] -= first + (d ? (places[k] - 1) / layer * skipped : 0);
    }
}

void yl_indirect_in_record(YlEngine *engine, YlStream *stream, int dimension, long record,
                           YlIndirectMode mode, YlField **whole, YlField **values, YlField *where)
{
    YlField **array = stream ? stream->window(stream, record, mode != YL_GATHER) : whole;
    where = yl_field_share(where);
    if (stream)
        move_places(engine, &where, &(*whole)->space, &(*array)->space.box, dimension);
    yl_indirect_in_part(engine, mode, *whole, array, values, where);
    yl_field_release(engine, where);
}
