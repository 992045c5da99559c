/* A loop whose passes are independent, but too irregular for kernels, is dealt out among the ranks.
 * Each runs its share as written, on slabs of the arrays. */
#pragma once

#include "kernel.h"

typedef struct {
    long first, count;        /* of the whole loop, ascending */
    long own_first, own_last; /* this rank's share */
    int threads;
} YlDeal;

YlDeal yl_deal(const YlEngine *engine, long first, long last);
/* Collective. This rank's part of an array whose subscript `dimension` is the index plus `offset`.
 */
YlWhole yl_slab_begin(YlEngine *engine, YlField *field, const YlDeal *deal, int dimension,
                      long offset);
/* Collective. Makes the ranks' slabs the array's value, and frees them. */
void yl_slab_end(YlEngine *engine, YlWhole *slab, YlField **field, const YlDeal *deal,
                 int dimension, long offset);

/* Collective. Pads the tape to one length on all ranks, since they must checkpoint alike. */
void yl_pad_tape(YlEngine *engine, YlTape *tape);
void yl_unpad_tape(YlTape *tape);
