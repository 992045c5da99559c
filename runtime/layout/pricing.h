/* The estimator from the inside. It follows the engine: parallel kernels run as chains behind one
 * deep halo (chains.c), and the others alone, as pipelines (cost.c). */
#pragma once

#include "yaolayout/cost.h"

#include <math.h>
#include <string.h>

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline const YlShape *shape_of(const YlProblem *problem, int array)
{
    return &problem->workload->shapes[array];
}

static inline int ranks_along(const YlStage *stage, int array, int d)
{
    int axis = (int)stage->axes[array][d];
    return axis == YL_NO_AXIS ? 1 : stage->grid.ranks[axis];
}

static inline double extent_of(const YlProblem *problem, int array, int d)
{
    return greater(problem->sizes[shape_of(problem, array)->extents[d]], 1);
}

static inline double block_of(const YlProblem *problem, const YlStage *stage, int array, int d)
{
    return ceil(extent_of(problem, array, d) / ranks_along(stage, array, d));
}

static inline double block_bytes(const YlProblem *problem, const YlStage *stage, int array)
{
    double bytes = shape_of(problem, array)->element_bytes;
    for (int d = 0; d < shape_of(problem, array)->rank; d++)
        bytes *= block_of(problem, stage, array, d);
    return bytes;
}

typedef struct {
    double messages, bytes, rows; /* a row is a run of bytes that is packed at once */
    double remote_bytes;          /* of those, what leaves the node, averaged over its ranks */
} Traffic;

static inline double remote_share(const YlProblem *problem)
{
    return 1 - (double)yl_ranks_per_node(problem) / problem->ranks;
}

typedef struct {
    const YlProblem *problem;
    const YlStage *stage;
    const YlStep *step;
    const YlUse *uses;
    double count;
    int axes[YL_MAX_RANK]; /* by loop */
    double trips[YL_MAX_RANK], points;
    unsigned spanned;
} Kernel;

static inline int ranks_of_loop(const Kernel *kernel, int l)
{
    return kernel->axes[l] == YL_NO_AXIS ? 1 : kernel->stage->grid.ranks[kernel->axes[l]];
}

static inline bool is_ordered(const YlStepLoop *loop)
{
    return loop->is_serial || loop->is_reduction;
}

static inline bool is_aligned(const Kernel *kernel, const YlUse *use, int d)
{
    int axis = (int)kernel->stage->axes[use->array][d];
    return use->loops[d] >= 0 && axis != YL_NO_AXIS && kernel->axes[use->loops[d]] == axis &&
           use->low[d] >= -YL_WIDEST_HALO && use->high[d] <= YL_WIDEST_HALO;
}

typedef struct {
    int cells[2][YL_MAX_RANK]; /* below and above, by axis */
} Width;

/* What the chain at hand does with an array. */
typedef struct {
    int chain; /* the rest is stale unless this is its number */
    int depth;
    bool is_written, is_temporary, is_read_far;
    const YlUse *input; /* a read of the value that it had before the chain */
    double bytes;
    Width width;
} Role;

typedef struct {
    const YlProblem *problem;
    const YlStage *stages;
    const int *stage_of_phase;
    YlCost *costs;
    Role *roles;
    double working_bytes;

    int number, first, end, length; /* the chain is the kernels among those steps */
    const YlStage *stage;
    double count;
    unsigned tileable, outer;
    Kernel largest, kernels[YL_MOST_LAUNCHES];
} Chain;

/* cost.c */
/* Seconds a byte, from the level of cache that holds a rank's `working_bytes`. */
double yl_byte_seconds(const YlProblem *problem, double working_bytes, int threads);
int yl_threads_for(const Kernel *kernel);
/* Prices `points` iterations in `rows` inner loops, and returns the seconds of one run. */
double yl_add_arithmetic(const Kernel *kernel, double points, double rows, YlCost *cost);
double yl_launch_seconds(const Kernel *kernel);

/* messages.c */
/* How many consecutive ranks along `axis` share a node. */
double yl_node_span(const YlProblem *problem, const YlGrid *grid, int axis);
double yl_packing_seconds(const YlProblem *problem, Traffic traffic);
double yl_flight_seconds(const YlProblem *problem, Traffic traffic);
double yl_transfer_seconds(const YlProblem *problem, Traffic traffic);
double yl_collective_seconds(const YlProblem *problem);
/* Whether a halo cannot serve it. */
bool yl_is_far(const Kernel *kernel, const YlUse *use);
double yl_reached_bytes(const Kernel *kernel, const YlUse *use);
bool yl_add_fetches(const Kernel *kernel, YlCost *cost);
void yl_widen_by_use(Width *width, const Width *base, const Kernel *kernel, const YlUse *use);
/* How many neighbours along the axis send the busiest rank cells, and how many in all. */
double yl_halo_sides(const Width *width, const YlGrid *grid, int axis, bool wraps, double *cells);
/* All arrays share one message a neighbour, the diagonal ones included. */
void yl_add_halo(const YlProblem *problem, const YlStage *stage, const YlUse *use,
                 const Width *width, Traffic *traffic);

/* chains.c */
bool yl_can_chain(const Kernel *kernel);
/* Adds the kernel unless it cannot share the chain's wavefront. */
bool yl_join_chain(Chain *chain, const Kernel *kernel);
void yl_end_chain(Chain *chain, int end);
