/* The arrays that a layout places, numbered. */
#pragma once

#include "ir/program.h"

typedef struct {
    Var *var;
    int number;
    int family;     /* the least number among the arrays that it is swapped or shared with */
    bool is_source; /* the normal form has it; the others were made for kernels */
    bool is_written, is_parameter;
    unsigned time_dimensions; /* a bit for each that, in the time loop, only time runs along */
} Array;

typedef struct {
    GPtrArray *list;
    GHashTable *by_var;
} Arrays;

Arrays *arrays_new(Program *normal, Program *kernels);
/* Its primal's if it has one. NULL for a scalar, a pointwise array or one of another program. */
Array *arrays_find(const Arrays *arrays, const Var *var);
Array *arrays_at(const Arrays *arrays, int number);
/* Where dimension `d` stands in the source's declaration, and the reverse. */
int declared_dimension(const Var *array, int d);
