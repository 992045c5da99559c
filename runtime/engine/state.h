/* The engine from the inside. */
#pragma once

#include "launch.h"

#ifdef _OPENMP
#include <omp.h>
#else
static inline int omp_get_thread_num(void)
{
    return 0;
}
#endif

/* Fewer iterations than this are done sooner by one thread. */
enum { LEAST_THREADED_WORK = 8192 };

/* None of these changes a result. Pairs are for up to two dimensions, and for more. */
typedef struct {
    long passes, depth[2];
    long block_per_depth;
    long tile_bytes[2]; /* a thread's rolling buffers */
    long step_cells;    /* that a kernel computes at one step of a wavefront */
} Tuning;

typedef struct Bins Bins;

struct YlEngine {
    MPI_Comm comm;
    int rank, ranks, threads;
    const YlLayout *layout;
    Grid *grids;
    const Grid **stage_grids; /* equal grids are one object */
    long *rulers;
    size_t ruler_count, ruler_capacity;
    Tuning tuning;
    YlCounters counters;

    double memory; /* that a rank may use for the trajectory */
    Pool pool;
    Width margin;              /* the widest halo so far, which new fields allow for */
    int overhang[YL_MAX_RANK]; /* likewise beyond the array's own ends */
    YlField *spare_fields;
    Memory zeros, *retired;
    size_t retired_count, retired_capacity;

    Queue queue;
    Exchange exchange;
    Memory plan, tiles; /* a chain's plan; every thread's part of running it */
    Bins **sums;        /* each with one Bins a thread */
    size_t sum_count, sum_capacity;
};
