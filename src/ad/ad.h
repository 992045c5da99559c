/* Tangent and adjoint programs, in the same IR as the primal. */
#pragma once

#include "ir/program.h"

typedef struct {
    Program *program;
    /* A primal variable's tangent or adjoint, where it has one. The parameters' come in and go
     * out with them. */
    GHashTable *partners;
    Var *kept_cost; /* the adjoint restores scalars as it goes, and leaves the cost here */
} Sweep;

Sweep tangent_of(const Program *kernels);
/* The forward sweep, with its tape, and then the reverse one. */
Sweep adjoint_of(const Program *kernels);
