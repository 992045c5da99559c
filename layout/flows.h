/* The control-flow graph of each array: which phase hands it to which, and how often. */
#pragma once

#include "layout/arrays.h"
#include "layout/formulas.h"

/* What the walk that made the steps found out about a loop or a branch. */
typedef struct {
    int trips; /* a formula */
    double likelihood;
} Control;

/* An array that one phase used last is next used by another. */
typedef struct {
    int array, from, to;
    int count; /* a formula */
} ArrayFlow;

/* Returns a list of ArrayFlow. `controls` maps each loop and branch above the kernels to its
 * Control.
 */
GPtrArray *find_flows(Program *kernels, const Arrays *arrays, Formulas *formulas,
                      GHashTable *controls);
