/* A program of kernels as tables: what the estimator rehearses, and what alignment weighs. */
#pragma once

#include "ir/kernel.h"
#include "layout/flows.h"

enum { FIXED_SUBSCRIPT = -1, ANY_SUBSCRIPT = -2 };

/* References to one array that differ only in constant offsets. */
typedef struct {
    int array;
    PortMode mode;
    int loops[MAX_RANK];               /* by dimension: the loop that runs along it, or the above */
    int low[MAX_RANK], high[MAX_RANK]; /* offsets from the home's element */
    int owner;                         /* the use that stores what it feeds, or -1 for the home */
} WorkUse;

/* A kernel, or an assignment in a nest that every rank runs whole. */
typedef struct {
    const Stmt *stmt;
    bool is_replicated;
    int phase;
    int count; /* a formula: how often it runs in all */
    int loop_count;
    const KernelLoop *loops;
    int trips[MAX_RANK]; /* formulas, by loop */
    unsigned moves; /* a bit for each pinned loop that a serial loop of the phase moves along */
    WorkUse home;   /* its owner runs an iteration */
    int first_use, use_count;
} WorkStep;

typedef struct {
    YlWorkload tables;
    const double *sizes; /* by formula, as planned */
    int step_count;
    const WorkStep *steps; /* in source order */
    const WorkUse *uses;
    GPtrArray *flows;            /* of ArrayFlow */
    GPtrArray **arrays_of_phase; /* each Array that it uses; the list of phase 0 is empty */
} Workload;

Workload *workload_new(Program *kernels, int phase_count, const Arrays *arrays, Sizes *sizes);
bool workload_does(const Workload *workload, YlActionKind kind);
