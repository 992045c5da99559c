/* How a chain is cut into tiles on this rank, and how far its launches lead each other. */
#pragma once

#include "skew.h"

typedef struct {
    Chain *chain;
    int wave_axis; /* or YL_NO_AXIS */
    long step;     /* layers at a time */
    YlBox hull;    /* by axis; [0, 1) along those that are not tiled */
    long tile_extents[YL_MAX_RANK];
    int threads, thread_axis;
    size_t buffer_bytes;
    size_t revisited_bytes; /* of other arrays; known only to a metered engine */
} Tiling;

/* Its hull is empty if this rank has nothing to do. The chain may cease to be skewed. */
Tiling yl_tiling_of(Chain *chain);
/* Along which threads take slabs of `box`. */
int yl_thread_axis(const Tiling *tiling, const YlBox *box);
/* Computes the inner tiles, ends the exchange, and computes the rest. */
void yl_tiles_run(Tiling tiling);
/* Shapes a rolling buffer for `box`, and returns the bytes that it takes. */
size_t yl_shape_buffer(const Tiling *tiling, const Slot *slot, const YlBox *box, Storage *buffer);
