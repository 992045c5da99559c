/* A program of kernels as the tables that the estimator prices. */
#pragma once

#include "ir/kernel.h"
#include "layout/arrays.h"
#include "layout/formulas.h"

/* What the affinity graph needs to know of a use, besides its table. */
typedef struct {
    int owner;      /* the use that stores what it feeds, or -1 for the kernel's home */
    unsigned moves; /* a bit for each pinned loop that a serial loop of the phase moves along */
} Tie;

typedef struct {
    YlWorkload tables;
    const double *sizes;         /* by formula, as planned */
    GPtrArray *stmts;            /* by step: the statement that it stands for */
    GPtrArray **arrays_of_phase; /* each Array that it uses; the list of phase 0 is empty */
    GArray *ties;                /* of Tie, by use */
    int *first_phase;            /* by array: the first to use it, or 0 */
} Workload;

Workload *workload_new(Program *kernels, int phase_count, const Arrays *arrays, Sizes *sizes);
/* The iterations of one run of the step, at the planned sizes. */
double workload_points(const Workload *workload, const YlStep *step);
