/* The estimator: a model's work as plain tables, and the formulas that price it on a machine.
 * The planner and every generated program compile the same source. */
#pragma once

#include "yaolayout/grid.h"

/* All doubles, so that files and calibration can treat them alike. docs/planning.md explains each.
 * Bandwidths are in bytes a second. */
struct YlMachine {
    double cores_per_node, ranks_per_node; /* the second is 0 to fill each node */
    double memory_bytes_per_node;
    double operation_seconds, divide_seconds, call_seconds, access_seconds;
    double serial_operation_seconds, strided_access_seconds, sum_seconds;
    double row_seconds, launch_seconds, barrier_seconds;
    double core_cache_bytes, node_cache_bytes;
    double cache_bandwidth, memory_bandwidth, node_memory_bandwidth;
    double node_latency_seconds, node_bandwidth;
    double network_latency_seconds, network_bandwidth;
    double message_seconds, node_overlap, network_overlap;
    double compute_scale, communication_scale;
};

/* The engine's limits. None changes a result. */
enum {
    YL_MOST_LAUNCHES = 256,        /* in a chain */
    YL_WIDEST_HALO = 32,           /* a read further away is fetched */
    YL_LEAST_THREADED_WORK = 8192, /* fewer iterations are done sooner by one thread */
    YL_TILE_PLANE_CELLS = 16384,   /* about what a tile of three dimensions holds across its wave */
};

/* Pairs are for up to two dimensions, and for more. */
typedef struct {
    long passes, depth[2];
    long block_per_depth;
    long tile_bytes[2]; /* a thread's rolling buffers */
    long step_cells;    /* that a kernel computes at one step of a wavefront */
    long cached_cells;  /* a thread with no more has them in cache, and gains nothing by passes */
} YlTuning;

#define YL_TUNING ((YlTuning){8, {12, 8}, 8, {2 << 20, 6 << 20}, 2000, 300000})

/* Sizes and counts are formulas of the model's integer parameters. Each refers to earlier ones. */
typedef enum {
    YL_FORMULA_CONSTANT,
    YL_FORMULA_PARAMETER, /* number `left` */
    YL_FORMULA_SUM,
    YL_FORMULA_DIFFERENCE,
    YL_FORMULA_PRODUCT,
    YL_FORMULA_QUOTIENT, /* rounded down */
    YL_FORMULA_LEAST,
    YL_FORMULA_GREATEST,
} YlFormulaKind;

typedef struct {
    YlFormulaKind kind;
    int left, right;
    double planned; /* its value at the plan's sizes */
} YlFormula;

typedef struct {
    int rank, element_bytes;
    int extents[YL_MAX_RANK]; /* formulas */
    int born, dead;           /* it holds memory from one step up to, but not in, the other */
} YlShape;

enum { YL_FIXED_SUBSCRIPT = -1, YL_ANY_SUBSCRIPT = -2 };

typedef enum { YL_USE_READ, YL_USE_CARRIED, YL_USE_WRITE } YlUseMode;

/* References to one array that differ only in constant offsets. */
typedef struct {
    int array;
    YlUseMode mode;
    int loops[YL_MAX_RANK]; /* by dimension: the loop that runs along it, or a YL_*_SUBSCRIPT */
    int low[YL_MAX_RANK], high[YL_MAX_RANK]; /* offsets from the home's element */
    unsigned wraps;                          /* a bit for each periodic dimension */
    bool is_constant;                        /* the serial loop around it never writes the array */
    bool is_temporary; /* only the parallel kernels that follow need what it writes */
} YlUse;

typedef struct {
    int trips; /* a formula */
    int step;
    bool is_serial, is_reduction, is_whole, is_pinned;
} YlStepLoop;

typedef enum {
    YL_STEP_KERNEL,
    YL_STEP_REPLICATED, /* a loop nest that every rank runs whole */
    YL_STEP_GATHER,     /* its arrays are made whole on each rank */
    YL_STEP_COLLECTIVE, /* a scalar is reduced or broadcast */
    YL_STEP_INDIRECT,   /* each element of its array names one of another, anywhere */
    YL_STEP_TAPE,       /* its array is kept for the adjoint */
} YlStepKind;

/* One statement of the program that costs time, in source order. */
typedef struct {
    YlStepKind kind;
    int phase;
    int count;                      /* a formula: how often it runs in all */
    int control_first, control_end; /* the steps of the innermost serial loop around it */
    int repeats;                    /* a formula: that loop's trips */
    int loop_count;
    YlStepLoop loops[YL_MAX_RANK];
    YlUse home; /* its owner runs an iteration */
    int first_use, use_count;
    int operations, divides, calls, accesses, strided_accesses, sums; /* in one iteration */
    int carried_operations; /* on the longest path of a recurrence */
} YlStep;

/* An array that one phase used last is next used by another. */
typedef struct {
    int array, from, to;
    int count; /* a formula */
} YlFlow;

struct YlWorkload {
    int formula_count, array_count, step_count, use_count, flow_count, phase_count;
    const YlFormula *formulas;
    const YlShape *shapes;
    const YlStep *steps;
    const YlUse *uses;
    const YlFlow *flows;
    /* If the time loop can be run again from checkpoints: the step after it, and its trips. */
    int replay_end, replay_trips;
};

typedef struct {
    const YlWorkload *workload;
    const YlMachine *machine;
    const double *sizes; /* by formula */
    int axis_count, ranks, threads;
} YlProblem;

typedef struct {
    const signed char (*axes)[YL_MAX_RANK]; /* [array][dimension] */
    YlGrid grid;
} YlStage;

/* Seconds on the slowest rank, by cause. The first four are computation. */
typedef enum {
    YL_COST_ARITHMETIC,
    YL_COST_MEMORY,
    YL_COST_IMBALANCE, /* beyond an even share: uneven blocks, idle ranks, repeated work */
    YL_COST_OVERHEAD,
    YL_COST_HALOS,
    YL_COST_FETCHES,
    YL_COST_PIPELINES,
    YL_COST_COLLECTIVES,
    YL_COST_REMAPS,
    YL_COST_COUNT,
} YlCostKind;

typedef struct {
    double seconds[YL_COST_COUNT];
    double hidden_seconds;          /* of messages in flight during computation; not in the sum */
    double extra_bytes, tape_bytes; /* held beside the arrays: for a moment, and for the adjoint */
} YlCost;

typedef struct {
    double seconds, bytes;
} YlEstimate;

double yl_formula_apply(YlFormulaKind kind, double left, double right);
double yl_cost_seconds(const YlCost *cost);

/* Fills `costs`, one a phase from 0, and returns their sum. */
YlEstimate yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                    YlCost *costs);
bool yl_needs_remap(const YlProblem *problem, int array, const YlStage *from, const YlStage *to);
double yl_remap_seconds(const YlProblem *problem, int array, const YlStage *from,
                        const YlStage *to);
/* What a change of stage between two kernels costs even if nothing moves. */
double yl_stage_change_seconds(const YlProblem *problem);
/* Into how many strips to cut a pipeline in which each rank has so many iterations. */
double yl_strip_count(const YlProblem *problem, int phase, double stages, double points);
double yl_memory_per_rank(const YlProblem *problem);
int yl_ranks_per_node(const YlProblem *problem);

/* Every BLOCK distribution of `ranks`, starting with all of them on the first axis. */
YlGrid yl_first_grid(int ranks);
bool yl_next_grid(YlGrid *grid, int axis_count);
