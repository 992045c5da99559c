/* How a chain is cut into tiles on this rank, and how far its launches lead each other. */
#pragma once

#include "chain.h"

typedef struct {
    const Chain *chain;
    int wave_axis; /* or YL_NO_AXIS */
    long step;     /* layers at a time */
    YlBox hull;    /* by axis; [0, 1) along those that are not tiled */
    long tile_extents[YL_MAX_RANK];
    int threads;
    size_t buffer_bytes, thread_bytes;
    bool fits_cache;
} Tiling;

/* Its hull is empty if this rank has nothing to do. */
Tiling yl_tiling_of(const Chain *chain);
/* Computes the inner tiles, ends the exchange, and computes the border. */
void yl_tiles_run(Tiling tiling);
/* Shapes a rolling buffer for `box`, and returns the bytes that it takes. */
size_t yl_shape_buffer(const Tiling *tiling, const Slot *slot, const YlBox *box, Storage *buffer);

static inline YlBox wanted_of(const Version *version)
{
    const Space *space = &version->field->space;
    return yl_space_block(space, &space->grid->here, &version->width);
}
