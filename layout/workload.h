/* A program of kernels as the tables that the estimator prices. */
#pragma once

#include "ir/kernel.h"
#include "layout/arrays.h"
#include "layout/formulas.h"

typedef struct {
    YlWorkload tables;
    const double *sizes;         /* by formula, as planned */
    GPtrArray *stmts;            /* by step: the statement that it stands for */
    GPtrArray **arrays_of_phase; /* each Array that it uses; the list of phase 0 is empty */
    int *first_phase;            /* by array: the first to use it, or 0 */
} Workload;

Workload *workload_new(Program *kernels, int phase_count, const Arrays *arrays, Sizes *sizes);
/* The iterations of one run of the step, at the planned sizes. */
double workload_points(const Workload *workload, const YlStep *step);
