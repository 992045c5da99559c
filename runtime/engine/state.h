/* The engine from the inside. */
#pragma once

#include "launch.h"
#include "layout/meter.h"
#include "renumbered.h"
#include "scratch.h"
#include "yaolayout/cost.h"

#ifdef _OPENMP
#include <omp.h>
#else
static inline int omp_get_thread_num(void)
{
    return 0;
}
#endif

typedef struct {
    const Grid *grid;
    int axis;
    long length;
} Ruler;

struct YlEngine {
    MPI_Comm comm;
    int rank, ranks, threads;
    const YlLayout *layout;
    Grid *grids;
    const Grid **stage_grids; /* equal grids are one object */
    Ruler *rulers;
    size_t ruler_count, ruler_capacity;
    YlTuning tuning;
    bool waits_first; /* for its halos, to measure what overlap gains */
    YlCounters counters;
    long steps_before;
    char host_failure[1024];
    Meter *meter; /* NULL, but in the estimator and in a simulation */

    struct YlPacer *pacer;
    double memory; /* that a rank may use for the trajectory */
    Scratch scratch;
    Pool pool;
    Width margin;              /* the widest halo so far, which new fields allow for */
    int overhang[YL_MAX_RANK]; /* likewise beyond the array's own ends */
    YlField *spare_fields;
    Memory zeros, *retired;
    size_t retired_count, retired_capacity;

    Queue queue;
    Follower *followers;
    size_t follower_count, follower_capacity;
    Exchange exchange;
    Memory plan, tiles, seams; /* a chain's plan; every thread's desk; see skew.h */
    Bins **sums;               /* each with one Bins a thread */
    size_t sum_count, sum_capacity;

    const MeshHooks *mesh; /* or NULL */
    YlPartitioning partitioning;
};

/* An engine that only tells the meter, which it takes over, what it would do. */
YlEngine *yl_engine_dry(const YlLayout *layout, const YlGrid *grids, Meter *meter);
