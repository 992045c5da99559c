/* Values that a forward kernel stores for its adjoint, in place of the arrays they came from. */
#pragma once

#include "ad/reverse.h"

typedef struct {
    const Reverser *reverser;
    Stmt *primal;
    GPtrArray *values, *arrays; /* in step */
    Block *copies;
    GPtrArray *copied; /* each load that has a copy, and then the copy's element */
} Saver;

/* Where the reversal needs only a few sums of many loads, such as a Laplacian, it gets those. */
void save_summaries(Saver *saver, Block *reversal);
/* Keeping a whole array costs no more than the kernel, unless the kernel reads only a slice of
 * it. And a carried value is in neither the old array nor, always, the new one. */
void save_slices(Saver *saver, Block *body);
bool is_slice_load(const Reverser *reverser, Stmt *stmt, Expr *load);
/* Has those that `adjoint` reads stored, by the primal or by kernels that it adds to `before`,
 * and lists their arrays in `saved`. */
void store_saved(const Saver *saver, Block *adjoint, Block *before, GPtrArray *saved);
