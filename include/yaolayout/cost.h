/* The estimator: a model's work as plain tables, and their price on a machine.
 * The planner and every generated program compile the same source. */
#pragma once

#include "yaolayout/kernel.h"

/* All doubles, so that files and calibration can treat them alike. docs/planning.md explains each.
 * Bandwidths are in bytes a second. */
struct YlMachine {
    double cores_per_node, ranks_per_node; /* the second is 0 to fill each node */
    double memory_bytes_per_node, vector_bytes;
    double operation_seconds, divide_seconds, call_seconds, access_seconds;
    double shift_seconds, lone_call_seconds;
    double pick_seconds, scalar_slowdown, serial_operation_seconds, sum_seconds;
    double operations_in_flight;
    double indirect_access_seconds, request_seconds;
    double row_seconds, launch_seconds, barrier_seconds;
    double core_cache_bytes, node_cache_bytes, node_cache_share;
    double core_cache_bandwidth, cache_bandwidth, memory_bandwidth, node_memory_bandwidth;
    double store_traffic, traffic_overlap, tape_traffic, gap_bytes;
    double node_latency_seconds, node_bandwidth;
    double network_latency_seconds, network_bandwidth;
    double message_seconds, node_overlap, network_overlap;
    double compute_scale, communication_scale;
};

/* The engine's limits. None changes a result. */
enum {
    YL_MOST_LAUNCHES = 256,        /* in a chain */
    YL_LEAST_THREADED_WORK = 8192, /* fewer iterations are done sooner by one thread */
};

/* Pairs are for up to two dimensions, and for more. */
typedef struct {
    long passes, depth[2];
    long block_per_depth; /* a block is at least so many times as thick as its halo */
    long tile_bytes[2];   /* what a thread's wavefront goes back to */
    long step_cells;      /* that a kernel computes at one step of a wavefront */
    long cached_cells;    /* a thread with no more has them in cache, and gains nothing by passes */
    long streamed_bytes;  /* what a trajectory holds beyond this is written past the caches */
} YlTuning;

#define YL_TUNING ((YlTuning){8, {12, 8}, 8, {6 << 20, 10 << 20}, 2000, 300000, 16 << 20})

/* A shorter message sets out without waiting for its receiver. */
#define YL_EAGER_BYTES 65536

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
    YL_FORMULA_LOGARITHM, /* of `left` to the base `right`, rounded up */
    YL_FORMULA_INDEX, /* of a loop: `left`, the middle of its range; `right` tells loops apart */
} YlFormulaKind;

typedef struct {
    YlFormulaKind kind;
    int left, right;
    double planned; /* its value at the plan's sizes */
} YlFormula;

typedef struct {
    int rank;
    YlType type;
    int extents[YL_MAX_RANK]; /* formulas */
    int first_phase;          /* to use it, or 0 */
    bool is_input, is_result;
    int record_dimension; /* 1 + the one along which a run streams it, or 0 */
} YlArray;

typedef enum {
    YL_ACT_LAUNCH,
    /* As in yaolayout/kernel.h, on `array` and perhaps `other`. */
    YL_ACT_DECLARE,
    YL_ACT_RELEASE,
    YL_ACT_SWAP,
    YL_ACT_SHARE,
    YL_ACT_PUSH,
    YL_ACT_POP,
    YL_ACT_SUM,
    /* These may give `other` new values. */
    YL_ACT_REPLICATED, /* every rank does one iteration of the kernel, in a loop nest of its own */
    YL_ACT_DEALT,      /* likewise, but only one rank does */
    YL_ACT_SLABS,      /* the array goes to the ranks of such a nest, and back */
    YL_ACT_WHOLE,      /* the array is made whole on each rank */
    YL_ACT_COLLECTIVE, /* a scalar is reduced, or one of the array's is broadcast */
    YL_ACT_EXTREME,
    YL_ACT_INDIRECT, /* each element of the array names one of `other`, anywhere */
    YL_ACT_MAPPED,   /* the array is gathered from `other`, or scattered to it, through a mesh's map
                      */
    /* These have a body. */
    YL_ACT_LOOP,
    YL_ACT_CHECKPOINTED_LOOP,
    YL_ACT_LIKELY, /* one side of a branch */
    YL_ACT_UNLIKELY,
} YlActionKind;

/* One statement of a sweep. */
typedef struct {
    YlActionKind kind;
    int phase;
    int count; /* a formula: how often it runs in all; for a side of a branch, how often it is taken
                */
    int array, other;
    int values; /* the array that YL_ACT_INDIRECT defines or scatters */
    int length; /* of the body, whose actions follow */
    int trips;  /* a formula; else a branch's likelihood, a map's dimension or a YlIndirectMode */
    int index, step; /* of a loop that counts: a formula of kind YL_FORMULA_INDEX; else 0 */
    const YlKernel *kernel;
    /* Formulas for the first and last index of each loop. Then, for each port, its array, and
     * formulas for the base and the period of each subscript. */
    int operand_count;
    const int *operands;
} YlAction;

struct YlWorkload {
    int formula_count, array_count, action_count, phase_count;
    const YlFormula *formulas;
    const YlArray *arrays;
    const YlAction *actions;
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
    const YlPlanes *planes; /* by array; may be NULL */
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
    double hidden_seconds; /* of messages in flight during computation; not in the sum */
    double extra_bytes,
        tape_bytes; /* held beside the engine's pool: for a moment, and for the adjoint */
} YlCost;

typedef struct {
    double seconds, bytes;
    double effort; /* that making it took, in events of about a microsecond */
} YlEstimate;

double yl_formula_apply(YlFormulaKind kind, double left, double right);
/* Fills `sizes`, one a formula. `integers` is as for yl_choose_grids. */
void yl_evaluate_formulas(const YlWorkload *workload, const long *integers, double *sizes);
double yl_cost_seconds(const YlCost *cost);
void yl_cost_add(YlCost *sum, const YlCost *cost, double times);

/* Fills `costs`, one a phase from 0, and returns their sum. */
YlEstimate yl_price(const YlProblem *problem, const YlStage *stages, const int *stage_of_phase,
                    YlCost *costs);
bool yl_needs_remap(const YlProblem *problem, int array, const YlStage *from, const YlStage *to);
/* A quick estimate, for a search that weighs many pairs of stages. */
double yl_remap_seconds(const YlProblem *problem, int array, const YlStage *from,
                        const YlStage *to);
/* What a change of stage between two kernels costs even if nothing moves. */
double yl_stage_change_seconds(const YlProblem *problem);
/* Into how many strips to cut a pipeline in which each rank has so many iterations. Each strip
 * starts `cut_rows` rows anew. */
double yl_strip_count(const YlProblem *problem, const YlKernel *kernel, double stages,
                      double points, double cut_rows);
double yl_memory_per_rank(const YlProblem *problem);
int yl_ranks_per_node(const YlProblem *problem);

/* Every BLOCK distribution of `ranks`, starting with all of them on the first axis. */
YlGrid yl_first_grid(int ranks);
bool yl_next_grid(YlGrid *grid, int axis_count);
